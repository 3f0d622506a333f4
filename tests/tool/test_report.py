"""apio report"""

import json
from pathlib import Path
from typing import Any

import pytest

BARE = {"queued_at_lu": 0, "taken_at_end": 3, "copy_seconds": 5}
SLOW_DISK = {"commit_wait_seconds": 5, "sync_seconds": 90}
NEWER_KEYS = (
    "calls other_streams_seconds language cadence direct_option steps requested has_fu has_lu"
)


def changed(copy: Path, field: Any = None, calls: Any = None, **changes: Any) -> Path:
    """The report of a marked run of 100 s with no stall, once `changes` are made."""
    report = json.loads((copy / "report.json").read_text())
    report.update(open_seconds=100, commit_wait_seconds=0, flush_seconds=0, sync_seconds=0)
    report.update({"direct": True, "has_fu": True, "has_lu": True, "requested": 0, **changes})
    calm = {"queued_at_lu": 3, "taken_at_end": 0, "waited_seconds": 0, "copy_seconds": 0}
    for entry in report["fields"]:
        entry.update(calm, guard_seconds=0, doubles=False)
    report["fields"][0].update(field or {})
    for kind in report["calls"]:
        report["calls"][kind] = {"seconds": 0, "count": 0, **(calls or {}).get(kind, {})}
    (copy / "changed.json").write_text(json.dumps(report))
    return copy / "changed.json"


def advice_for(apio: Any, copy: Path, field: Any = None, status: int = 0, **changes: Any) -> Any:
    found = apio.json("report", changed(copy, field, **changes), status=status)
    return {advice["topic"] for advice in found["advice"]}


def test_advice_follows_from_the_figures(apio, copy):
    assert advice_for(apio, copy) == set()
    assert advice_for(apio, copy, BARE) == {"no-directives"}
    assert advice_for(apio, copy, {"copy_seconds": 5}) == {"short-window"}
    assert "small-pool" in advice_for(apio, copy, {"waited_seconds": 5}, buffer_bytes=0)
    slow = {"commit_wait_seconds": 5, "sync_seconds": 90}
    assert advice_for(apio, copy, **slow) == {"slow-disk", "compression"}
    assert advice_for(apio, copy, **slow, raw_bytes=1e12) == {"slow-disk"}
    assert advice_for(apio, copy, **slow, rounded=True) == {"slow-disk"}
    assert advice_for(apio, copy, commit_wait_seconds=5) == {"slow-commit"}
    assert advice_for(apio, copy, {"guard_seconds": 5}) == {"guard"}
    assert advice_for(apio, copy, other_streams_seconds=5) == {"other-streams"}
    assert advice_for(apio, copy, direct=False, check=True) == {"direct-io", "check"}
    assert advice_for(apio, copy, lost=1, status=1) == {"lost"}
    assert advice_for(apio, copy, {**BARE, "wrong_marks": True}) == {"wrong-marks"}


def test_the_breakdown_of_a_real_run_adds_up(apio: Any, copy: Path) -> None:
    found = apio.json("report", copy)
    assert sum(p["seconds"] for p in found["breakdown"]) == pytest.approx(found["stalled_seconds"])
    assert 0 < found["stalled_share"] <= 1
    assert {"open", "layouts", "steps", "close"} <= {part["kind"] for part in found["breakdown"]}


def test_time_inside_is_never_nothing_to_change(apio: Any, copy: Path) -> None:
    assert "Nothing to change" in apio("report", changed(copy))
    kinds = json.loads((copy / "report.json").read_text())["calls"]
    for kind in kinds:
        calls = {kind: {"seconds": 92, "count": 9}}
        assert advice_for(apio, copy, calls=calls) == {"steps" if kind == "marks" else kind}
        text = apio("report", changed(copy, calls=calls, snapshots=0))
        assert "92.00 s inside AP-IO (92.0% of the run)" in text and "took 92.00 s" in text
    little = {kind: {"seconds": 0.4, "count": 1} for kind in kinds}
    assert advice_for(apio, copy, calls=little) == {"small-causes"}
    both = {"open": {"seconds": 2, "count": 1}, "close": {"seconds": 9, "count": 1}}
    found = apio.json("report", changed(copy, calls=both))
    assert [advice["topic"] for advice in found["advice"]] == ["close", "open"]


def mesh_changes(count: int) -> dict[str, Any]:
    return {"calls": {"meshes": {"seconds": 5, "count": count, "changes": count}}}


UNMARKED = {"field": BARE, "has_fu": False, "has_lu": False}
DOUBLES = {"field": {"doubles": True}, **SLOW_DISK}
WAITS = {"field": {"waited_seconds": 5}, "buffer_bytes": 0, "buffer_auto": False}
FLUSHES = {"calls": {"flush": {"seconds": 5, "count": 3}}}


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        (UNMARKED, "apio-cc", "its LU"),
        ({**UNMARKED, "language": "fortran"}, "call apio_iwait", "apio-cc"),
        ({**UNMARKED, "language": "c++"}, "call apio::iwait", "apio_"),
        ({"field": BARE}, "call apio_iwait", "#"),
        ({"field": BARE, "has_fu": False}, "the program has none", "#"),
        ({"field": {"copy_seconds": 5}}, "its LU earlier", "#"),
        ({"field": {"copy_seconds": 5}, "language": "fortran"}, "its apio_iwrite earlier", "LU"),
        ({"calls": {"close": {"seconds": 5, "count": 1}}, "flush_seconds": 5}, "Closing", "flush"),
        ({**FLUSHES, "language": "c++"}, "Stream::flush", "apio_flush"),
        ({"direct": False, "direct_option": "off"}, "Remove direct=off", "refus"),
        ({"direct": False}, "refused", "direct=off"),
        ({"direct": False, "file_system": "gpfs"}, "Nothing to change", "direct"),
        (DOUBLES, "precision=f32", "Request"),
        ({**DOUBLES, "calls": {"restore": {"count": 1}}}, "faster disk", "precision"),
        ({**SLOW_DISK, "cadence": "every_time"}, "raise every_time", "precision"),
        ({**SLOW_DISK, "requested": 3}, "Request fewer", "raise"),
        ({"commit_wait_seconds": 5, "ranks": 1}, "commits, though", "balance"),
        (WAITS, "Try buffer=", "job's memory"),
        ({**WAITS, "buffer_auto": True}, "job's memory limited", "buffer="),
        (mesh_changes(1), "paid once", "changes"),
        (mesh_changes(3), "only when it has changed", "paid once"),
        (mesh_changes(30), "only before a step that is written", "paid once"),
    ],
)
def test_advice_names_only_what_the_program_does(
    apio: Any, copy: Path, changes: dict[str, Any], said: str, unsaid: str
) -> None:
    text = apio("report", changed(copy, **changes))
    assert said in text
    assert unsaid not in text


def test_a_report_of_the_first_release_gives_a_lower_bound(apio: Any, copy: Path) -> None:
    def as_first_release(path: Path) -> Path:
        report = json.loads(path.read_text())
        for key in (*NEWER_KEYS.split(), "guard"):
            del report[key]
        for field in report["fields"]:
            del field["doubles"], field["wrong_marks"], field["guard_seconds"]
        path.write_text(json.dumps(report))
        return path

    assert "Nothing to change" not in apio("report", as_first_release(changed(copy)))
    path = as_first_release(changed(copy, BARE, flush_seconds=2))
    assert "at least 7.00 s" in apio("report", path)
    found = apio.json("report", path)
    assert not found["all_calls_timed"]
    assert [advice["topic"] for advice in found["advice"]] == ["no-directives", "close"]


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
