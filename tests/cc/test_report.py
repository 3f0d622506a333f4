"""--apio-report. snippets.py explains the cases."""

import json

import pytest
from snippets import by_name, report, solver

# Four statements of one cost.
QUARTERS = """
#FU a
advance(a);
#LU a
advance(c);
#FU b
advance(b);
advance(b);
#LU b
"""


def test_windows_are_shares_of_a_step(project):
    found = report(project, solver(QUARTERS, "step"))
    assert found["reordered"] is False
    assert [field["name"] for field in found["fields"]] == ["a", "b"]
    for field, share in zip(found["fields"], (0.75, 0.5), strict=True):
        assert field["verdict"] == "proved"
        assert field["window_before"] == pytest.approx(share, abs=0.05)
        assert field["window_after"] == field["window_before"]
    assert (project.root / "solver.o").exists()


def test_a_loop_multiplies_its_cost(project):
    case = solver("for (int k = 0; k < 9; ++k) advance(b);")
    assert by_name(report(project, case))["a"]["window_before"] == pytest.approx(0.9, abs=0.05)


def test_a_field_without_directives_is_copied_until_they_are_placed(project):
    case = solver("advance(b);")
    copied = by_name(report(project, case))["b"]
    assert (copied["verdict"], copied["window_before"], copied["window_after"]) == ("copied", 0, 0)
    assert copied["reason"]
    placed = by_name(report(project, case, "--apio-auto"))["b"]
    assert (placed["verdict"], placed["window_before"]) == ("proved", 0)
    assert placed["window_after"] == pytest.approx(0.5, abs=0.05)


def test_an_unproved_field_has_its_reason(project):
    field = by_name(report(project, solver("void library(double*);\nlibrary(a);")))["a"]
    assert field["verdict"] == "unproved"
    assert "library" in field["reason"]


def test_an_unsafe_field_is_reported_beside_its_error(project):
    project.write({"solver.c": solver("a[1] = 0;").text})
    result = project.cc("--apio-report=json", "mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 1
    field = by_name(json.loads(result.stdout))["a"]
    assert field["verdict"] == "unsafe" and field["reason"]


def test_the_text_shows_each_field_and_the_statement_that_keeps_its_window_short(project):
    case = solver(
        """
advance(a);
mix(b, a);
mix(b, c);
a[1] = b[1];
-- fields
FIELD("velocity", a);
FIELD("pressure", b);
""",
        "step",
    )
    project.write({"solver.c": case.text})
    text = project.cc("--apio-auto", "--apio-report", "mpicc", "-c", "solver.c").stdout
    line = case.text.splitlines().index("a[1] = b[1];") + 1
    for expected in ("velocity", "pressure", "mix(b, a)", "a[1] = b[1]", f"solver.c:{line}", "%"):
        assert expected in text


def test_a_source_without_the_time_loop_reports_nothing(project):
    project.write({"kernel.c": "void clear(double* x) { x[1] = 0; }\n"})
    assert project.cc("--apio-report=json", "mpicc", "-c", "kernel.c").stdout == ""


def test_an_unknown_format_is_a_wrong_call(project):
    project.write({"solver.c": solver("").text})
    result = project.cc("--apio-report=xml", "mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 2
    assert "json" in result.stderr
