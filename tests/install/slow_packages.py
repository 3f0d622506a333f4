"""The packages that ./dev package has left in the build tree."""

import re

import pytest
from outside import CMAKE, ROOT, VERSION, refusal, run


@pytest.fixture(scope="module")
def deb(build):
    (package,) = (build / "packages").glob(f"apio_{VERSION}_*.deb")
    return package


def test_the_tarball_builds_a_solver(build, project, tmp_path):
    (package,) = (build / "packages").glob(f"apio-{VERSION}-*.tar.gz")
    prefix = tmp_path / "any where"
    prefix.mkdir()
    run("tar", "-xf", package, "-C", prefix, "--strip-components=1")
    project.make(CMAKE_PREFIX_PATH=prefix)
    assert "2 of 2 snapshots are sound" in run(prefix / "bin/apio", "verify", project.check(prefix))


def test_the_deb_builds_a_solver(deb, project, tmp_path):
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    project.make(CMAKE_PREFIX_PATH=tmp_path / "root/usr")
    project.check(tmp_path / "root/usr")


def test_the_deb_brings_what_it_needs(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    for name in ("libhdf5", "libopenmpi-dev"):
        assert name in depends
    assert re.search(r"libclang-common-([0-9]+)-dev", depends)[1] in re.findall(
        r"libclang-cpp([0-9]+)", depends
    )
    assert f"Inst apio ({VERSION}" in run("apt-get", "--simulate", "--reinstall", "install", deb)


def test_a_project_with_another_mpi_is_refused(prefix, project):
    command = project.configuration(CMAKE_PREFIX_PATH=prefix, MPI_C_COMPILER="mpicc.mpich")
    assert "built with Open MPI, but the project has found MPICH" in refusal(*command)


def test_without_clang_the_error_says_how_to_do_without(tmp_path):
    command = [CMAKE, "-S", ROOT, "-B", tmp_path, "-G", "Ninja", f"-DAPIO_LLVM_ROOT={tmp_path}"]
    assert "-DAPIO_BUILD_CC=OFF" in refusal(*command)
    run(*command, "-DAPIO_BUILD_CC=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON")
    plan = run("ninja", "-C", tmp_path, "-t", "commands")
    assert "libapio.so" in plan
    for unwanted in ("llvm", f"{ROOT}/tests/", f"{ROOT}/examples/", f"{ROOT}/bench/"):
        assert unwanted not in plan
