"""A program that links a case's objects sees its steps, and the fields that it writes."""

import numpy as np
import pytest
from solver_output import read_snapshots


def test_an_observer_sees_each_step_and_field(build, mpirun, tmp_path):
    flags = ("--cells=7,6,5", "--dt=0.125", "--steps=2", "--output", tmp_path)
    output = mpirun(4, build / "tests/bin/observed-cavity", *flags).stdout.splitlines()
    calls = [line.removeprefix("observer ") for line in output if line.startswith("observer ")]
    assert calls[:4] == ["begin 1", "end 1 0.125", "begin 2", "end 2 0.25"]

    seen = {name: float(total) for name, total in map(str.split, calls[4:])}
    written = read_snapshots(tmp_path)[2].fields
    sums = {name: np.arange(field.size) @ field.ravel() ** 2 for name, field in written.items()}
    assert seen == pytest.approx(sums, rel=1e-12, abs=0)
