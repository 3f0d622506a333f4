"""What --apio-auto leaves alone, and the reasons that it gives."""

import pytest
from snippets import by_name, report, solver


def test_a_field_that_other_ranks_may_write_is_copied_with_the_reason(project):
    case = solver(
        """
advance(a), advance(b);
-- setup
MPI_Win win;
MPI_Win_create(a, N * 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
""",
        "step",
    )
    fields = by_name(report(project, case, "--apio-auto", "--apio-strict"))
    assert (fields["a"]["verdict"], fields["a"]["window_after"]) == ("copied", 0)
    assert "MPI_Win_create" in fields["a"]["reason"]
    assert fields["b"]["verdict"] == "proved"


def test_a_field_with_directives_keeps_them(project):
    case = solver("#FU a\nadvance(b);\nadvance(a);\nadvance(c);\n#LU a", "step")
    fields = by_name(report(project, case, "--apio-auto"))
    assert fields["a"]["window_after"] == pytest.approx(fields["a"]["window_before"], abs=0.01)
    assert fields["a"]["window_after"] < 0.1
    assert fields["b"]["window_after"] > 0.5


def test_a_misplaced_directive_is_still_an_error(project):
    project.write({"solver.c": solver("a[1] = 0;").text})
    assert project.cc("--apio-auto", "mpicc", "-c", "solver.c", check=False).returncode == 1


def test_nothing_is_placed_unless_asked(project):
    project.write({"solver.c": solver("advance(a);\nadvance(b);", "step").text})
    assert "apio_iw" not in project.cc("--apio-emit", "mpicc", "solver.c").stdout
    assert "apio_iw" in project.cc("--apio-emit", "--apio-auto", "mpicc", "solver.c").stdout


def test_a_source_with_no_field_gives_the_plain_object(project):
    project.write({"other.c": "int twice(int x) { return 2 * x; }\n"})
    project.run("gcc", "-c", "other.c", "-o", "plain.o")
    project.cc("--apio-auto", "--apio-schedule", "gcc", "-c", "other.c")
    assert project.read("other.o") == project.read("plain.o")


@pytest.mark.parametrize(
    ("snippet", "words"),
    [
        ('-- file\nvoid turn(double**);\n-- fields\nMOVING("a", a);\n-- step\nturn(&a);', "'turn'"),
        (
            """-- loop
#pragma omp parallel
for (int step = 1; step <= steps; ++step) {
#pragma omp single
{ apio_begin_step(out, step, step); advance(a); apio_end_step(out); }
}""",
            "OpenMP",
        ),
    ],
    ids=["unseen", "openmp"],
)
def test_the_reason_for_a_copy_names_its_cause(project, snippet, words):
    field = by_name(report(project, solver(snippet), "--apio-auto"))["a"]
    assert field["verdict"] == "copied" and words in field["reason"]


def test_a_volatile_array_is_not_named_without_its_qualifier(project):
    snippet = """
for (int i = 0; i < N; ++i) v[i] += 1;
-- file
static volatile double v[N];
-- fields
FIELD("v", (void*)v);
"""
    project.write({"solver.c": solver(snippet, "step").text})
    result = project.cc("--apio-auto", "mpicc", "-Werror", "-c", "solver.c", check=False)
    assert (result.returncode, result.stderr) == (0, "")
