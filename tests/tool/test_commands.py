"""ls, diff and report on sound snapshots, and the command line itself."""

import json
import os
import pty
import subprocess

import pytest

NAME = "step-0000000003.h5"


def differences(apio, *words):
    pairs = apio.json("diff", *words, status=1)["pairs"]
    return {record["name"]: record for record in pairs[-1]["differences"]}


def test_ls_gives_steps_times_fields_and_sizes(apio, sound):
    found = apio.json("ls", sound)["snapshots"]
    assert [(s["step"], s["time"], s["ranks"]) for s in found] == [(n, n / 4, 3) for n in (1, 2, 3)]
    assert found[2]["bytes"] == (sound / NAME).stat().st_size
    fields = {f["name"]: (f["type"], f["shape"], f["bytes"]) for f in found[2]["fields"]}
    assert fields["U"] == ("f32", [4, 6], 288)
    assert fields['mask "\N{GREEK SMALL LETTER ALPHA}"'] == ("u8", [4, 6], 24)
    assert fields["owner"] == ("i32", [15], 60)
    assert "dt=0.25  seed=3,-3" in apio("ls", sound)


def test_ls_and_verify_include_branches(apio, solve, copy):
    damaged = copy / NAME
    damaged.write_bytes(damaged.read_bytes()[:-1])
    solve(2, "restore", directory=copy)
    listing = apio.json("ls", copy, status=1)
    assert [(s["branch"], s["status"]) for s in listing["snapshots"]] == [
        *[(None, "ok")] * 3,
        (1, "damaged"),
    ]
    assert "branch 1, forked after step 2" in apio("ls", copy, status=1)
    assert "3 of 4 snapshots are sound" in apio("verify", copy, status=1)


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


def advice_for(apio, copy, field=None, status=0, **changes):
    """The topics of advice on a run of 100 s with no stall, once `changes` are made."""
    report = json.loads((copy / "report.json").read_text())
    report.update(open_seconds=100, commit_wait_seconds=0, flush_seconds=0, sync_seconds=0)
    report.update({"direct": True, **changes})
    calm = {"queued_at_lu": 3, "taken_at_end": 0, "waited_seconds": 0, "copy_seconds": 0}
    for entry in report["fields"]:
        entry.update(calm)
    report["fields"][0].update(field or {})
    (copy / "changed.json").write_text(json.dumps(report))
    found = apio.json("report", copy / "changed.json", status=status)
    return {advice["topic"] for advice in found["advice"]}


def test_advice_follows_from_the_figures(apio, copy):
    assert advice_for(apio, copy) == set()
    bare = {"queued_at_lu": 0, "taken_at_end": 3, "copy_seconds": 5}
    assert advice_for(apio, copy, bare) == {"no-directives"}
    assert advice_for(apio, copy, {"copy_seconds": 5}) == {"short-window"}
    assert "small-pool" in advice_for(apio, copy, {"waited_seconds": 5}, buffer_bytes=0)
    assert advice_for(apio, copy, commit_wait_seconds=5, sync_seconds=90) == {"slow-disk"}
    waits = {"commit_wait_seconds": 5, "flush_seconds": 5}
    assert advice_for(apio, copy, **waits) == {"slow-commit", "flush"}
    assert advice_for(apio, copy, direct=False, check=True) == {"direct-io", "check"}
    assert advice_for(apio, copy, lost=1, status=1) == {"lost"}
    assert advice_for(apio, copy, {**bare, "wrong_marks": True}) == {"wrong-marks"}


def test_a_file_for_each_node_is_advised_only_where_it_would_help(apio, copy):
    slow = {"commit_wait_seconds": 5, "sync_seconds": 90, "nodes": 8, "file_system": "lustre"}
    assert "shared-file" in advice_for(apio, copy, **slow)
    for other in ({"files": 8}, {"nodes": 1}, {"file_system": "gpfs"}, {"commit_wait_seconds": 0}):
        assert "shared-file" not in advice_for(apio, copy, **{**slow, **other})


def test_a_report_reads_the_same_when_saved_on_windows(apio, copy):
    clean = apio("report", copy)
    assert "3 snapshots" in clean and "hidden:" in clean and "stalled:" in clean
    text = (copy / "report.json").read_text()
    (copy / "report.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert apio("report", copy) == clean
    for damaged in (text[:-9].encode(), text.encode("utf-16"), b"[" * 100000, b"{}"):
        (copy / "report.json").write_bytes(damaged)
        assert "report.json' is damaged" in apio("report", copy, status=1)


def test_odd_paths_stay_text(apio, copy):
    odd = copy.rename(copy.with_name('[a,b] "x"\x1b[2J\n'))
    assert apio.json("ls", odd)["snapshots"][2]["path"] == str(odd / NAME)
    assert "\x1b" not in apio("verify", odd)


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "give a command"),
        (["ls", "--jsno"], "--jsno"),
        (["ls", "{}/nowhere"], "nowhere"),
        (["verify", "{}"], "holds no snapshots"),
        (["diff", "{}"], "two paths"),
        (["diff", "a", "b", "--atol=-1"], "tolerance"),
        (["report", "{}"], "report.json"),
        (["report", "{}/" + NAME], "give its directory"),
    ],
)
def test_a_wrong_call_exits_with_2(apio, tmp_path, words, cause):
    assert cause in apio(*(word.format(tmp_path) for word in words), status=2)
