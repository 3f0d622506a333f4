"""Starts apio-bench under MPI, and collects its records."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class BenchError(Exception):
    """A run failed, so it has no figures."""


@dataclass(frozen=True)
class Plan:
    """One job. The names are apio-bench's options."""

    contenders: tuple[str, ...]
    field_mib: int
    step_ms: float
    steps: int
    rounds: int
    arrays: str = "aligned"
    idle_calls: bool = False
    reads: bool = False


@dataclass
class Run:
    plan: Plan
    records: list[Record] = field(default_factory=list)

    def only(self, kind: str) -> Record:
        (record,) = (record for record in self.records if record["kind"] == kind)
        return record

    def blocks(self, contender: str) -> list[Record]:
        """One for each round, in order."""
        return [record for record in self.records if record.get("contender") == contender]

    def seconds(self, contender: str) -> list[float]:
        return [block["seconds"] for block in self.blocks(contender)]


@dataclass
class Launcher:
    program: Path
    directory: Path
    ranks: int
    runs: list[Run] = field(default_factory=list)

    def run(self, title: str, plan: Plan) -> Run:
        """Shows the title, then a dot for each block."""
        command = [
            *shlex.split(os.environ.get("MPIEXEC") or "mpiexec"),
            *("-n", str(self.ranks), str(self.program), str(self.directory), *plan.contenders),
            f"--arrays={plan.arrays}",
            f"--field-mib={plan.field_mib}",
            f"--step-ms={plan.step_ms}",
            f"--steps={plan.steps}",
            f"--rounds={plan.rounds}",
            *(["--idle-calls"] if plan.idle_calls else []),
            *(["--reads"] if plan.reads else []),
        ]
        run = Run(plan)
        print(f"{title} ", end="", file=sys.stderr, flush=True)
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        ) as job:
            for line in job.stdout or ():
                if line.startswith("{"):
                    run.records.append(json.loads(line))
                print("." if line.startswith("{") else line, end="", file=sys.stderr, flush=True)
        print(file=sys.stderr)
        if job.returncode != 0:
            raise BenchError(f"exit {job.returncode} from: {shlex.join(command)}")
        self.runs.append(run)
        return run
