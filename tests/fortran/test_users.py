"""The example, which needs mpi_f08, and what the compiler refuses, on an installed copy."""

import os
import shlex
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

HEAT = Path(__file__).parents[2] / "examples/fortran/heat.f90"
CMAKE, FC, MPIFORT = (os.environ[name] for name in ("CMAKE", "FC", "MPIFORT"))


def output_of(*command, **arguments):
    return subprocess.check_output(command, text=True, **arguments)


@pytest.fixture(scope="module")
def flags(prefix):
    path = prefix / os.environ["APIO_LIBDIR"] / "pkgconfig"
    asked = ["pkg-config", "--cflags", "--libs", "apio-fortran"]
    return shlex.split(output_of(*asked, env={**os.environ, "PKG_CONFIG_PATH": path}))


def heat_by_numpy(steps):
    h = 1 / 64
    y, x = (np.indices((64, 128)) + 0.5) * h
    t = np.pad(np.exp(-100 * ((x - 0.6) ** 2 + (y - 0.4) ** 2)), 1)
    for _ in range(steps):
        around = t[2:, 1:-1] + t[:-2, 1:-1] + t[1:-1, 2:] + t[1:-1, :-2]
        t[1:-1, 1:-1] += 0.2 * (around - 4 * t[1:-1, 1:-1])
    return t[1:-1, 1:-1]


@pytest.mark.parametrize("way", ["pkg-config", "cmake"])
def test_the_example_builds_restarts_and_is_right(prefix, flags, mpirun, tmp_path, way):
    if way == "cmake":
        (tmp_path / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.22)
            project(heat LANGUAGES Fortran)
            find_package(apio REQUIRED COMPONENTS fortran)
            add_executable(solver "{HEAT}")
            target_link_libraries(solver PRIVATE apio::fortran)""")
        output_of(CMAKE, ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
        output_of(CMAKE, "--build", ".", cwd=tmp_path)
    else:
        output_of(MPIFORT, "-O3", HEAT, *flags, "-o", "solver", cwd=tmp_path)
    checked = {"APIO_OPTIONS": "check=on"}
    assert "from step 0" in mpirun(2, "./solver", 120, cwd=tmp_path, env=checked).stdout
    assert "from step 100" in mpirun(3, "./solver", 200, cwd=tmp_path, env=checked).stdout
    for step in (50, 200):
        with h5py.File(tmp_path / f"heat/step-{step:010}.h5") as file:
            np.testing.assert_allclose(file["fields/T"], heat_by_numpy(step), atol=1e-14)
            assert file["fields/flux"].shape == (64, 128, 2)


@pytest.mark.parametrize(
    ("array", "compiles"),
    [("a", True), ("a([1, 3])", False), ("2*a", False), ("(a)", False), ("no_target", False)],
)
def test_what_would_be_passed_as_a_copy_does_not_compile(flags, tmp_path, array, compiles):
    for call in (f"apio_iwrite({array})", f"apio_add_field(out, 'a', {array}, cells)"):
        (tmp_path / "user.f90").write_text(f"""
            use apio
            real, target :: a(4)
            real :: no_target(4)
            type(apio_stream) :: out
            type(apio_layout) :: cells
            call {call}
            end""")
        command = [FC, "-c", "user.f90", *flags]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode == 0) == compiles, result.stderr
