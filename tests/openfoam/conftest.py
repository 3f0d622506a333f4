"""Run these with ./dev openfoam, which activates OpenFOAM and builds the adapter."""

import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ADAPTER = HERE.parent.parent / "adapters/openfoam"
sys.path[:0] = [str(HERE.parent.parent / name) for name in ("bench", "bench/openfoam")]

from tutorials import Case, handler_lines, tutorial  # noqa: E402

# Looking for devices is a large part of each parallel start.
os.environ.setdefault("HWLOC_COMPONENTS", "-pci,-linuxio")

# Each writes a few times, in well under a second.
SHORT_RUNS = {
    "cavity": (1, "endTime 0.03; writeInterval 2;"),
    "damBreak": (0.6, "endTime 0.03; writeInterval 0.01;"),
    "pitzDaily": (0.25, "endTime 6e-5; writeInterval 2;"),
    "movingCone": (0.6, "endTime 3e-5; writeInterval 2;"),
}


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="leave out the tests marked 'full'")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: not in the short form")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--short"):
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session")
def meshed(tmp_path_factory):
    made = {}

    def get(name, ranks, handler):
        key = (name, ranks, ranks > 1 and handler in ("collated", "apioCollated"))
        if key not in made:
            scale, settings = SHORT_RUNS[name]
            case = tutorial(name, tmp_path_factory.mktemp(name) / "case", scale)
            # Watching the dictionaries has a rank wait for the others at every step.
            case.append(f"{settings} runTimeModifiable no;")
            made[key] = case.decomposed(ranks, handler)
        return made[key]

    return get


@pytest.fixture
def make_case(meshed, tmp_path):
    numbers = count()

    def make(name="cavity", handler="apio", settings="", ranks=1):
        case = meshed(name, ranks, handler).copy(tmp_path / f"{handler}-{next(numbers)}")
        # The stock writer's thread races with the solver, and now and then leaves out a banner.
        case.append(handler_lines(handler, threaded=False) + settings)
        return case

    return make


@pytest.fixture(scope="session")
def odd_disk(tmp_path_factory):
    """The words that run a program with programs/odd_disk.c and these settings."""
    library = tmp_path_factory.mktemp("odd_disk") / "odd_disk.so"
    source = HERE / "programs/odd_disk.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return lambda **settings: [
        "env",
        f"LD_PRELOAD={library}",
        *(f"ODD_{key.upper()}={value}" for key, value in settings.items()),
    ]


@pytest.fixture(scope="session")
def wmake(build, tmp_path_factory):
    """Builds a solver through apio-cc. Returns the log, and where the program is."""

    def make(directory, flags="", check=True, through_apio=True):
        programs = tmp_path_factory.mktemp("bin")
        env = {"FOAM_USER_APPBIN": str(programs), "APIO_FOAM_SOURCES": str(ADAPTER)}
        if through_apio:
            compiler = f"{build}/bin/apio-cc {flags} {os.environ.get('GXX', 'g++')} -std=c++17"
            env["MAKEFLAGS"] = "CC=" + compiler.replace(" ", "\\ ")
        log = Case(directory, "").call(["wmake", "-s"], env, check).stdout
        return log, str(next(programs.iterdir(), ""))

    return make


@pytest.fixture(scope="session")
def restless(wmake, tmp_path_factory):
    directory = tmp_path_factory.mktemp("restless") / "source"
    log, program = wmake(shutil.copytree(HERE / "restless", directory))
    assert "warning" not in log, log
    return program
