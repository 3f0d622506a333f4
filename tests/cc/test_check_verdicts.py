"""What each verdict of the check does to the command: its output, messages and exit status."""

import pytest
from snippets import diagnostics, solver


def test_an_unsafe_source_gives_no_object(project):
    project.write({"solver.c": solver("a[1] = 0;").text})
    result = project.cc("mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 1
    assert "a[1] = 0;" in result.stderr
    assert not (project.root / "solver.o").exists()


def test_an_unproved_source_compiles_and_the_warning_names_the_call(project):
    project.write({"solver.c": solver("void library(double*);\nlibrary(a);").text})
    result = project.cc("mpicc", "-c", "solver.c")
    messages = diagnostics(result, "warning") + diagnostics(result, "note")
    assert any("library" in message for _, message in messages)
    assert (project.root / "solver.o").exists()


def test_strict_comes_from_the_environment_and_passes_what_is_proved(project):
    env = {"APIO_CC_FLAGS": "--apio-strict"}
    project.write({"proved.c": solver("advance(b);").text})
    project.write({"unproved.c": solver("void library(double*);\nlibrary(a);").text})
    assert project.cc("mpicc", "-c", "proved.c", env=env).stderr == ""
    assert project.cc("mpicc", "-c", "unproved.c", env=env, check=False).returncode == 1


def test_the_check_sees_the_macros_of_the_command_line(project):
    project.write({"solver.c": solver("#ifdef CLIP\na[1] = 0;\n#endif").text})
    assert project.cc("mpicc", "-c", "solver.c").stderr == ""
    assert project.cc("mpicc", "-DCLIP", "-c", "solver.c", check=False).returncode == 1


@pytest.mark.parametrize(
    ("cxx", "prefix", "array"), [(False, "apio_", "a"), (True, "apio::", "a.data()")]
)
def test_plain_calls_are_checked_in_a_source_with_no_directive(project, cxx, prefix, array):
    def build(window):
        step = f"{prefix}iwait(a);\nadvance({array});\n{prefix}iwrite(a);\n{window}"
        case = solver(step, "step", cxx)
        project.write({case.name: case.text})
        return case, project.cc(*case.compiler, "-c", case.name, check=False)

    _, right = build("b[1] = 0;")
    assert (right.returncode, right.stderr) == (0, "")
    case, wrong = build("a[1] = 0; // error")
    assert wrong.returncode == 1
    assert [place for place, _ in diagnostics(wrong, "error")] == list(case.marks("error"))


def warning_of(project, case):
    project.write({case.name: case.text})
    [(_, message)] = diagnostics(project.cc("--apio-emit", *case.compiler, case.name), "warning")
    return message


def test_an_lu_that_no_path_reaches_is_not_called_safe(project):
    assert "no path" in warning_of(project, solver("-- setup\nfor (;;) work();"))


def test_a_class_with_one_base_twice_is_not_called_safe(project):
    snippet = """
Both both(a.data(), b.data());
both.Left::cells[1] = 0;
-- file
struct Holder { double* cells; };
struct Left : Holder {};
struct Right : Holder {};
struct Both : Left, Right { Both(double* x, double* y) : Left{{x}}, Right{{y}} {} };
"""
    assert "'Both' has one base class twice" in warning_of(project, solver(snippet, cxx=True))
