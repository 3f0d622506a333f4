"""The windows that a measured run learns. Each step has 20 ms or more of pauses."""

import json

import pytest
from learning import FIELD_A, Learning, main

FIELD_B = 'apio_add_field(out, "b", b, APIO_F64, 1, cells);'
PHYSICS = '#include "solver.h"\n'

# Each has a window of all its pauses, which no proof finds.
OPEN = {
    "ghost writes": {
        "solver.c": main(
            "a[edge] = a[1];\npause_for(10);\nadvance(a);\npause_for(10);\na[N - 1 - edge] = step;"
        )
    },
    "ghosts that keep their value": {
        "solver.c": main("if (rank == 0) a[edge] = 0;\npause_for(20);\nadvance(a);")
    },
    "a library": {
        "solver.c": main("library_halo(a);\nlibrary_read(a);\nlibrary_update(a);\nlibrary_read(a);")
    },
    "inside a callee of another source, through a pointer": {
        "solver.c": main("method(a);", file="extern void (*method)(double*);"),
        "physics.c": PHYSICS
        + "static void all(double* x) {\nlibrary_read(x);\nadvance(x);\nlibrary_read(x);\n}\n"
        + "void (*method)(double*) = all;\n",
    },
    "a virtual method in a header": {
        "model.hpp": "struct Model {\nvirtual ~Model() = default;\nvirtual void step(double* x) {\n"
        "library_read(x);\nadvance(x);\nlibrary_read(x);\n}\n};\n",
        "solver.cpp": main(
            "model->step(a);", file='#include "model.hpp"\nstatic Model one, *model = &one;'
        ),
    },
    "a swap before the update": {
        "solver.c": main(
            "double* old = a;\na = c, c = old;\nlibrary_read(c);\n"
            "memcpy(a, c, N * sizeof *a);\nadvance(a);\nlibrary_read(a);",
            fields='apio_add_moving_field(out, "a", NULL, &a, APIO_F64, 1, cells);',
        )
    },
    "steps that take turns": {
        "solver.c": main(
            "library_read(a);\nif (step % 2) advance(a); else library_update(a);\nlibrary_read(a);"
        )
    },
    "an update between the steps": {
        "solver.c": main("library_read(a);\nlibrary_read(a);", between="advance(a);")
    },
    "a name that is made at run time": {
        "solver.c": main(
            "library_read(a);\nadvance(a);\nlibrary_read(a);",
            fields="char name[2] = {(char)(97 + edge), 0};\n" + FIELD_A.replace('"a"', "name"),
        )
    },
    "blocks": {
        "solver.c": main(
            "library_read(a);\nadvance(a), advance(b);\nlibrary_read(a);",
            file="static void* block(void* all, int64_t i) { return ((double**)all)[i]; }",
            fields="const int64_t length = 2 * count;\n"
            "const apio_block two[] = {{0, {0}, {N - 2}}, {0, {N - 2}, {N - 2}}};\n"
            "double* all[] = {a, b};\n"
            "apio_block_layout(out, 1, &length, 2, &ghost, 2, two, &cells);\n"
            'apio_add_block_field(out, "a", block, all, APIO_F64, 1, cells);',
        )
    },
}


@pytest.mark.parametrize("files", OPEN.values(), ids=OPEN)
def test_the_window_has_all_the_pauses(project, build, mpirun, files):
    outcome = Learning(project, build, mpirun, files).learn()
    assert outcome.predicted["a"]["verdict"] == "learned"
    assert outcome.predicted["a"]["window_after"] > 0.7
    assert outcome.ran["a"]["queued_at_lu"] >= 7
    assert outcome.ran["a"]["window_seconds"] > 0.019


def test_each_field_of_a_loop_gets_its_own_pass(project, build, mpirun):
    step = (
        "for (int k = 0; k < 2 + edge; ++k) {\nlibrary_read(a);\n"
        "advance(k ? b : a);\nlibrary_read(a);\n}"
    )
    files = {"solver.c": main(step, fields=FIELD_A + FIELD_B)}
    outcome = Learning(project, build, mpirun, files, ranks=2).learn()
    assert all(field["window_seconds"] > 0.039 for field in outcome.ran.values())


def test_an_lu_follows_a_count_that_grows(project, build, mpirun):
    step = "for (int k = 0; k < (step < 6 ? 2 : 3); ++k) {\nadvance(a);\nlibrary_read(a);\n}"
    outcome = Learning(project, build, mpirun, {"solver.c": main(step)}).learn()
    assert outcome.ran["a"]["taken_at_end"] == 0
    assert outcome.ran["a"]["window_seconds"] > 0.007


def test_threads_pass_the_sites_too(project, build, mpirun):
    step = (
        "library_read(a);\n#pragma omp parallel for\n"
        "for (int i = 1; i < N - 1; ++i) cell(a + i);\nlibrary_read(a);"
    )
    cell = "static void cell(double* x) {\npause_for(0);\n*x += 1;\npause_for(0);\n}"
    outcome = Learning(
        project, build, mpirun, {"solver.c": main(step, file=cell)}, "-fopenmp"
    ).learn()
    assert outcome.ran["a"]["window_seconds"] > 0.019


