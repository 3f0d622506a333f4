"""Solvers of several sources. snippets.py explains the marks."""

import json

import pytest
from snippets import Builder, assert_same, by_name, judge, places, solver

HEADER = "void update(double* u, double* p);\n"
CALL = '-- file\n#include "update.h"\n-- window\nupdate(a, b); // note'
WHOLE_STEP = '-- file\n#include "update.h"\n-- step\nupdate(a, b);'
COMPDB = "--apio-compdb=build"


def sources(main, update, **others):
    files = {"solver.c": solver(main).text, "update.h": HEADER, "update.c": update}
    return files | {name.replace("_", "."): text for name, text in others.items()}


def update(body, head=""):
    return f"{head}\nvoid update(double* u, double* p) {{\n{body}\n}}\n"


def write(project, files, *flags):
    """Writes the files and their database, whose paths are relative to another directory."""
    entries = [
        {
            "directory": str(project.root / "build"),
            "file": f"../{name}",
            "arguments": ["mpicc" if name.endswith(".c") else "mpicxx", *flags, "-c", f"../{name}"],
        }
        for name in files
        if not name.endswith(".h")
    ]
    project.write(files | {"build/compile_commands.json": json.dumps(entries)})


def check(project, files, *arguments):
    arguments = arguments or (COMPDB, "--apio-emit", "mpicc", "solver.c")
    judge(files, lambda *flags: project.cc(*flags, *arguments, check=False))


