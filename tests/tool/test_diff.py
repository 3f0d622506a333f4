"""apio diff"""

import os
import pty
import subprocess

import pytest

NAME = "step-0000000003.h5"


def differences(apio, *words):
    pairs = apio.json("diff", *words, status=1)["pairs"]
    return {record["name"]: record for record in pairs[-1]["differences"]}


def test_diff_sees_through_rank_counts(apio, solve, sound):
    assert "3 of 3 steps agree" in apio("diff", sound, solve(2))


@pytest.mark.parametrize("ranks", [1, 3])
def test_diff_finds_the_numbers_that_differ(apio, solve, sound, ranks):
    nudged = solve(ranks, "nudge")
    found = differences(apio, sound, nudged)
    assert {name: record["count"] for name, record in found.items()} == {"p": 1, "owner": 1}
    assert found["p"]["largest"]["index"] == [1, 0]
    assert found["p"]["largest"]["difference"] == 2**-20
    assert found["owner"]["largest"]["id"] == 1077
    assert set(differences(apio, sound, nudged, "--atol=1e-6")) == {"owner"}
    assert set(differences(apio, sound, nudged, "--atol=9e-7")) == {"p", "owner"}
    apio("diff", sound, nudged, "--rtol=0.002")
    apio("diff", sound, nudged, "--only=U", "--only=dt")


def test_diff_calls_nothing_equal_under_an_unknown_name(apio, sound, copy):
    output = apio("diff", sound, copy, "--only=U", "--only=Uu", status=2)
    assert output == "apio: no field or value to compare is called 'Uu'\n"
    (copy / NAME).write_bytes(b"")
    assert "truncated" in apio("diff", sound / NAME, copy, "--only=U", status=1)


def test_diff_names_other_types_shapes_and_steps(apio, solve, sound, copy):
    floats = solve(2, options="precision=f32")
    assert differences(apio, sound, floats)["p"]["what"] == "type"
    apio("diff", sound, floats, "--atol=0")
    assert differences(apio, sound, solve(1, rows=5))["U"]["what"] == "shape"
    (copy / NAME).unlink()
    assert "no counterpart" in apio("diff", sound, copy, status=1)


@pytest.mark.parametrize("ranks", [3, 2])
def test_diff_compares_meshes(apio, mesh_solver, meshed, tmp_path, ranks):
    apio("diff", meshed, mesh_solver(tmp_path / "same", "w1 w2", ranks))
    moved = mesh_solver(tmp_path / "moved", "w1 w2", ranks, shift=0.001)
    found = apio.json("diff", meshed, moved, status=1)["pairs"][0]["differences"]
    kinds = {record["name"].split()[0] for record in found if record["kind"] == "mesh"}
    assert kinds == {"uniform", "stretched", "sheet"}
    apio("diff", meshed, moved, "--atol", "0.002")


def test_memory_is_bounded_and_progress_shows(apio, solve):
    """Each snapshot has 157 MiB, and the tool gets 48."""
    first, second = (
        solve(n, action, "every=3", 950000) for n, action in [(2, "write"), (3, "nudge")]
    )
    apio("verify", first, memory=48 << 20)
    found = apio.json("diff", first, second, "--memory=8MiB", status=1, memory=48 << 20)
    assert [record["count"] for record in found["pairs"][0]["differences"]] == [1, 1]

    master, terminal = pty.openpty()
    with subprocess.Popen(
        [apio.path, "verify", *[first] * 200], stdout=subprocess.DEVNULL, stderr=terminal
    ) as job:
        os.close(terminal)
        shown = os.read(master, 4096)
        job.terminate()
    os.close(master)
    assert b"% verifying" in shown
    for directory in (first, second):
        (directory / NAME).unlink()
