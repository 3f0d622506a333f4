"""apio report"""

import json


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
