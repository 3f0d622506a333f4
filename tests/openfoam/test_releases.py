"""Allwmake builds for a supported OpenFOAM, and refuses any other by name."""

import os
import subprocess
from pathlib import Path

import pytest

ALLWMAKE = Path(__file__).parents[2] / "adapters/openfoam/Allwmake"
SUPPORTED = "supports the releases of openfoam.com from v1912 to v2506"


@pytest.fixture
def allwmake(tmp_path):
    """Runs Allwmake with a wmake that only prints its arguments, and with these rules, if any."""
    wmake = tmp_path / "wmake"
    (wmake / "rules/General").mkdir(parents=True)
    (wmake / "wmake").write_text('#!/bin/sh\necho wmake "$@"\n')
    (wmake / "wmake").chmod(0o755)

    def run(rules, **variables):
        if rules is not None:
            (wmake / "rules/General/general").write_text(f"{rules}\nAR = ar\n")
        env = {"PATH": f"{wmake}:{os.defpath}", "WM_PROJECT_DIR": str(tmp_path), **variables}
        env = {name: value for name, value in env.items() if value is not None}
        return subprocess.run([ALLWMAKE, "-s"], env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("release", "version"), [(1912, "v1912"), (2206, "com"), (2412, "2412"), (2506, "v2506")]
)
def test_a_supported_release_is_built(allwmake, release, version):
    result = allwmake(f"WM_VERSION = OPENFOAM={release}", WM_PROJECT_VERSION=version)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "wmake -s libso directives\nwmake -s libso\n"


@pytest.mark.parametrize(
    ("rules", "project", "version", "cause"),
    [
        ("WM_VERSION = OPENFOAM=1906", "OpenFOAM", "v1906", "OpenFOAM v1906 is too old"),
        ("WM_VERSION = OPENFOAM=1812", "OpenFOAM", "v2412", "OpenFOAM v1812 is too old"),
        ("WM_VERSION = OPENFOAM_PLUS=1712", "OpenFOAM", "plus", "OpenFOAM v1712 is too old"),
        ("", "OpenFOAM", "v3.0+", "OpenFOAM v3.0+ is too old"),
        ("WM_VERSION = OPENFOAM=2512", "OpenFOAM", "v2512", "OpenFOAM v2512 is too new"),
        ("WM_VERSION = OPENFOAM=2302", "OpenFOAM", "com", "OpenFOAM 2302 is a development version"),
        ("", "OpenFOAM", "13", "OpenFOAM 13 of openfoam.org is not supported"),
        ("", "OpenFOAM", "dev", "OpenFOAM dev of openfoam.org is not supported"),
        ("", "foam", "5.0", "foam-extend 5.0 is not supported"),
        (None, "OpenFOAM", "v2412", "OpenFOAM v2412 lacks its development files"),
    ],
)
def test_any_other_is_refused_before_wmake_runs(allwmake, rules, project, version, cause):
    result = allwmake(rules, WM_PROJECT=project, WM_PROJECT_VERSION=version)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert SUPPORTED in result.stderr


def test_no_openfoam_is_active(allwmake):
    result = allwmake(None, WM_PROJECT_DIR=None)
    assert (result.returncode, result.stdout) == (1, "")
    assert "no OpenFOAM is active" in result.stderr
    assert SUPPORTED in result.stderr
