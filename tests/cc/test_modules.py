"""The cache of modules: each source is lowered once, and no module or plan is ever stale."""

import json
import os
import shutil
import subprocess
import time

import pytest
from snippets import by_name, solver

OTHERS = 6
STEP = "update(a, b);\n" + "".join(f"other{n}(c);\n" for n in range(OTHERS))
PROTOTYPES = "void update(double*, double*);\n" + "".join(
    f"void other{n}(double*);\n" for n in range(OTHERS)
)
LOOP = "for (int i = 1; i < 511; ++i) {};\n"
MAKEFILE = """
solver: $(patsubst %.c,%.o,$(wildcard *.c))
\t@$(WRAP) mpicc $^ -o $@
%.o: %.c
\t@echo compiled $< >&2
\t@$(WRAP) mpicc -Iearly -Ilate -MMD -MP -c $< -o $@
-include $(wildcard *.d)
"""


class Make:
    def __init__(self, project):
        self.project = project
        sources = {
            "solver.c": solver(f"-- file\n{PROTOTYPES}-- step\n{STEP}").text,
            "update.c": "void update(double* u, double* p) {\n"
            + LOOP.format("u[i] += 1")
            + LOOP.format("p[i] += 1")
            + "}\n",
        }
        for n in range(OTHERS):
            sources[f"other{n}.c"] = (
                f"#include <work.h>\nvoid other{n}(double* x) {{\n" + LOOP.format("WORK") + "}\n"
            )
        command = ["mpicc", "-Iearly", "-Ilate", "-c"]
        database = [
            {"directory": ".", "file": name, "arguments": [*command, name]} for name in sources
        ]
        project.write(
            sources
            | {"late/work.h": "#define WORK x[i] += 1\n", "early/none.h": "", "Makefile": MAKEFILE}
        )
        project.write({"compile_commands.json": json.dumps(database)})

    def __call__(self, *flags):
        """Gives the sources that were compiled, and the report's fields."""
        wrap = f"WRAP={self.project.tool} --apio-auto --apio-compdb=. --apio-report=json"
        result = self.project.run("make", "-s", wrap, *flags)
        compiled = {line.removeprefix("compiled ") for line in result.stderr.splitlines()}
        return compiled, by_name(json.loads(result.stdout)) if result.stdout else {}

    def modules(self):
        return {
            path.name: path.stat().st_ino for path in self.project.root.glob(".apio-cache/*.module")
        }

    def edit(self, name, old, new):
        time.sleep(0.02)  # For Make.
        self.project.write({name: self.project.read(name).decode().replace(old, new)})


@pytest.fixture
def make(project):
    return Make(project)


def test_each_source_is_lowered_once(project, make):
    wrap = f"WRAP={project.tool} --apio-auto --apio-compdb=."
    project.run(
        "strace", "-f", "-o", "calls", "-e", "trace=rename,renameat,renameat2", "make", "-j4", wrap
    )
    assert project.read("calls").count(b'.module"') == OTHERS + 2


def test_an_edit_rebuilds_only_its_source_and_those_with_marks(make):
    assert make()[1]["a"]["window_after"] > 0.7
    assert make()[0] == set()
    before = make.modules()
    make.edit("other3.c", "511", "500")
    assert {"other3.c", "solver.c"} <= make()[0] <= {"other3.c", "solver.c", "update.c"}
    assert len(make.modules().items() - before.items()) == 1


def test_a_source_that_gains_marks_is_rebuilt(project, make):
    make.edit("update.c", LOOP.format("p[i] += 1"), "")
    make()
    assert b"apio_iwrite" not in project.read("other0.o")
    make.edit(
        "other0.c", "}\n", "for (int k = 0; k < 60; ++k) " + LOOP.format("total += x[i]") + "}\n"
    )
    make.edit("other0.c", "void other0", "double total;\nvoid other0")
    make()
    make.edit("solver.c", "other0(c)", "other0(b)")
    make(), make()
    assert b"apio_iwrite" in project.read("other0.o")
    assert make()[0] == set()


def test_a_change_within_one_tick_of_the_clock_is_seen(project, make):
    make.edit("solver.c", "other0(c)", "other0(a)")
    header = project.root / "late/work.h"
    windows = []
    for work in ("x[i] += 1", "x[i] == 1", "x[i] += 1"):
        header.write_text(f"#define WORK (void)({work})\n")
        os.utime(header, (1e9, 1e9))
        windows.append(make("-B", "solver.o")[1]["a"]["window_after"])
    assert windows[0] == windows[2] < windows[1]


def test_a_new_header_that_hides_another_is_seen(project, make):
    make.edit("solver.c", "other5(c)", "other5(a)")
    short = make()[1]["a"]["window_after"]
    project.write({"early/work.h": "#define WORK (void)x[i]\n"})
    assert make("-B", "solver.o")[1]["a"]["window_after"] > short + 0.5


def test_parallel_builds_give_the_same_objects(project, make):
    def objects():
        return {path.name: path.read_bytes() for path in project.root.glob("*.o")}

    make()
    serial = objects()
    for _ in range(3):
        shutil.rmtree(project.root / ".apio-cache")
        make("-B", "-j8")
        assert objects() == serial


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 9],
        lambda data: b"",
        lambda data: data[:99] + b"??" + data[101:],
    ],
)
def test_a_damaged_cache_is_made_again(project, make, damage):
    fields = make()[1]
    for path in [
        *project.root.glob(".apio-cache/*.module"),
        *project.root.glob(".apio-cache/*.plan"),
    ]:
        path.write_bytes(damage(path.read_bytes()))
    assert make("-B")[1] == fields


def test_the_cache_may_be_removed_or_impossible(project, make):
    fields = make()[1]
    shutil.rmtree(project.root / ".apio-cache")
    project.write({".apio-cache": "a file"})
    make()
    assert make("-B")[1] == fields


def test_a_main_in_a_dead_branch_is_no_other_program(make):
    make.edit(
        "update.c",
        "void update",
        "#ifdef SELF_TEST\nint\nmain(void) { return 0; }\n#endif\nvoid update",
    )
    assert make()[1]["a"]["window_after"] > 0.7


def test_a_signal_ends_a_command_that_waits_for_the_cache(project, make):
    make()
    lock = next(
        path for path in project.root.glob(".apio-cache/*.lock") if ".module" not in path.name
    )
    make.edit("other3.c", "511", "500")
    with subprocess.Popen(
        ["flock", lock, "sh", "-c", "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        flags = ["--apio-auto", "--apio-compdb=.", "--apio-report=json"]
        result = project.run(
            "timeout", "-k", "30", "2", project.tool, *flags, "mpicc", "-c", "other3.c", check=False
        )
    assert result.returncode == 124
