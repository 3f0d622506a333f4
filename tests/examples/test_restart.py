"""The example's two streams, and how it restarts, goes back in time and stops."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

# None is a default, so a restart that is not given them must take them from the snapshot.
CASE = ("--cells=13,11,10", "--re=150", "--lid-speed=0.75", "--dt=0.03", "--tolerance=1e-9")
CADENCE = "--apio=every=4,pictures.every=2"


def read_series(directory):
    """Every dataset of each snapshot, by step."""
    series = {}
    for path in sorted(directory.glob("step-*.h5")):
        with h5py.File(path, "r") as file:
            names = [f"{group}/{name}" for group in ("fields", "values") for name in file[group]]
            series[file["step"][...].item()] = {name: file[name][...] for name in [*names, "time"]}
    return series


def bits(directory, after=0, until=np.inf):
    return {
        step: {name: array.tobytes() for name, array in snapshot.items()}
        for step, snapshot in read_series(directory).items()
        if after < step <= until
    }


def streams(output):
    return output, output / "pictures"


def values(snapshot):
    return {name: snapshot[f"values/{name}"].item() for name in ("lid_speed", "nu", "dt")}


@pytest.fixture(scope="module")
def cavity(build, mpirun):
    def run(output, *flags, ranks=2, cadence=CADENCE, **arguments):
        return mpirun(ranks, build / "bin/cavity", "--output", output, cadence, *flags, **arguments)

    return run


@pytest.fixture(scope="module")
def unbroken(cavity, tmp_path_factory):
    output = tmp_path_factory.mktemp("unbroken")
    cavity(output, *CASE, "--steps=16")
    return output


@pytest.fixture
def output(unbroken, tmp_path):
    """A copy of the unbroken run."""
    return shutil.copytree(unbroken, tmp_path / "results")


def test_pictures_are_the_full_fields_rounded(unbroken):
    full, pictures = map(read_series, streams(unbroken))
    assert list(full) == [4, 8, 12, 16]
    assert list(pictures) == list(range(2, 17, 2))
    for step, snapshot in full.items():
        fields = {name: array for name, array in pictures[step].items() if "fields/" in name}
        assert set(fields) == {"fields/U", "fields/p", "fields/vorticity", "fields/Q"}
        for name, array in fields.items():
            assert (array.dtype, snapshot[name].dtype) == (np.float32, np.float64)
            assert array.tobytes() == snapshot[name].astype(np.float32).tobytes()


def test_a_chain_of_restarts_is_the_unbroken_run(cavity, unbroken, tmp_path):
    assert cavity(tmp_path, "--restart", *CASE, "--steps=4").stdout.count("starting afresh") == 1
    assert "from step 4," in cavity(tmp_path, *CASE, "--steps=12", "--restart").stdout
    assert "from step 12," in cavity(tmp_path, "--restart", "--steps=16").stdout
    assert "nothing to do" in cavity(tmp_path, "--restart", "--steps=16").stdout
    for stream, expected in zip(streams(tmp_path), streams(unbroken), strict=True):
        assert bits(stream) == bits(expected)
    assert not list(tmp_path.rglob("branches"))


@pytest.mark.parametrize("ranks", [1, 3])
def test_another_rank_count_agrees_to_the_tolerance(cavity, unbroken, output, ranks):
    cavity(output, "--restart", "08", "--steps=12", ranks=ranks)
    series = read_series(output)
    assert list(series) == [4, 8, 12]
    for name, expected in read_series(unbroken)[12].items():
        assert np.abs(series[12][name] - expected).max() <= 1e-7 * np.abs(expected).max(), name


def test_going_back_leaves_one_series_and_a_branch_that_restarts(cavity, unbroken, output):
    cavity(output, "--restart=8", "--lid-speed=1.5", "--steps=12")
    assert [list(bits(stream, after=8)) for stream in streams(output)] == [[9, 12], [9, 10, 12]]
    for stream, old in zip(streams(output), streams(unbroken), strict=True):
        assert bits(stream, until=8) == bits(old, until=8)
        assert bits(stream / "branches/1") == bits(old, after=8)
        assert json.loads((stream / "branches/1/branch.json").read_text())["first_new_step"] == 9
        new = read_series(stream)[12]
        assert values(new) == {"lid_speed": 1.5, "nu": 0.75 / 150, "dt": 0.03}
        under_lid = np.s_[:, -1, :, 0]
        old_speed = read_series(old)[12]["fields/U"][under_lid].mean()
        assert new["fields/U"][under_lid].mean() > 1.2 * old_speed > 0

    # The old future goes on as if it had never been set aside.
    branch, whole = output / "branches/1", output.parent / "whole"
    series = bits(output)
    cavity(branch, "--restart", "--steps=20")
    cavity(whole, *CASE, "--steps=20")
    assert bits(branch) == bits(whole, after=8)
    assert bits(branch / "pictures") == bits(whole / "pictures", after=16)
    assert bits(output) == series


def test_a_changed_lid_holds_from_its_first_step_and_through_later_restarts(cavity, output):
    broken = shutil.copytree(output, output.parent / "broken")
    cavity(output, "--restart=8", "--lid-speed=1.5", "--steps=12")
    cavity(broken, "--restart=8", "--lid-speed=1.5", "--steps=9")
    cavity(broken, "--restart", "--steps=12")
    assert bits(broken) == bits(output)
    assert bits(broken / "pictures") == bits(output / "pictures")


def test_a_new_fluid_and_time_step_go_on_from_the_stored_time(cavity, output):
    cavity(output, "--restart", "--re=50", "--dt=0.01", "--steps=20")
    last = read_series(output)[20]
    assert values(last) == {"lid_speed": 0.75, "nu": 0.75 / 50, "dt": 0.01}
    assert last["time"].item() == pytest.approx(16 * 0.03 + 4 * 0.01, rel=1e-14)


def test_a_damaged_newest_snapshot_is_named_and_computed_again(cavity, unbroken, output):
    newest = output / "step-0000000016.h5"
    os.truncate(newest, newest.stat().st_size // 2)
    result = cavity(output, "--restart", "--steps=16")
    assert newest.name in result.stderr
    assert "from step 12," in result.stdout
    assert bits(output) == bits(unbroken)
    assert bits(output / "pictures") == bits(unbroken / "pictures")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--restart=6"], r"step 6\b"), (["--restart", "--cells=7"], r"13.*7|7.*13")],
)
def test_a_restart_that_cannot_be_changes_no_snapshot(cavity, unbroken, output, flags, cause):
    result = cavity(output, *flags, check=False)
    assert result.returncode == 1
    assert re.search(cause, result.stderr.replace(str(output), "")), result.stderr
    for stream, old in zip(streams(output), streams(unbroken), strict=True):
        assert bits(stream) == bits(old)


def ranks_of(launcher):
    lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
    return [int(pid) for children in lists for pid in children.read_text().split()]


@pytest.mark.parametrize(("name", "target"), [("SIGUSR1", "mpiexec"), ("SIGTERM", "rank")])
def test_a_signal_stops_the_run_where_a_restart_goes_on(build, cavity, tmp_path, name, target):
    stopped, whole, on_request = tmp_path / "stopped", tmp_path / "whole", "--apio=every=0"
    command = [os.environ["MPIEXEC"], "--timeout", "120", "-n", "2", build / "bin/cavity", *CASE]
    command += ["--output", stopped, "--steps=1000000000", on_request]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as job:
        assert job.stdout.readline().startswith("step 1/")
        os.kill(job.pid if target == "mpiexec" else ranks_of(job)[-1], signal.Signals[name])
        log = job.stdout.read()
    assert job.returncode == 0, log
    step = int(re.search(r"stopping after step (\d+)", log)[1])
    assert list(bits(stopped)) == [step]

    cavity(stopped, "--restart", f"--steps={step + 3}", cadence=on_request)
    cavity(whole, *CASE, f"--steps={step + 3}", cadence=on_request)
    assert bits(stopped)[step + 3] == bits(whole)[step + 3]
