"""report.json, and the table that report=on prints."""

import json
import re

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


def test_report_on_prints_each_field_once(solve):
    output = solve("report=on").output
    for word in ("window", "waited", "spilled"):
        assert word in output.lower()
    for name in ("p", "U", "owner", "serial", "flags"):
        assert len(re.findall(rf"\b{name}\b", output)) == 1, output
