"""Runs programs/steered_solver.c, and gives it orders through the tool."""

import json
import os
import subprocess

from placing import OTHER, TURNS, mpiexec, on
from waiting import PATIENCE


class Steered:
    def __init__(self, build, home, options, twin="every=0", ranks=2, words=(), env=None):
        self.home, self.live = home, home / "live"
        solver = [build / "tests/bin/steered_solver", options, twin, *words]
        node = next(TURNS)
        self.apio = [*on(OTHER[node]), build / "bin/apio"]
        self.popen = subprocess.Popen(
            [*mpiexec(ranks, node), *solver],
            cwd=home,
            env={**os.environ, "MPIEXEC_TIMEOUT": str(PATIENCE), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.popen.stdout.readline() == "running\n"

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.popen.terminate()
        self.popen.communicate()

    def tool(self, *words, status=0):
        command = [*self.apio, *map(str, words)]
        result = subprocess.run(
            command, cwd=self.home, capture_output=True, text=True, timeout=PATIENCE
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def order(self, *words):
        return json.loads(self.tool("steer", "--json", "live", *words).stdout)

    def refusal(self, *words):
        return self.tool("steer", "live", *words, status=2).stderr

    def window(self, out, *flags):
        """Gives its step."""
        printed = self.tool("watch", "--json", "--once", "live", out, *flags).stdout
        return json.loads(printed)["windows"][0]["step"]

    def stop(self):
        step = self.order("stop")["step"]
        assert self.popen.wait() == 0
        return step
