"""A job in a real cgroup, with no room for a copy of its snapshot. It needs the right to make a
memory cgroup below its own, so a plain `./dev test` leaves it out:

    ./dev test -C slow -R memory-limit
"""

import json
import os
import tempfile
import threading
import time
from pathlib import Path

import pytest
from waiting import wait_until

MIB = 1 << 20
CELLS = 1000 * MIB
LIMIT = 1400 * MIB


@pytest.fixture
def confined():
    """What goes before a command that is to run under the limit."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = dict(line.split(":", 2)[1:] for line in lines)
    if "memory" in own:
        parent, limit = Path(f"/sys/fs/cgroup/memory{own['memory']}"), "memory.limit_in_bytes"
    else:
        parent, limit = Path(f"/sys/fs/cgroup{own['']}"), "memory.max"
    group = parent / f"apio-{os.getpid()}"
    group.mkdir()
    (group / limit).write_text(str(LIMIT))
    yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs"]
    group.rmdir()


def stall_the_disk(directory):
    """From just after apio_open, for long enough to fill the pool."""
    wait_until(lambda: any(directory.glob(".apio.*.votes")))
    hold = directory.with_name("hold")
    hold.touch()
    time.sleep(10)
    hold.unlink()


def test_the_pool_stays_within_a_cgroups_limit(build, mpirun, confined):
    program = build / "tests/bin/large_block"

    def write(directory, options):
        staller = threading.Thread(target=stall_the_disk, args=[directory])
        staller.start()
        disk = ["env", f"LD_PRELOAD={build}/tests/bin/libodd_disk.so", f"ODD_DISK={directory}"]
        command = [*confined, *disk, program, "write", directory, CELLS, CELLS // 2]
        result = mpirun(2, *command, env={"APIO_OPTIONS": options}, check=False)
        staller.join()
        return result.returncode

    with tempfile.TemporaryDirectory(prefix="memory-limit-", dir=build) as parent:
        assert write(Path(parent, "killed"), "buffer=1GiB") != 0, "the limit does not bite"
        directory = Path(parent, "results")
        assert write(directory, "") == 0
        cap = json.loads((directory / "report.json").read_text())["buffer_bytes"]
        assert 0.1 < cap / (LIMIT - CELLS) < 0.4
        output = mpirun(2, program, "restore", directory, CELLS, CELLS // 2).stdout
        assert output.count(f"{CELLS // 2} cells are right") == 2
