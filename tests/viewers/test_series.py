"""series.xmf during a run, after restarts, and in a long series."""

import os
import re
import shutil
import signal
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from solver import CELLS, POINTS
from viewer import Viewer


def open_stream(job, options=""):
    out = job.open(options=options)
    out.add("p?>", out.box((2, 2)), np.zeros((2, 2)))
    return out


def listed(directory):
    root = ElementTree.parse(f"{directory}/series.xmf")
    items = [item.text for item in root.iter("DataItem") if item.get("Format") == "HDF"]
    return [int(found[1]) for item in items if (found := re.match(r"step-(\d+)", item))]


def assert_shows(directory, steps, times=None):
    viewer = Viewer(directory)
    assert viewer.times == (times or [step / 4 for step in steps])
    for at in (0, -1):
        assert_array_equal(viewer.grid(viewer.times[at]).on_cells["p?>"], [steps[at]] * 4)


def write_many(job):
    open_stream(job).finish(*range(1, 301))


@pytest.mark.parametrize(("keep", "first"), [("all", 1), ("3", 298), ("100", 201)])
def test_it_is_valid_at_every_moment(solve, tmp_path, keep, first):
    environment = {"APIO_OPTIONS": f"keep={keep}"}
    job = threading.Thread(
        target=solve, args=(2, write_many, tmp_path), kwargs={"env": environment}
    )
    job.start()
    seen = set()
    while job.is_alive():
        if not (tmp_path / "series.xmf").exists():
            assert not seen
            continue
        steps = listed(tmp_path)
        assert steps == sorted(set(steps))
        # One that has gone since must have left the file first.
        gone = {s for s in steps if not (tmp_path / f"step-{s:010}.h5").exists()}
        assert not gone or gone.isdisjoint(listed(tmp_path))
        seen.add(tuple(steps))
    assert len(seen) > 2
    assert_shows(tmp_path, range(first, 301))


def die_in_a_long_series(job):
    out = open_stream(job, "keep=100")
    for step in range(1, 131):
        out.step(step)
    out.call("flush")
    os.kill(os.getpid(), signal.SIGKILL)


def go_back(job):
    out = open_stream(job)
    out.restore(40)
    out.finish(42, 44)


def only_open(job):
    job.open().finish()


def test_a_kill_a_restart_and_a_branch(solve):
    directory = solve(1, die_in_a_long_series, check=False)
    assert "<?x " in (directory / "series.xmf").read_text()
    assert_shows(directory, range(31, 131))
    solve(2, go_back, directory)
    assert_shows(directory, [*range(31, 41), 42, 44])
    assert_shows(directory / "branches/1", range(41, 131))

    # As after a power cut, and a user who tidies up.
    (directory / "series.xmf").write_bytes(bytes(100))
    (directory / "step-0000000031.h5").unlink()
    (directory / "step-0000000044.h5").write_bytes(b"damaged")
    solve(1, only_open, directory)
    assert_shows(directory, [*range(32, 41), 42])


def write_on_a_mesh(job):
    out = job.open()
    layout = out.box((2,))
    out.rectilinear(layout, POINTS, [(0, job.ranks)])
    out.add("p", layout, np.zeros(2))
    out.finish(1, 2)


def test_branches_find_their_meshes(solve):
    directory = solve(1, write_on_a_mesh)
    solve(2, write_on_a_mesh, directory)
    solve(3, write_on_a_mesh, directory / "branches/1")
    for place, length in (("", 2), ("branches/1", 3), ("branches/1/branches/1", 1)):
        assert_array_equal(Viewer(directory / place).grid(0.5).points[:, 0], (0, length))


TIMES = {
    "steady": ([0, 0, 0], False),
    "falling": ([3, 2, 1], False),
    "attoseconds": ([1e-18, 2e-18, 3e-18], False),
    "femtoseconds": ([1e-15, 2e-15, 3e-15], True),
    "late": ([1e9, 1e9 + 1e-6, 1e9 + 2e-6], True),
    "vast": ([-1e300, 0, 1e300], True),
}


def write_at_odd_times(job):
    for name, (times, _) in TIMES.items():
        out = job.open(name)
        out.add("p", out.box((4, 4)), np.zeros((4, 4)))
        for step, time in enumerate(times, 1):
            out.step(step, time)
        out.finish()


def test_steps_stand_in_only_for_times_that_a_reader_would_merge(solve):
    directory = solve(1, write_at_odd_times)
    for name, (times, shown) in TIMES.items():
        for version in (2, 3):
            viewer = Viewer(directory / name, version)
            assert viewer.times == (times if shown else [1, 2, 3])
            assert [viewer.grid(time).on_cells["p"][0] for time in viewer.times] == [1, 2, 3]


def refine_late(job):
    out = job.open()
    out.add("p", out.box((4, 4)), np.zeros((4, 4)))
    for step in range(1, 60):
        out.step(step)
    out.add("p", out.box((8, 8)), np.zeros((8, 8)))
    out.step(60)
    out.call("flush")
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_refinement_shows_in_a_file_that_grows_in_place(solve):
    viewer = Viewer(solve(1, refine_late, check=False))
    assert viewer.grid(59 / 4).on_cells["p"].tolist() == [59] * 16
    assert viewer.grid(15).on_cells["p"].tolist() == [60] * 64


def test_snapshots_that_had_no_series_file_get_one(solve, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "tool/data/version-1", tmp_path / "old")
    viewer = Viewer(solve(1, only_open, tmp_path / "old"))
    assert any(grid.on_cells for grid in viewer.grids(viewer.times[0]))


def bytes_written():
    return int(re.search(r"wchar: (\d+)", Path("/proc/self/io").read_text())[1])


def count_bytes(job):
    out = open_stream(job)
    for thousand in range(2):
        before = bytes_written()
        for step in range(1000 * thousand, 1000 * thousand + 1000):
            out.step(step)
        out.call("flush")
        print((bytes_written() - before) // 1000)
    out.finish()


def test_a_snapshot_costs_the_same_however_many_came_before(solve):
    directory = solve(1, count_bytes)
    size = (directory / "step-0000000000.h5").stat().st_size
    # The first two pages are written twice: with the metadata, and at the commit.
    assert [int(each) < size + 4 * 4096 for each in solve.output.stdout.split()] == [True, True]
    assert listed(directory) == list(range(2000))


def peak_kib():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure_growth(job, moving=False):
    out = job.open()
    layout = out.box((2, 2))
    for index in range(100):
        out.add(f"field{index}", layout, np.zeros((2, 2)))
    peaks = []
    for steps in (range(40), range(40, 400)):
        for step in steps:
            if moving:
                out.uniform(layout, CELLS, [0, step], [1, 1])
            out.step(step)
            out.call("flush")
        peaks.append(peak_kib())
    print(peaks[1] - peaks[0])
    out.finish()


def measure_growth_on_a_moving_mesh(job):
    measure_growth(job, moving=True)


@pytest.mark.parametrize("run", [measure_growth, measure_growth_on_a_moving_mesh])
def test_a_long_series_needs_no_more_memory(solve, run):
    directory = solve(1, run)
    assert (directory / "series.xmf").stat().st_size > 12 << 20
    assert int(solve.output.stdout) < 4096
    assert listed(directory)[::100] == list(range(400))