CASES = {
    "callee-that-reads": sources(CALL, update("p[1] = u[1];")),
    "callee-that-writes": sources(CALL, update("u[1] = p[1]; // error: a")),
    "chain-through-three-sources": sources(
        CALL,
        update("clip(p);\nclip(u); // note", "void clip(double* x);"),
        clip_c="void clip(double* x) { x[1] = 0; } // error: a\n",
    ),
    "callee-in-no-source": sources(CALL, update("library(u); // cause", "void library(double*);")),
    "global-of-another-source": sources(
        "-- file\nextern double* state;\nvoid force(void);\n"
        "-- setup\nstate = a;\n-- window\nforce();",
        "double* state;\nvoid force(void) { state[1] = 0; } // error: a\n",
    ),
    "statics-of-one-name": sources(
        CALL, update("advance(u);", "static void advance(double* x) { (void)x[1]; }")
    ),
    "ghosts-in-another-source": sources(CALL, update("u[0] = u[1];", "#pragma apio ghosts(u)")),
    "directives-in-another-source": sources(
        WHOLE_STEP, update("#FU u\nu[1] += 1;\n#LU u\np[1] = u[1];")
    ),
    "FU-in-another-source": sources(CALL, update("#FU u\nu[1] += 1;")),
    "C++-called-from-C": {
        "solver.c": solver(CALL).text,
        "update.h": HEADER,
        "update.cpp": 'extern "C" void update(double* u, double*) { u[1] = 0; } // error: a\n',
    },
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_case(project, files):
    write(project, files)
    check(project, files)


def test_without_the_database_a_callee_is_unknown(project):
    files = sources(CALL.replace("note", "cause"), update("p[1] = u[1];"))
    write(project, files)
    check(project, files, "--apio-emit", "mpicc", "solver.c")


@pytest.mark.parametrize("name", ["callee-that-reads", "callee-that-writes"])
def test_sources_on_one_command_line_are_seen(project, name):
    project.write(CASES[name])
    check(project, CASES[name], "mpicc", "-c", "solver.c", "update.c")


def test_a_window_that_leaves_its_source_is_followed_into_main(project):
    files = sources(
        WHOLE_STEP + "\na[1] = 0; // error: u", update("#FU u\nu[1] += 1;\n#LU u\np[1] = 0;")
    )
    write(project, files)
    check(project, files, COMPDB, "mpicc", "-c", "update.c")
    alone = project.cc("mpicc", "-c", "update.c")
    assert places(alone, "warning") == [("update.c", 5)]


def test_a_write_in_sight_is_an_error_without_main(project):
    files = {"update.c": update("#FU u\nu[1] += 1;\n#LU u\nu[2] = 0; // error: u")}
    project.write(files)
    check(project, files, "mpicc", "-c", "update.c")


def test_each_source_is_read_with_its_own_flags(project):
    files = sources(CALL, update("TARGET[1] = 0; // error: a", "#include <target.h>"))
    project.write({"my config/target.h": "#ifdef CLIP\n#define TARGET u\n#endif\n"})
    write(project, files)
    entry = {
        "directory": str(project.root / "build"),
        "file": str(project.root / "update.c"),
        "command": 'mpicc -DCLIP "-I../my config" -o update.o -c ../update.c',
    }
    project.write({"build/compile_commands.json": json.dumps([entry])})
    check(project, files)


def test_a_source_that_does_not_parse_is_not_taken_as_harmless(project):
    write(project, sources(CALL, update("CLIP(u) here", '#include "missing.h"')))
    result = project.cc(COMPDB, "--apio-strict", "mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 1


def test_another_program_in_the_database_does_not_hide_a_write(project):
    files = sources(
        CALL,
        update("u[1] = 0; // unsafe"),
        a_c=update("") + "int main(void) { return 0; }\n",
    )
    write(project, dict(sorted(files.items())))
    result = project.cc(COMPDB, "--apio-strict", "mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 1


def test_a_change_to_another_source_changes_the_verdict(project):
    for name in ("callee-that-reads", "callee-that-writes", "callee-that-reads"):
        write(project, CASES[name])
        check(project, CASES[name])


def test_the_depfile_lists_every_file_that_was_read(project):
    write(project, sources(CALL, update("p[1] = ONE;", '#include "one.h"'), one_h="#define ONE 1"))
    project.cc(COMPDB, "mpicc", "-MMD", "-MP", "-c", "solver.c")
    rule = project.read("solver.d").decode().replace("\\\n", " ").splitlines()[0]
    target, needed = rule.split(":", 1)
    found = {(project.root / name).resolve() for name in needed.split()}
    names = ("solver.c", "update.h", "update.c", "one.h")
    assert target == "solver.o"
    assert {(project.root / name).resolve() for name in names} <= found
    assert all(path.exists() for path in found)


CUT_SHORT = '[{"directory": "..", "file": "update.c", "command": "mpicc -c update.c"},'


@pytest.mark.parametrize("database", [None, "[{", "{}", '[{"file": "update.c"}]', CUT_SHORT])
def test_a_database_that_cannot_be_read_is_an_error(project, database):
    project.write(CASES["callee-that-reads"])
    if database:
        project.write({"build/compile_commands.json": database})
    result = project.cc(COMPDB, "mpicc", "-c", "solver.c", check=False)
    assert result.returncode != 0
    assert "compile_commands.json" in result.stderr


@pytest.mark.parametrize("flags", [["--apio-auto"], ["--apio-auto", "--apio-schedule"]])
def test_sources_that_compile_apart_agree_on_the_placement(project, build, mpirun, flags):
    loops = ("u[i] += 1", "p[i] += 2", "p[i] *= 3", "u[i] *= 0.5")
    body = "\n".join(f"for (int i = 1; i < 511; ++i) {loop};" for loop in loops)
    write(project, sources(WHOLE_STEP, update(body)), f"-I{build}/include")
    case = solver(WHOLE_STEP)
    builder = Builder(project, build, mpirun)
    plain = builder.plain(case, case.text, "-I.", "update.c")

    project.cc(COMPDB, *flags, "mpicc", "-c", "update.c")
    result, placed = builder.wrapped(
        case, case.text, [COMPDB, *flags, "--apio-report=json"], "update.o"
    )
    assert_same(placed, plain)
    assert all(field["queued_at_lu"] == 4 for field in placed.report["fields"])
    fields = by_name(json.loads(result.stdout))
    assert fields["b"]["window_after"] > 0.4
    assert (fields["a"]["window_after"] > 0.4) == ("--apio-schedule" in flags)


def test_a_placement_is_safe_when_only_one_source_gets_it(project, build, mpirun):
    files = sources(WHOLE_STEP, update("u[1] += 1;\np[1] += u[1];"))
    write(project, files, f"-I{build}/include")
    case = solver(WHOLE_STEP)
    builder = Builder(project, build, mpirun)
    project.run("mpicc", "-c", "update.c")
    plain = builder.plain(case, case.text, "-I.", "update.o")
    _, placed = builder.wrapped(case, case.text, [COMPDB, "--apio-auto"], "update.o")
    assert_same(placed, plain)
