"""Generated solvers. The floors keep a tool that places or proves nothing from passing."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from host import Host
from sweep import sweep
from trial import Trial

SEEDS = range(60)


@pytest.fixture(scope="module")
def swept(build):
    return sweep(build, SEEDS, build / "tests/generated/failed")


def test_every_seed_keeps_every_promise(swept):
    counts, failed = swept
    assert not failed, "\n\n".join(f"seed {seed}: {f}" for seed in failed for f in failed[seed])
    assert counts["cxx"] >= 2
    assert counts["arrays compared"] >= 15 * len(SEEDS)


@pytest.mark.parametrize(
    ("count", "share", "of"),
    [
        ("fields queued at an LU", 0.5, "fields"),
        ("fields proved", 0.5, "fields"),
        ("fields queued after learning", 0.5, "fields of measured solvers"),
        ("solvers reordered", 0.2, "solvers"),
        ("correct placements called safe", 0.5, "solvers"),
        ("unsafe placements", 0.8, "solvers"),
        ("unsafe placements refused", 0.5, "unsafe placements"),
    ],
)
def test_floor(swept, count, share, of):
    counts, _ = swept
    assert counts[count] >= share * counts[of] > 0, counts


def test_a_seed_gives_the_same_solver_in_every_process(tmp_path):
    command = [sys.executable, "-B", Path(__file__).with_name("generate.py")]
    for name in "12":
        arguments = ["7", tmp_path / name, "--scale=3", "--directives"]
        subprocess.run([*command, *arguments], env={"PYTHONHASHSEED": name}, check=True)
    subprocess.run(["diff", "-r", tmp_path / "1", tmp_path / "2"], check=True)


class Wronged(Trial):
    """Takes apio-cc's place with the plain compiler, which calls everything safe, and misbuilds."""

    change = ("", "")

    def apio_cc(self, name, placed, own_flags, flags):
        for lines in self.solver.files.values():
            lines[:] = [x.replace(*self.change) if isinstance(x, str) else x for x in lines]
        library = ["-shared", "-fPIC", "-o", "solver.so", f"-I{self.build}/include"]
        return self.compile(name, {}, [], library)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (("", ""), "unsafe: called safe"),
        (("sum / N", "sum / (N + 1)"), "auto: prints other results"),
        (("&padded, &one", "&padded, &zero"), "auto: gives other snapshots"),
        (("free(", "abort(), free("), "auto: the run failed"),
    ],
)
def test_a_wrong_tool_is_caught(build, tmp_path, change, fault):
    with closing(Host(build)) as host:
        trial = Wronged(0, build, host, tmp_path)
        trial.change = change
        assert any(found.startswith(fault) for found in trial.failures())