# The measured run has 4 steps. Each of these first changes the field in step 6.
LATE = {
    "a branch": "if (step == 6) { advance(a); }",
    "a branch with no braces": "if (step == 6) a[3] = 0;",
    "a case": "switch (step) { case 1: pause_for(0); break; "
    "case 6: memset(a, 0, 64); break; default: ; }",
    "a library in a branch": "if (step == 6) library_update(a);",
    "a condition for each cell": "for (int i = 1; i < N - 1; ++i) "
    "if (step == 6 && a[i] > 9) a[i] = 9;",
    "a source term that is 0": "for (int k = 0; k < 99; ++k) for (int i = 1; "
    "i < N - 1; ++i) a[i] += step == 6;",
    "a loop over a list that was empty": "for (int k = 0; k < (step == 6); "
    "++k) { library_update(a); }",
    "the same with no braces": "for (int k = 0; k < (step == 6); ++k) library_update(a);",
    "a condition in another source": "limit(a, step);",
}
LIMIT = (
    "void limit(double* x, int step) {\n"
    "for (int i = 1; i < N - 1; ++i) if (step == 6) x[i] = 0;\n}\n"
)


@pytest.mark.parametrize("late", LATE.values(), ids=LATE)
def test_a_write_that_the_run_never_saw_gets_its_fu(project, build, mpirun, late):
    step = (
        f"a[edge] = step;\nusleep(10000);\n{late}\n"
        f"usleep(5000);\nadvance(a);\nusleep(5000);\n{late}"
    )
    files = {"solver.c": main(step, file="void limit(double*, int);"), "physics.c": PHYSICS + LIMIT}
    outcome = Learning(project, build, mpirun, files).learn()
    assert outcome.predicted["a"]["verdict"] == "learned"
    assert outcome.ran["a"]["taken_at_end"] == 0
    assert outcome.ran["a"]["window_seconds"] > 0.009


def test_an_array_that_is_freed_before_the_stream_closes(project, build, mpirun):
    files = {
        "solver.c": main(
            "library_update(a);\nlibrary_read(a);", after="memset(a, 0, N * 8);\nfree(a);"
        )
    }
    assert Learning(project, build, mpirun, files).learn().ran["a"]["taken_at_end"] == 0


@pytest.mark.parametrize("delay", ["0", "(step == 3) * 9999"], ids=["steady", "one late step"])
def test_a_window_that_can_be_proved_is(project, build, mpirun, delay):
    reads = "for (int k = 0; k < {}; ++k) for (int i = 0; i < N; ++i) c[i] += a[i];"
    files = {"solver.c": main(f"{reads.format(delay)}\nadvance(a);\n{reads.format(9999)}")}
    assert Learning(project, build, mpirun, files).learn().predicted["a"]["verdict"] == "proved"


def test_a_field_that_never_changed_is_copied(project, build, mpirun):
    files = {"solver.c": main("library_update(a);\nlibrary_read(b);", fields=FIELD_A + FIELD_B)}
    outcome = Learning(project, build, mpirun, files).learn()
    assert (
        "never saw it change" in outcome.predicted["b"]["reason"]
        or outcome.ran["b"]["window_seconds"] < 0.005
    )
    assert outcome.predicted["b"]["verdict"] != "learned"


def test_a_window_near_zero_is_called_that(project, build, mpirun):
    files = {"solver.c": main("library_update(a);\npause_for(100);\nlibrary_update(a);")}
    field = Learning(project, build, mpirun, files).learn(5).predicted["a"]
    assert "near zero" in field["reason"]


def test_named_segments_need_no_apio_cc(project, build, mpirun):
    step = "".join(
        f'apio_segment("{name}");\n{code}\n'
        for name, code in {
            "halo": "library_halo(a);",
            "flux": "library_read(a);",
            "update": "advance(a);",
            "limit": "library_update(a); advance(b);",
            "report": "library_read(a);",
        }.items()
    )
    learning = Learning(
        project, build, mpirun, {"solver.c": main(step, fields=FIELD_A + FIELD_B)}, ranks=2
    )
    learning.make()
    learning.run(4)
    tool = [build / "bin/apio", "report", learning.root / "results"]
    marks = json.loads(project.run(*tool, "--json").stdout)["marks"]
    assert [(each["field"], each["fu_between"], each["lu_between"]) for each in marks] == [
        ("a", ["flux", "update"], ["limit", "report"]),
        ("b", ["update", "limit"], ["limit", "report"]),
    ]
    assert (
        "a: FU between 'flux' and 'update', LU between 'limit' and 'report'"
        in project.run(*tool).stdout
    )
    assert "learned" not in learning.run(4, "learn=off")[1]


def test_segments_never_ask_for_an_array_in_the_middle_of_a_step(project, build, mpirun):
    files = {
        "solver.c": main(
            'held = NULL;\napio_segment("regrid");\nadvance(a);\nheld = &a;\napio_segment("rest");',
            file="static double** held;\n"
            "static void* locate(void* unused) { (void)unused; return *held; }",
            fields='held = &a;\napio_add_moving_field(out, "a", locate, NULL, APIO_F64, 1, cells);',
        )
    }
    learning = Learning(project, build, mpirun, files)
    learning.make()
    snapshots, report = learning.run(4)
    assert len(snapshots) == 4
    assert report["learned"]["fields"]["a"]["first_change"]["in"] == "regrid"
