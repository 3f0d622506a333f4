"""The cluster benchmark's programs, and through them the layout of a snapshot of many ranks."""

import subprocess

import h5py
import numpy as np
import pytest
from jobs import Reductions, plan_for, run_reductions


def expected(shape, field, box):
    k, j, i = np.meshgrid(
        *(np.arange(n)[part] for n, part in zip(shape, box, strict=True)), indexing="ij"
    )
    return ((k * shape[1] + j) * shape[2] + i) * 8 + field


@pytest.mark.parametrize(("options", "files"), [("", 1), ("files=3", 3), ("files=node", 9)])
def test_many_ranks_make_a_sound_snapshot(launcher, options, files):
    cost = plan_for(launcher.build, launcher.memory, (7, 12, 13), side=2, options=options)
    assert (cost["ranks"], cost["files"]) == (1092, files)
    subprocess.run([launcher.build / "bin/apio", "verify", launcher.memory], check=True)
    with h5py.File(launcher.memory / "step-0000000001.h5") as file:
        assert len(file["apio/regions"]) > 8
        data = file["fields/f5"]
        assert np.array_equal(data[...], expected(data.shape, 5, [slice(None)] * 3))


def test_a_snapshot_of_100000_ranks_opens(launcher):
    cost = plan_for(launcher.build, launcher.directory, (40, 50, 50), write_every=10**6)
    assert cost["peak_bytes"] < 2**30
    subprocess.run([launcher.build / "bin/apio", "ls", launcher.directory], check=True)
    with h5py.File(launcher.directory / "step-0000000001.h5") as file:
        data = file["fields/f7"]
        for box in ((slice(0, 8),) * 3, (slice(-8, None),) * 3):
            assert np.array_equal(data[box], expected(data.shape, 7, box))


@pytest.mark.parametrize("split", ["", "io_ranks=1"])
def test_every_iteration_is_timed(launcher, split):
    request = Reductions(["none", "every=2"], [], split, 4096, iterations=4, steps=3, rounds=2)
    blocks = run_reductions(launcher.build, launcher.directory, 2, request)
    assert [len(block["iterations"]) for name in blocks for block in blocks[name]] == [12] * 4
    assert [block["report"]["snapshots"] for block in blocks["every=2"]] == [2, 2]
