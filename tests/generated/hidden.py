"""Statements whose dependences show in no name: overruns of members, and libraries' state.

Each also updates an array, so that a scheduler has a reason to move it.
"""

from itertools import pairwise

from leaves import recipe
from model import Statement

SELF = "MPI_COMM_SELF"

# Each changes knobs.z, and names only a member before it. `w` is a number, and `v` three of them.
KNOB_WRITES = [
    "memcpy(&knobs.x, {v}, 3 * sizeof(double));",
    "memmove(&knobs.y, {v}, (step % 2 + 1) * sizeof(double));",
    "memset(&knobs.x, 0, sizeof knobs);",
    f"MPI_Allreduce({{v}}, &knobs.x, 3, MPI_DOUBLE, MPI_SUM, {SELF});",
    f"MPI_Sendrecv({{v}}, 2, MPI_DOUBLE, 0, 2, &knobs.y, 2, MPI_DOUBLE, 0, 2, {SELF}, "
    "MPI_STATUS_IGNORE);",
    "((Triple*)&knobs)->third = {w};",
    "((Triple*)&knobs.x)->third = {w};",
    "(&knobs.x)[step % 3] = {w};",
    "damp(&knobs.x, 3, {w});",
    "((Knobs*)((char*)&knobs.y - offsetof(Knobs, y)))->z = {w};",
    "((KnobViews*)&knobs)->triple.third = {w};",
]


def around(d, line):
    """The braces make one segment of the line and an update."""
    return d.updating("{", f"blend({d.a}, {d.b}, {d.w});", line, "}")


@recipe("overruns", 9)
def write_knob(d):
    line = d.rng.choice([*KNOB_WRITES, "knobs.z = {w};", "knobs.z = {w};"])
    return around(d, line.format(w=f"mean({d.b})", v=f"{d.b} + 1"))


@recipe("overruns", 9)
def read_knob(d):
    forms = [
        f"{d.a}[3] = 0.5 * {d.a}[3] + 0.4 * knobs.z;",
        f"{d.a}[3] = 0.5 * {d.a}[3] + 0.4 * knobs.z;",
        f"memcpy({d.a} + 1, &knobs.x, 3 * sizeof(double));",
        f"{d.a}[3] = 0.5 * {d.a}[3] + 0.4 * ((const Triple*)&knobs)->third;",
    ]
    return around(d, d.rng.choice(forms))


@recipe("packed", 8)
def two_members(d):
    """Changes an array through a pointer to the one before it."""
    neighbours = list(pairwise(d.maker.at_home("packed")))
    if not neighbours:
        return None
    first, second = d.rng.choice(neighbours)
    a = d.scope.pointer(first)
    forms = [
        f"damp({a}, 2 * (N + 2), {d.w});",
        f"for (int i = 0; i < 2 * (N + 2); ++i) ((double*)&{first.in_main})[i] *= 0.9;",
        f"memmove({a} + 1, {a}, 2 * BYTES - sizeof(double));",
        f"memset({a} + N, 0, BYTES);",
        f"MPI_Allreduce({d.b}, {a} + N + 1, 4, MPI_DOUBLE, MPI_SUM, {SELF});"
        if d.of not in (first, second)
        else f"memset(&{first.in_main}, 0, BYTES + 3 * sizeof(double));",
        f"((Pair*){a})->second[3] = {d.w};",
    ]
    return Statement([d.rng.choice(forms)], {first, second})


@recipe("library state", 10)
def set_state(d):
    forms = [
        "srand(step);",
        "srand48(step);",
        'setenv("KNOB", step % 2 ? "0.25" : "0.75", 1);',
        "fesetround(step % 2 ? FE_UPWARD : FE_TONEAREST);",
        "{ const time_t when = step; now = gmtime(&when); }",
        "{ const time_t when = 7 * step; gmtime(&when); }",
        *["host_round(step % 2);"] * ("unseen" in d.maker.features),
        *["omp_set_num_threads(1 + step % 3);"] * 4 * ("openmp" in d.maker.features),
    ]
    return around(d, d.rng.choice(forms))


@recipe("library state", 10)
def use_state(d):
    forms = [
        "(rand() % 64) / 64.0",
        "drand48()",
        'atof(getenv("KNOB"))',
        "(now ? now->tm_sec / 60.0 : 0)",
        *["team() / 3.0"] * 3 * ("openmp" in d.maker.features),
    ]
    return around(d, f"{d.a}[3] = 0.5 * {d.a}[3] + 0.4 * {d.rng.choice(forms)};")
