"""report.json, and the table that report=on prints."""

import json
import re
from pathlib import Path
from typing import Any

RANKS = 3


def test_report_json_is_written_without_being_asked_for(solve):
    run = solve("every=2", ranks=RANKS)
    assert "returned" not in run.output
    assert "spilled" not in run.output.lower()
    report = json.loads((run.directory / "report.json").read_text())
    fields = {field["name"]: field for field in report["fields"]}
    wanted = {"stream": "results", "ranks": RANKS, "mode": "pipeline", "snapshots": 4, "lost": 0}
    assert {key: report[key] for key in wanted} == wanted
    assert {"direct", "writer_cpu_seconds"} <= set(report)
    assert list(fields) == ["p", "U", "owner", "serial", "flags"]
    assert fields["p"]["bytes"] == 24 * 8
    assert fields["U"]["bytes"] == 24 * 3 * 4
    assert (fields["p"]["queued_at_lu"], fields["p"]["taken_at_end"]) == (4, 0)
    assert (fields["owner"]["queued_at_lu"], fields["owner"]["taken_at_end"]) == (0, 4)
    for field in fields.values():
        assert {"window_seconds", "waited_seconds", "spilled_bytes"} <= set(field)


def test_every_call_is_counted_once_under_its_kind(
    build: Path, mpirun: Any, tmp_path: Path
) -> None:
    solver = build / "tests/bin/remeshing_solver"
    mpirun(2, solver, tmp_path / "out", "every=3,precision=f32,direct=off", tmp_path / "other")
    report = json.loads((tmp_path / "out/report.json").read_text())
    calls = report["calls"]
    counts = {kind: figures["count"] for kind, figures in calls.items() if figures["count"]}
    assert counts == {"open": 1, "layouts": 4, "meshes": 6, "steps": 12, "close": 1}
    assert {kind for kind, figures in calls.items() if figures["seconds"]} == set(counts)
    assert (calls["layouts"]["changes"], calls["meshes"]["changes"]) == (2, 6)
    assert sum(figures["seconds"] for figures in calls.values()) <= report["open_seconds"]
    wanted = {"language": "c", "cadence": "every", "direct_option": "off", "steps": 6}
    assert {key: report[key] for key in wanted} == wanted
    assert not (report["has_fu"] or report["has_lu"] or report["fields"][0]["doubles"])

    other = json.loads((tmp_path / "other/report.json").read_text())
    assert other["calls"]["restore"]["count"] == 1
    assert report["other_streams_seconds"] >= sum(k["seconds"] for k in other["calls"].values())
    assert other["other_streams_seconds"] == 0


def test_marks_are_timed_only_while_a_stream_is_busy(solve: Any) -> None:
    def report_of(options: str) -> Any:
        return json.loads((solve(options).directory / "report.json").read_text())

    idle = report_of("every=0")
    assert idle["has_fu"] and idle["has_lu"]
    assert idle["calls"]["marks"] == {"seconds": 0, "count": 0}
    assert report_of("every=1")["calls"]["marks"]["count"] == 7 * 4


def test_report_on_prints_each_field_once(solve):
    output = solve("report=on").output
    for word in ("window", "waited", "spilled"):
        assert word in output.lower()
    for name in ("p", "U", "owner", "serial", "flags"):
        assert len(re.findall(rf"\b{name}\b", output)) == 1, output
