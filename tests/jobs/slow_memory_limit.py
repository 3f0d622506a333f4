"""A job in a real cgroup, with no room for a copy of its snapshot. It needs the right to make a
memory cgroup below its own, so a plain `./dev test` leaves it out:

    ./dev test -C slow -R memory-limit
"""

import json
import os
import tempfile
from pathlib import Path

import pytest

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


def test_the_pool_stays_within_a_cgroups_limit(build, mpirun, confined):
    program = build / "tests/bin/large_block"
    with tempfile.TemporaryDirectory(prefix="memory-limit-", dir=build) as directory:

        def write(options):
            command = [*confined, program, "write", directory, CELLS, CELLS // 2]
            return mpirun(2, *command, env={"APIO_OPTIONS": f"mode=copy,{options}"}, check=False)

        assert "signal 9" in str(write("buffer=1GiB")), "the limit does not bite"
        assert write("buffer=auto").returncode == 0
        cap = json.loads(Path(directory, "report.json").read_text())["buffer_bytes"]
        assert 0.1 < cap / (LIMIT - CELLS) < 0.4
        output = mpirun(2, program, "restore", directory, CELLS, CELLS // 2).stdout
        assert output.count(f"{CELLS // 2} cells are right") == 2
