"""One block over 4 GiB, and offsets past 2^32 elements. A plain `./dev test` leaves this out:

    ./dev test -C slow -R large-block

It needs 5 GB of memory, and 5 GB of disk in the build tree, which it frees again.
"""

import re
import shutil
import tempfile
from pathlib import Path

import h5py
import numpy as np

CELLS = 2**32 + 2**26 + 5
CUT = 2**32 + 2**25 + 3
ROOM = 5 * 10**9


def expected(start, stop):
    cells = np.arange(start, stop, dtype=np.uint64)
    return (cells * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(56)).astype(np.uint8)


def test_a_block_over_4_gib_is_written_and_restored(build, mpirun):
    memory = re.search(r"MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text())
    assert int(memory[1]) * 1024 > ROOM, "too little free memory"
    assert shutil.disk_usage(build).free > ROOM, "too little free disk"
    program = build / "tests/bin/large_block"
    with tempfile.TemporaryDirectory(prefix="large-block-", dir=build) as directory:
        mpirun(2, program, "write", directory, CELLS, CUT, timeout=600)

        with h5py.File(Path(directory, "step-0000000001.h5"), "r") as file:
            field = file["fields/bytes"]
            assert (field.shape, field.dtype) == ((CELLS,), np.uint8)
            for place in (0, 2**31, 2**32, 2**32 + 2**24, CUT, CELLS):
                start, stop = max(place - 2**20, 0), min(place + 2**20, CELLS)
                assert np.array_equal(field[start:stop], expected(start, stop)), place

        # Both ranks read from the large block; then one reads over 4 GiB, from both blocks.
        for cut in (CELLS // 2, 7):
            output = mpirun(2, program, "restore", directory, CELLS, cut, timeout=600).stdout
            assert f"rank 0: {cut} cells are right" in output
            assert f"rank 1: {CELLS - cut} cells are right" in output
