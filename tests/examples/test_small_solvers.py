"""The examples of blocks, particles and a device, restarted on another number of ranks."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.fixture
def run_twice(mpirun, tmp_path):
    """Runs straight through, and with a restart. Gives the last snapshot of each."""

    def run(program, stream, steps, ranks=(2, 3), **options):
        for name, stages in (
            ("straight", [(1, steps)]),
            ("restarted", zip(ranks, (steps // 2, steps), strict=True)),
        ):
            (tmp_path / name).mkdir()
            for size, last in stages:
                mpirun(size, program, last, cwd=tmp_path / name, **options)
        return [
            tmp_path / name / stream / f"step-{steps:010}.h5" for name in ("straight", "restarted")
        ]

    return run


def test_the_laser_gives_the_same_levels_after_a_restart(build, run_twice):
    straight, restarted = run_twice(build / "bin/apio-laser", "laser", 80)
    subprocess.run([build / "bin/apio", "diff", straight.parent, restarted.parent], check=True)
    with h5py.File(restarted) as file:
        finest = file["levels/2/fields/T"][()]
        j, i = np.unravel_index(np.nanargmax(finest), finest.shape)
        x, y = file["levels/2/x"][i] - 0.5, file["levels/2/y"][j] - 0.5
    assert np.hypot(x, y) == pytest.approx(0.3, abs=0.01)
    assert 0.4 < np.arctan2(y, x) < 0.8


def test_the_fountain_gives_the_same_drops_after_a_restart(build, run_twice):
    drops = []
    for path in run_twice(build / "bin/apio-fountain", "fountain", 160):
        with h5py.File(path) as file:
            order = np.argsort(file["fields/id"])
            drops.append({name: field[()][order] for name, field in file["fields"].items()})
    np.testing.assert_equal(*drops)
    assert 2000 < len(drops[0]["id"]) < 160 * 25
    np.testing.assert_allclose(drops[1]["speed"], np.linalg.norm(drops[1]["velocity"], axis=1))


def test_the_plates_run_and_restart_on_an_openmp_device(build, run_twice, tmp_path):
    """LLVM's host device has memory of its own, and with MANDATORY nothing runs without it."""
    source = Path(__file__).parents[2] / "examples/device/plates.c"
    target = subprocess.check_output(["clang-19", "-dumpmachine"], text=True).strip()
    library = build / os.environ["APIO_LIBDIR"]
    flags = ["-O2", "-fopenmp", f"-fopenmp-targets={target}", f"-I{build}/include", f"-L{library}"]
    offload = Path(subprocess.check_output(["clang-19", "-print-resource-dir"], text=True)).parents[
        1
    ]
    flags += ["-lapio", f"-Wl,-rpath,{library}", f"-Wl,-rpath,{offload}"]
    compilers = {"OMPI_CC": "clang-19", "MPICH_CC": "clang-19"}
    subprocess.run(
        [os.environ["MPICC"], source, *flags, "-o", tmp_path / "plates"],
        env=os.environ | compilers,
        check=True,
    )
    env = {"OMP_TARGET_OFFLOAD": "MANDATORY", "OMP_NUM_THREADS": "1"}
    wanted = np.pad(np.zeros((1024, 1024)), 1, constant_values=100)
    for _ in range(20):
        wanted[1:-1, 1:-1] = (
            wanted[1:-1, :-2] + wanted[1:-1, 2:] + wanted[:-2, 1:-1] + wanted[2:, 1:-1]
        ) / 4
    for path in run_twice(tmp_path / "plates", "plates", 20, (2, 2), env=env):
        with h5py.File(path) as file:
            np.testing.assert_array_equal(file["fields/T"][:1024], wanted[1:-1, 1:-1])
