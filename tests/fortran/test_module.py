"""What Fortran programs write, as h5py and VTK read it, and what they are refused."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from viewers.viewer import Viewer

ROOT = Path(__file__).parents[2]

# The ends of the programs' names: who was compiled with default integers and logicals of 8 bytes.
WIDE = ["_solver_i8", "_both_i8"]
widths = pytest.mark.parametrize("width", ["", *WIDE])


@pytest.mark.parametrize(
    ("seed", "variant"), [*enumerate(3 * ["", "_f08"]), *((4, width) for width in WIDE)]
)
def test_every_call_in_fortrans_order_and_bounds(build, mpirun, tmp_path, seed, variant):
    chance = random.Random(seed)
    nx, ny, nz = (chance.randint(2, 9) for _ in range(3))
    ranks, io_ranks = 1 + seed % 3, int(seed == 4)

    def run(ranks, action, options):
        program = build / f"tests/bin/fortran_whole_api{variant}"
        split = chance.randint(1, 3), chance.randint(0, 2), chance.randint(-9, 9)
        mpirun(ranks, program, action, options, nx, ny, nz, *split, cwd=tmp_path)

    run(ranks + io_ranks, "write", f"every=0,check=on,io_ranks={io_ranks}")
    results = tmp_path / "results"
    k, j, i = 1 + np.indices((nz, ny, nx))
    for step in (1, 2, 3):
        n = i + 10 * j + 100 * k + 1000 * step
        ids = np.add.outer(10 * np.arange(ranks), np.arange(1, 6)).ravel()
        wanted = {
            "time": np.float64(step / 2),
            "fields/p": n.astype("f8"),
            "fields/U": (n[..., None] + [0.25, 0.5, 0.75]).astype("f4"),
            "fields/first": 2.0 * n,
            "fields/second": 3.0 * n,
            "fields/mask": (n % 100).astype("u1"),
            "fields/swapped": -1.0 * n,
            "fields/node": -ids.astype("i4"),
            "ids/node": ids,
            "fields/tags": np.add.outer(2**40 * np.arange(ranks), 1 + np.arange(step)).ravel(),
            "values/dt": np.array([step / 8]),
            "values/seed": np.array([step, -step], "i4"),
        }
        with h5py.File(results / f"step-{step:010}.h5") as file:
            for name, value in wanted.items():
                np.testing.assert_array_equal(file[name][()], value, name, strict=True)

    report = json.loads((results / "report.json").read_text())
    queued = {field["name"] for field in report["fields"] if field["queued_at_lu"] == 3}
    assert queued == {"p", "U", "first", "second", "swapped"}
    assert list(report["segments"]) == ["fill"]

    grids = Viewer(results).grids(1.5)
    shown = {name: grid for grid in grids for name in (*grid.on_cells, *grid.on_points)}
    x, y, z = ((shown["p"].centres() - [1, 2, 3]) / [0.5, 0.25, 2] + 0.5).T
    np.testing.assert_allclose(shown["p"].on_cells["p"], x + 10 * y + 100 * z + 3000)
    x, y, z = shown["swapped"].points.T
    np.testing.assert_allclose(-shown["swapped"].on_points["swapped"], x**0.5 + y + 100 * z + 13000)
    assert shown["cell"].cells[:2] == [(7, [0, 1, 2, 3]), (5, [3, 2, 4])]
    assert shown["tags"].points[1].tolist() == [4, 5, 6]

    run(1 + (ranks + 1) % 3, "restore", "")


@widths
def test_blocks_particles_and_the_reader_have_fortrans_order_even_in_messages(
    build, mpirun, tmp_path, width
):
    program = build / f"tests/bin/fortran_real_code{width}"
    lines = mpirun(2, program, cwd=tmp_path).stdout.splitlines()
    told = dict(line.split("|") for line in lines)
    assert "start (2, 1) and count 3 x 1 reach outside the 3 x 4 entries" in told["outside"]
    assert "the array has 3 elements, but count is (3, 2)" in told["no room"]
    assert "start (1, 1) and count 4 x 2" in told["overlap"]
    assert "a box of 4 x 3 with 1 x f32 in the program, but a box of 3 x 4" in told["transposed"]
    with h5py.File(tmp_path / "results/step-0000000003.h5") as file:
        assert file["levels/1/fields/u"][2, 8:12].tolist() == [3309, 3310, 3311, 3312]
        assert file["fields/xy"].shape == (7, 2)
        assert file.attrs["Re"] == 100
    report = json.loads((tmp_path / "results/report.json").read_text())
    assert [field["queued_at_lu"] > 0 for field in report["fields"][:2]] == [True, True]


@widths
def test_each_integer_and_logical_may_have_either_kind(build, mpirun, tmp_path, width):
    result = mpirun(1, build / f"tests/bin/fortran_kinds{width}", cwd=tmp_path)
    solver, module = 8 if width else 4, 8 if width == "_both_i8" else 4
    assert result.stdout.split() == [str(solver), str(solver), str(module)]


@pytest.mark.parametrize(
    ("argument", "wanted"), [("ierror", "an integer"), ("step", "an integer"), ("due", "a logical")]
)
def test_an_argument_of_another_type_stops_the_job(build, mpirun, tmp_path, argument, wanted):
    result = mpirun(1, build / "tests/bin/fortran_kinds", argument, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert f"fatal error: the argument '{argument}' must be {wanted}" in result.stderr


def test_a_program_is_steered(build, mpirun, tmp_path):
    path = {"PATH": f"{build}/bin:{os.environ['PATH']}"}
    printed = mpirun(1, build / "tests/bin/fortran_steered", cwd=tmp_path, env=path).stdout
    assert "before: 2.0" in printed and "after: 1.0 1" in printed


def test_the_module_has_every_call_of_c():
    headers = "".join(path.read_text() for path in (ROOT / "include/apio").glob("*.h"))
    declared = set(re.findall(r"^APIO_API [^(]*?(\w+)\(", headers, re.MULTILINE))
    programs = "".join(path.read_text() for path in Path(__file__).parent.glob("*.[fF]90"))
    assert "apio_open" in declared
    declared -= {"apio_set_language", "apio_read_set_language"}  # The module calls these itself.
    declared -= {"apio_agree", "apio_leave"}  # For other bindings.
    assert declared <= set(re.findall(r"(apio_\w+)\(", programs))


def test_mistakes_are_refused_on_every_rank_and_the_stream_goes_on(build, mpirun, tmp_path):
    lines = mpirun(2, build / "tests/bin/fortran_mistakes", cwd=tmp_path).stdout.splitlines()
    causes = {
        "option": "did you mean 'every'",
        "section on one rank": "on rank 1: the array of field 'f' is not contiguous",
        "interior": "not contiguous",
        "reversed": "not contiguous",
        "component": "not contiguous",
        "row as a value": "not contiguous",
        "not allocated": "not allocated",
        "transposed": "has shape (3, 4), but its layout has (4, 3)",
        "counted from 0": "the box is 0:3, and reaches outside the global array's 1:4",
        "past the array": "the box is 2:5, and reaches outside the local array's 1:4",
        "too few lines": "x has 4 entries, and needs 5",
        "corner 0": "corners(1) is 0",
        "no snapshot": "no snapshot",
        "free": "not the whole of one from apio_alloc",
        "section as a new array": "not contiguous",
        "iwait": "not contiguous",
        "iwrite": "not contiguous",
    }
    told = [line.split("|") for line in lines]
    assert sorted(line[:2] for line in told) == [[r, m] for r in "01" for m in sorted(causes)]
    for _, mistake, code, cause in told:
        assert code == ("1" if mistake == "no snapshot" else "2"), mistake
        assert causes[mistake] in cause
    with h5py.File(tmp_path / "results/step-0000000001.h5") as file:
        assert list(file["fields"]) == ["f"]
        assert file["fields/f"][()].tolist() == 3 * [4 * [10]] + 3 * [4 * [11]]


def test_a_failure_that_nobody_takes_stops_the_job(build, mpirun, tmp_path):
    result = mpirun(2, build / "tests/bin/fortran_mistakes", "fatal", cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert "fatal error: on rank 1: the array of field 'f' is not contiguous" in result.stderr
    assert "interior" not in result.stdout


def test_the_guard_keeps_snapshots_right_under_wrong_marks(build, mpirun, tmp_path):
    result = mpirun(2, build / "tests/bin/fortran_wrong_marks", cwd=tmp_path)
    assert sorted(re.findall(r"warning: field '(\w+)'", result.stderr)) == ["early_lu", "late_fu"]
    for step in range(1, 9):
        with h5py.File(tmp_path / f"results/step-{step:010}.h5") as file:
            assert [field[()].tolist() for field in file["fields"].values()] == 3 * [8 * [step]]
    report = json.loads((tmp_path / "results/report.json").read_text())
    assert [field["name"] for field in report["fields"] if not field["taken_at_end"]] == ["right"]
    advice = subprocess.check_output(
        [build / "bin/apio", "report", tmp_path / "results"], text=True
    )
    assert "move the apio_iwrite after" in result.stderr and "put an apio_iwait" in result.stderr
    assert "between its apio_iwrite and its next apio_iwait" in advice
    assert not re.search("FU|LU|apio-cc", advice + result.stderr)
