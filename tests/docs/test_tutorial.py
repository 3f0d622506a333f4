"""docs/tutorial.md, typed as it stands, on an installed copy."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def here(prefix, tmp_path_factory):
    source = prefix / "share/doc/apio/examples/tutorial"
    return shutil.copytree(source, tmp_path_factory.mktemp("home") / "tutorial")


@pytest.fixture(scope="module")
def shell(build, prefix, here):
    path = f"{prefix}/bin:{build}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    return lambda commands: subprocess.run(
        ["bash", "-euc", commands],
        cwd=here,
        env={**os.environ, "PATH": path, "MPIEXEC_TIMEOUT": "120"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def printed(shell):
    """By each section's commands."""
    results = [shell(commands) for commands in blocks("sh")]
    for result in results:
        assert result.returncode == 0, result.stdout + result.stderr
        assert "warning" not in result.stderr
    return [result.stdout for result in results]


def drum(steps):
    row, column = np.mgrid[:96, :128]
    speed = np.maximum(1 - ((column - 40) ** 2 + (row - 29) ** 2) / 100, 0) ** 2
    height = np.zeros_like(speed)
    for _ in range(steps):
        h = np.pad(height, ((1, 1), (0, 0)))
        around = h[1:-1, :-2] + h[1:-1, 2:] + h[:-2, 1:-1] + h[2:, 1:-1]
        speed[:, 1:-1] += 64 * (around - 4 * height[:, 1:-1])
        height += speed / 256
    return height


def test_the_page_quotes_the_programs(here):
    def bare(text):
        return re.sub(r"^ +", "", text, flags=re.MULTILINE)

    programs = [bare(path.read_text()) for path in here.glob("[1-6]_*")]
    assert len(programs) == len(blocks("sh")) == 6
    for quoted in blocks("c|python"):
        assert any(bare(quoted) in program for program in programs), quoted


def test_the_restarted_drum_is_right(here, printed):
    wanted = drum(200)
    with h5py.File(here / "fourth/step-0000000200.h5") as snapshot:
        np.testing.assert_allclose(snapshot["fields/height"], wanted, atol=1e-12)
    assert json.loads((here / "fourth/report.json").read_text())["snapshots"] == 5
    row, column = np.unravel_index(wanted.argmax(), wanted.shape)
    assert printed[4].endswith(f"{wanted.max():.5f} at row {row}, column {column}\n")


@pytest.mark.usefixtures("printed")
@pytest.mark.parametrize(("run", "queued"), [("first", 0), ("second", 10), ("third", 10)])
def test_directives_queue_the_fields(here, run, queued):
    report = json.loads((here / run / "report.json").read_text())
    assert [field["queued_at_lu"] for field in report["fields"]] == [queued, queued]


def test_the_misplaced_directive_is_refused(here, shell):
    call, mark = "    accelerate(speed, height, band);\n", "#LU speed\n"
    source = (here / "2_directives.c").read_text()
    (here / "wrong.c").write_text(source.replace(call + mark, mark + call))
    result = shell("apio-cc mpicc -O2 wrong.c -o wrong")
    assert result.returncode == 1
    assert "speed[at] +=" in result.stderr


def test_the_steered_cavity_is_the_one_that_a_restart_gives(here, shell, printed):
    assert re.search(r"step 400: the lid at 1.0 and 1.5, U differs by up to 0\.[1-5]", printed[5])
    orders = [json.loads(line) for line in (here / "lid/steering.jsonl").read_text().splitlines()]
    assert [each["order"] for each in orders] == ["rewind", "set", "stop"]
    with h5py.File(max((here / "corner").glob("step-*.h5"))) as window:
        assert window["fields/U"].shape == (1, 8, 8, 3)
    run = "mpiexec -n 2 cavity --output again --no-pictures"
    result = shell(
        f"{run} --steps {orders[1]['step'] - 1}; {run} --restart --steps 400 --lid-speed 1.5"
    )
    assert result.returncode == 0, result.stderr
    name = "step-0000000400.h5"
    with h5py.File(here / "lid" / name) as steered, h5py.File(here / "again" / name) as again:
        np.testing.assert_allclose(steered["fields/U"], again["fields/U"], atol=1e-4)
