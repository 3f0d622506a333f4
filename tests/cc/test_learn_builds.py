"""Which builds a measured run's report applies to."""

import json
import os
import shutil

import pytest
from learning import COSTS, HEADER, LIBRARY, Learning, main

UPDATE = "void update(double* x) {\nlibrary_read(x);\nadvance(x);\nlibrary_read(x);\n}\n"
FILES = {
    "solver.c": main("update(a);", file="void update(double*);"),
    "physics.c": f'#include "solver.h"\n#include "case.h"\n{UPDATE}',
    "case.h": '#define TITLE "plate"\n#define ROWS 10\n',
}


@pytest.fixture
def measured(project, build, mpirun):
    learning = Learning(project, build, mpirun, FILES)
    learning.measure()
    return learning


def is_lent(learning):
    return learning.run(4, "check=on")[1]["fields"][0]["window_seconds"] > 0.019


@pytest.mark.parametrize("name", ["solver.c", "physics.c", "solver.h", "case.h"])
def test_a_changed_file_is_refused_by_name(project, measured, name):
    measured.make("--apio-auto", COSTS)
    project.write({f"src/{name}": "#define OTHER\n" + project.read(f"src/{name}").decode()})
    result = measured.make("--apio-auto", COSTS, anew=False, check=False)
    assert result.returncode != 0
    assert f"/{name}' has changed since the measured run" in result.stderr


def test_constants_and_flags_may_differ(project, measured):
    project.write({"src/case.h": '/* Larger */\r\n#define TITLE "slab"\r\n#define ROWS 1000\r\n'})
    measured.flags += " -O2 -DNDEBUG"
    measured.make("--apio-auto", COSTS)
    assert is_lent(measured)


def test_a_new_macro_counts_for_the_other_sources(project, build, mpirun):
    physics = """#include "solver.h"
double sum(double* x, int step) {
  double all = 0;
#ifdef FORCING
  x[9] += step > 6;
#endif
  for (int k = 0; k < 9999; ++k) for (int i = 0; i < N; ++i) all += x[i];
  return all + step;
}
"""
    solver = main("advance(a);\nb[0] = sum(a, step);", file="double sum(double*, int);")
    learning = Learning(project, build, mpirun, {"solver.c": solver, "physics.c": physics})
    learning.measure()
    learning.flags += " -D FORCING"
    learning.make()
    plain, _ = learning.run(9)
    learning.make("--apio-auto", COSTS)
    assert learning.run(9, "check=on")[0] == plain


def test_the_measured_builds_directory_may_be_gone(project, measured):
    report = json.loads(project.read("measured.json"))
    for source in report["learned"]["sources"]:
        source["directory"] = str(project.root / "gone")
    project.write({"measured.json": json.dumps(report)})
    built = measured.make("--apio-auto", COSTS, "--apio-report=json")
    assert json.loads(built.stdout)["fields"][0]["verdict"] == "learned"
    assert is_lent(measured)


ARMS = """template <int D> void f(double* a) {
  if constexpr (D == 1) { g(a); } else if constexpr (D == 2) { g(a); g(a); } else { g(a); }
  if constexpr (D == 1) g(a); else g(a + 1);
  if constexpr (D == 2) g(a); else a = {};
  g(a);
}
void all(double* a) { f<1>(a); f<2>(a); f<3>(a); }
"""
AWKWARD = {
    "if constexpr": ("g++ -xc++ -std=c++17", ARMS),
    "a switch with no braces": (
        "gcc -xc",
        "void f(double* a, int n) { switch (n) case 1: g(a); g(a); }",
    ),
    "a declaration": (
        "gcc -xc -std=c89 -pedantic",
        "void f(double* a) { int i; int n = g(a); for (i = 0; i < n; ++i) g(a); }",
    ),
    "a pragma that must come first": (
        "clang-19 -xc",
        "void f(double* a) {\n#pragma STDC FP_CONTRACT ON\n"
        "#pragma clang fp reassociate(on)\ng(a);\ng(a);\n}",
    ),
}


@pytest.mark.parametrize(("compiler", "code"), AWKWARD.values(), ids=AWKWARD)
def test_probes_leave_a_source_valid(project, compiler, code):
    project.write({"part.c": f"int g(double*);\n{code}\n"})
    project.cc("--apio-measure", *compiler.split(), "-Werror", "-c", "part.c")
    assert b"apio_probe" in project.read("part.o")


def test_the_tree_may_move(project, measured):
    measured.root = shutil.move(measured.root, project.root / "elsewhere")
    measured.make("--apio-auto", COSTS)
    assert is_lent(measured)


def test_another_programs_report_is_refused(project, measured):
    (measured.root / "solver.c").rename(measured.root / "other.c")
    result = project.cc(
        "--apio-auto", "--apio-costs=measured.json", "mpicc", "-c", "src/other.c", check=False
    )
    assert result.returncode == 1 and "is from another program" in result.stderr


def test_a_run_of_one_step_is_refused(measured):
    measured.measure(1)
    assert "has learned nothing" in measured.make("--apio-auto", COSTS, check=False).stderr


@pytest.mark.parametrize("key", ["sites", "fields", "sources", "files"])
def test_a_damaged_report_is_an_error(project, measured, key):
    report = json.loads(project.read("measured.json"))
    report["learned"][key] = 7
    project.write({"measured.json": json.dumps(report)})
    assert (
        "is not the report of an AP-IO stream"
        in measured.make("--apio-auto", COSTS, check=False).stderr
    )


def test_an_object_with_probes_links_without_libapio(project):
    project.write(
        {"tool.c": "int main(int n, char** v) {\nfor (; n > 1; --n) v[n] = 0;\nreturn 0;\n}"}
    )
    project.cc("--apio-measure", "gcc", "-std=c89", "-pedantic", "-Werror", "-c", "tool.c")
    assert b"apio_probe" in project.read("tool.o")
    project.run("gcc", "tool.o", "-o", "tool")
    project.run("./tool")


def test_a_build_that_preprocesses_first(project, build, mpirun):
    learning = Learning(project, build, mpirun, FILES)
    rule = "$(WRAP) mpicc $(FLAGS) -E $< > ../$< && $(WRAP) mpicc -c ../$< -o $@"
    makefile = project.read("src/Makefile").decode()
    project.write(
        {"src/Makefile": makefile.replace("$(WRAP) mpicc $(FLAGS) -MMD -c $< -o $@", rule)}
    )
    learning.measure()
    learning.make("--apio-auto", COSTS)
    assert is_lent(learning)


def test_apio_enable(project, prefix, mpirun):
    lists = """cmake_minimum_required(VERSION 3.22)
project(solver C CXX)
find_package(apio REQUIRED)
add_library(library library.c)
add_library(physics physics.c)
add_executable(solver solver.c)
target_link_libraries(solver physics library)
apio_enable(physics FLAGS ${FLAGS})
apio_enable(solver FLAGS ${FLAGS})
"""
    project.write(FILES | {"solver.h": HEADER, "library.c": LIBRARY, "CMakeLists.txt": lists})

    def build_and_run(folder, flags):
        cmake = os.environ["CMAKE"]
        project.run(cmake, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DFLAGS={flags}")
        project.run(cmake, "--build", folder, "-j2")
        mpirun(1, "./solver", 4, cwd=project.root / folder, env={"APIO_OPTIONS": "check=on"})
        return project.root / folder / "results/report.json"

    report = build_and_run("first", "--apio-measure")
    learned = build_and_run("second", f"--apio-auto;--apio-costs={report}")
    assert json.loads(learned.read_text())["fields"][0]["window_seconds"] > 0.019
