"""Each way in which the README builds a solver, against an installed copy that was then moved."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import h5py
import pytest

PROJECT = Path(__file__).parent / "project"
CMAKE, MPICC = os.environ["CMAKE"], os.environ["MPICC"]


def run(*command, **environment):
    result = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    first = tmp_path_factory.mktemp("installed") / "first"
    run(CMAKE, "--install", build, "--prefix", first)
    return first.rename(first.with_name("moved here"))


@pytest.fixture
def check_solver(prefix, mpirun, tmp_path):
    """Runs tmp_path/solver. `marked` says whether its directives were compiled in."""

    def check(marked):
        assert str(prefix) in run("ldd", tmp_path / "solver")
        mpirun(2, tmp_path / "solver", cwd=tmp_path)
        results = tmp_path / "results"
        with h5py.File(results / "step-0000000004.h5") as file:
            assert list(file["fields/p"]) == [40, 41]
        assert "2 of 2 snapshots are sound" in run(prefix / "bin/apio", "verify", results)
        (field,) = json.loads((results / "report.json").read_text())["fields"]
        assert field["queued_at_lu"] == (2 if marked else 0)

    return check


def test_apio_cc(prefix, tmp_path, check_solver):
    run(prefix / "bin/apio-cc", MPICC, PROJECT / "solver.c", "-o", tmp_path / "solver")
    check_solver(marked=True)


def test_pkg_config(prefix, tmp_path, check_solver):
    path = prefix / os.environ["APIO_LIBDIR"] / "pkgconfig"
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "apio", PKG_CONFIG_PATH=path))
    run(MPICC, PROJECT / "solver.c", *flags, "-o", tmp_path / "solver")
    check_solver(marked=False)


@pytest.mark.parametrize(("language", "source"), [("C", "solver.c"), ("CXX", "solver.cpp")])
def test_find_package(prefix, tmp_path, check_solver, language, source):
    flags = [f"-DLANGUAGE={language}", f"-DSOURCE={source}", "-DCMAKE_CXX_STANDARD=17"]
    flags += [f"-DCMAKE_{language}_COMPILER_LAUNCHER={prefix}/bin/apio-cc"]
    run(CMAKE, "-S", PROJECT, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", *flags)
    run(CMAKE, "--build", tmp_path)
    check_solver(marked=True)


def test_an_older_cxx_has_the_c_header_and_is_told_so(prefix):
    command = [MPICC, "-xc++", "-std=c++11", "-fsyntax-only", f"-I{prefix}/include"]
    run(*command, PROJECT / "solver.c")
    result = subprocess.run([*command, PROJECT / "solver.cpp"], capture_output=True, text=True)
    errors = [line for line in result.stderr.splitlines() if "error:" in line]
    assert "needs C++17" in errors[0]
