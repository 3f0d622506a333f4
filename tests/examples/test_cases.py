"""What damBreak and pitzDaily owe a user alike: sound snapshots, restarts and any rank count."""

from dataclasses import dataclass

import numpy as np
import pytest
from solver_output import read_snapshots


@dataclass
class Case:
    name: str
    flags: str  # None is a default, so a restart must take them from the snapshot.
    fields: str
    pictured: str
    change: str
    changed_value: tuple
    bad_flag: str

    def run(self, solve, *flags, **where):
        # On 8 ranks these cells are cut along all three axes.
        shared = ("--cells=13,11,10", "--tolerance=1e-10")
        return solve(self.name, *shared, *self.flags.split(), *flags, **where)


CASES = [
    Case(
        name="damBreak",
        flags="--span=0.6 --gravity=12 --viscosity=0.01 --dt=0.003",
        fields="alpha U p p_rgh phi",
        pictured="alpha U p",
        change="--gravity=3",
        changed_value=("gravity", 3),
        bad_flag="--span=1.5",
    ),
    Case(
        name="pitzDaily",
        flags="--re=8000 --intensity=0.1 --dt=0.1",
        fields="U p phi k nut UMean pMean UPrime2Mean",
        pictured="U p k nut",
        change="--intensity=0.2",
        changed_value=("intensity", 0.2),
        bad_flag="--intensity=-1",
    ),
]


def bits(series):
    return {step: snapshot.bits() for step, snapshot in series.items()}


def assert_close(actual, expected):
    scales = {name: np.abs(field).max() for name, field in expected.fields.items()}
    assert all(scales.values()), scales
    errors = {name: np.abs(actual[name] - expected[name]).max() / scales[name] for name in scales}
    # It goes as the root of k, which magnifies an error where k is nearly zero.
    assert errors.pop("nut", 0) < 1e-6
    assert max(errors.values()) < 1e-8, errors


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case.name)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def blocking(solve, case):
    series = case.run(solve, "--steps=12", "--apio=every=1,mode=sync", ranks=2)
    assert list(series) == list(range(1, 13))
    return series


@pytest.mark.parametrize("options", ["buffer=0", "check=on"])
def test_background_snapshots_are_the_blocking_ones(solve, case, blocking, options):
    series = case.run(solve, "--steps=12", f"--apio=every=1,{options}", ranks=2)
    assert bits(series) == bits(blocking)


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_rank_counts_agree(solve, case, blocking, ranks):
    assert_close(case.run(solve, "--steps=12", ranks=ranks)[12], blocking[12])


def test_a_restart_is_the_unbroken_run(solve, case, blocking, tmp_path):
    case.run(solve, "--restart", "--steps=5", "--apio=every=1", ranks=2, output=tmp_path)
    series = solve(case.name, "--restart", "--steps=12", "--apio=every=1", ranks=2, output=tmp_path)
    assert bits(series) == bits(blocking)


def test_a_restart_on_other_ranks_agrees(solve, case, blocking, tmp_path):
    case.run(solve, "--steps=5", output=tmp_path)
    series = solve(case.name, "--restart", "--steps=12", ranks=3, output=tmp_path)
    assert list(series) == [5, 12]
    assert_close(series[12], blocking[12])


def test_a_flag_changes_a_restarted_flow(solve, case, blocking, tmp_path):
    case.run(solve, "--steps=5", output=tmp_path)
    last = solve(case.name, "--restart", case.change, "--steps=12", output=tmp_path)[12]
    name, value = case.changed_value
    assert last.values[name].item() == value
    assert np.abs(last["U"] - blocking[12]["U"]).max() > 1e-3


def test_each_stream_has_its_fields(build, mpirun, case, tmp_path):
    mpirun(1, build / "bin" / case.name, "--cells=6", "--steps=2", cwd=tmp_path)
    output = tmp_path / f"{case.name}-results"
    assert set(read_snapshots(output)[2].fields) == set(case.fields.split())
    assert set(read_snapshots(output / "pictures")[2].fields) == set(case.pictured.split())


def test_a_bad_flag_is_refused(build, mpirun, case, tmp_path):
    result = mpirun(2, build / "bin" / case.name, case.bad_flag, cwd=tmp_path, check=False)
    flag, value = case.bad_flag.split("=")
    assert result.returncode == 1
    assert result.stderr.count(f"{flag}: '{value}' is not a number from") == 1
    assert not list(tmp_path.iterdir())
