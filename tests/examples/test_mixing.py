"""The mixing case: its physics, and what --apio-schedule does to its step."""

import json
import shlex
import subprocess

import numpy as np
import pytest

DYES = ["c1", "c2", "c3", "c4"]
FLAGS = ("--cells=12,10,9", "--speed=2", "--diffusivity=0.02", "--apio=every=10,check=on")


def bits(series):
    return {step: snapshot.bits() for step, snapshot in series.items()}


@pytest.fixture(scope="module")
def stirred(solve):
    return solve("mixing", *FLAGS, "--steps=60", ranks=2)


def analyse(build, target, *flags):
    """The report for the target's own compile command, and the dyes' windows in it."""
    entries = json.loads((build / "compile_commands.json").read_text())
    (entry,) = (each for each in entries if f"/{target}.dir/" in each["command"])
    words = shlex.split(entry["command"])
    command = [build / "bin/apio-cc", f"--apio-compdb={build}", "--apio-report=json", *flags]
    # apio-cc finds the target's program by the command's -o, although nothing is written there.
    command += [*words, "-fsyntax-only"]
    report = json.loads(subprocess.check_output(command, cwd=entry["directory"]))
    fields = {field["name"]: field for field in report["fields"]}
    assert [fields[dye]["verdict"] for dye in DYES] == ["proved"] * 4
    return report, np.array([fields[dye]["window_after"] for dye in DYES])


def test_reordering_lengthens_every_window(build):
    natural, before = analyse(build, "mixing-objects", "--apio-auto")
    reordered, after = analyse(build, "mixing-reordered-objects", "--apio-auto", "--apio-schedule")
    print(f"windows: {before} in the natural order, {after} reordered")
    assert not natural["reordered"]
    assert reordered["reordered"]
    assert (before > 0).all()
    assert (after > before + 0.05).all()


@pytest.mark.parametrize("case", ["mixing", "mixing-reordered"])
def test_both_builds_have_marks_and_the_same_bits_on_other_ranks(solve, stirred, tmp_path, case):
    series = solve(case, *FLAGS, "--steps=60", ranks=4, output=tmp_path)
    assert list(series) == [10, 20, 30, 40, 50, 60]
    assert bits(series) == bits(stirred)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["has_fu"] and report["has_lu"]


def test_one_build_goes_on_from_the_other(solve, stirred, tmp_path):
    solve("mixing", *FLAGS, "--steps=30", output=tmp_path)
    flags = ("--restart", "--steps=60", "--apio=every=10")
    assert bits(solve("mixing-reordered", *flags, ranks=2, output=tmp_path)) == bits(stirred)


def test_stirring_keeps_each_dye_and_carries_it_across(stirred):
    for dye in DYES:
        field = stirred[60][dye]
        assert abs(field.mean() - 0.5) < 1e-14
        assert 0 < field.min() < field.max() < 1
        assert np.ptp(field, axis=0).max() > 0.05
        assert np.ptp(field, axis=1).max() > 0.05


def test_at_rest_each_dye_decays_at_its_own_rate_to_third_order(solve):
    cells, diffusivity = 8, 0.01
    flags = (f"--cells={cells},2,1", "--speed=0", f"--diffusivity={diffusivity}")
    wave = np.cos(np.pi * (np.arange(cells) + 0.5) / cells)
    # The wave's own rate on this mesh, so that only the error of the time steps remains.
    rate = diffusivity * (2 * cells * np.sin(np.pi / (2 * cells))) ** 2

    def errors(steps):
        last = solve("mixing", *flags, f"--dt={2 / steps}", f"--steps={steps}")[steps]
        exact = (0.5 + 0.5 * wave * np.exp(-2 * factor * rate) for factor in (1, 2, 3, 4))
        return np.array([np.abs(last[d] - e).max() for d, e in zip(DYES, exact, strict=True)])

    coarse, fine = errors(20), errors(40)
    print(f"errors: {coarse} and {fine}")
    assert fine.max() < 1e-7
    assert coarse / fine == pytest.approx(8, rel=0.05)
