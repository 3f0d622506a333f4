"""Puts a whole solver together: its declarations, its main function and its files."""

import re

from kernels import KERNELS, TEMPLATES
from maker import Maker
from model import Function, Scope, Solver

STEPS = 6
LAYOUT = "const int64_t cells = N, zero = 0, padded = N + 2, one = 1;"
INLINE = ("static", "packed")  # Homes whose arrays are not allocated.


def declaration(slot):
    if slot.home in INLINE:
        return f"double {slot.name}[N + 2];"
    return f"{'std::vector<double>' if slot.vector else 'double*'} {slot.name};"


def types(maker):
    headers = ["apio/apio.hpp" if maker.cxx else "apio/apio.h", "stdio.h", "stdlib.h", "string.h"]
    headers += ["stddef.h", *["fenv.h", "time.h"] * ("library state" in maker.features)]
    headers += ["omp.h"] * ("openmp" in maker.features)
    members = ["int unused;"]
    members += [
        f"double {c.scalar.removeprefix('state.')};" for c in maker.chains if "." in c.scalar
    ]
    for slot in maker.at_home("member"):
        members.append(declaration(slot))
        if slot.vector:
            members.append(f"double& {slot.name}_at(int i) {{ return {slot.name}[i]; }}")
    return [
        *(f"#include <{header}>" for header in headers),
        "enum { N = 8, BYTES = (N + 2) * sizeof(double) };",
        "typedef void (*Kernel)(double*, const double*, double);",
        "typedef struct { double* cells; } View;",
        "typedef struct { double x, y, z; } Knobs;",
        "typedef struct { double first, second, third; } Triple;",
        "typedef union { Knobs knobs; Triple triple; } KnobViews;",
        "typedef struct { double first[N + 2], second[N + 2]; } Pair;",
        "typedef struct {",
        "double unused;",
        *map(declaration, maker.at_home("packed")),
        "} Packed;",
        'extern "C" ' * maker.cxx + "void host_round(int upward);",
        "typedef struct State {",
        *members,
        "} State;",
        *(TEMPLATES if maker.cxx else []),
    ]


def global_variables(maker):
    lines = [declaration(s) for s in maker.slots if s.home in ("global", "static", "slab")]
    lines += [f"double {chain.scalar};" for chain in maker.chains if "." not in chain.scalar]
    extras = {"overruns": "Knobs knobs;", "packed": "Packed packed;"}
    extras["library state"] = "const struct tm* now;"
    lines += [line for feature, line in extras.items() if feature in maker.features]
    if pool := maker.at_home("pool"):
        lines.append(f"double* pool[{len(pool)}];")
    return lines


def allocation(maker):
    lines = ["State state;", *map(declaration, maker.at_home("local"))]
    if slab := maker.at_home("slab"):
        lines.append(f"double* slab = (double*)malloc({len(slab)} * BYTES);")
    for seed, slot in enumerate(maker.slots):
        if slot.vector:
            lines.append(f"{slot.in_main}.resize(N + 2);")
        elif slot.home == "slab":
            lines.append(f"{slot.in_main} = slab + {slab.index(slot)} * (N + 2);")
        elif slot.home not in INLINE and maker.rng.random() < 0.5:
            lines.append(f"{slot.in_main} = make_array({seed});")
            continue
        elif slot.home not in INLINE:
            lines.append(f"{slot.in_main} = (double*)malloc(BYTES);")
        lines.append(f"fill({Scope().pointer(slot)}, {seed});")
    return lines + [f"{c.scalar} = 0.{maker.rng.randrange(11, 99)};" for c in maker.chains]


def registration(maker):
    options = f'"every={maker.rng.choice([1, 1, 1, 2])}"'
    fields = [slot for slot in maker.slots if slot.registered]
    value = maker.chains[0].scalar
    if maker.cxx:
        return [
            f'apio::Stream out(MPI_COMM_WORLD, "results", {options});',
            "const apio::Layout box = out.box_layout({N}, {0}, {N}, {N + 2}, {1});",
            *(f'out.add_field("{slot.name}", {slot.in_main}, box);' for slot in fields),
            f'out.add_value("r", {value});',
            "apio::Loop loop(out);",
        ]
    lines = ["apio_stream* out;", "apio_layout* box;", LAYOUT]
    lines.append(f'if (apio_open(MPI_COMM_WORLD, "results", {options}, &out)) return 1;')
    lines.append("apio_box_layout(out, 1, &cells, &zero, &cells, &padded, &one, &box);")
    for slot in fields:
        call, array = ("moving_field", "NULL, &") if slot.moves else ("field", "")
        lines.append(
            f'apio_add_{call}(out, "{slot.name}", {array}{slot.in_main}, APIO_F64, 1, box);'
        )
    return [*lines, f'apio_add_value(out, "r", &{value}, APIO_F64, 1);']


def time_loop(maker):
    """Gives the text from the loop to the stream's close, and its blocks."""
    begin, end, close = (
        ("loop.begin_step(step, step);", "loop.end_step();", "out.close();")
        if maker.cxx
        else ("apio_begin_step(out, step, step);", "apio_end_step(out);", "apio_close(out);")
    )
    late = f"{{ if (step >= {STEPS - 1}) "
    jumps = ("continue;", late + "break; }", late + f"{{ {close} return MPI_Finalize(); }} }}")
    before, step = maker.between_steps(), maker.step(Scope(jumps=jumps))
    after, last = maker.between_steps(), maker.between_steps()
    lines = [begin, *step.lines()]
    if "retries" in maker.features:
        retry = f"if (attempt == 0 && {maker.condition(Scope())}) continue;"
        attempts = "for (int attempt = 0; attempt < 2; ++attempt) {"
        lines = [attempts, *lines, retry, end, "break;", "}"]
    else:
        lines.append(end)
    loop = ["int step;", f"for (step = 1; step <= {STEPS}; ++step) {{"]
    loop += [*before.lines(), *lines, *after.lines(), "}", *last.lines(), close]
    return loop, [before, step, after, last]


def ending(maker):
    lines = [f'printf("{s.name} %a\\n", mean({Scope().pointer(s)}));' for s in maker.slots]
    lines += [f'printf("%a\\n", {chain.scalar});' for chain in maker.chains]
    owners = [s for s in maker.slots if not s.vector and s.home not in (*INLINE, "slab")]
    lines += [f"free({slot.in_main});" for slot in owners]
    return lines + ["free(slab);"] * bool(maker.at_home("slab")) + ["return MPI_Finalize();"]


def called_from(main, functions):
    """The functions that main reaches, in their given order."""
    reached, bodies = set(), [main]
    while bodies:
        text = " ".join(line for line in bodies.pop() if isinstance(line, str))
        new = (set(re.findall(r"\w+", text)) & functions.keys()) - reached
        reached |= new
        bodies += [functions[name].body for name in new]
    return [function for name, function in functions.items() if name in reached]


def definitions(functions, linkage=""):
    for function in functions:
        yield ""
        yield from [function.pragma] * bool(function.pragma)
        yield from [f"{linkage}{function.signature} {{", *function.body, "}"]


def generate(seed, scale=1, most_fields=None):
    maker = Maker(seed, scale)
    if most_fields is not None:
        for slot in [slot for slot in maker.slots if slot.registered][most_fields:]:
            slot.registered = False
    loop, blocks = time_loop(maker)
    body = ["MPI_Init(&argc, &argv);", *allocation(maker), *registration(maker), *loop]
    body += ending(maker)
    main = list(definitions([Function("int main(int argc, char** argv)", body)]))
    functions = called_from(body, KERNELS | maker.functions)
    variables, suffix = global_variables(maker), ".cpp" if maker.cxx else ".c"
    if "two files" in maker.features:
        near, far = [], []
        for function in functions:
            (near if maker.rng.random() < 0.25 else far).append(function)
        declared = [f"extern {line}" for line in variables] + [f"{f.signature};" for f in functions]
        include = '#include "solver.h"'
        files = {
            "solver.h": [*types(maker), *declared],
            f"solver{suffix}": [include, *variables, *definitions(near), *main],
            f"routines{suffix}": [include, *definitions(far)],
        }
    else:
        linkage = maker.rng.choice(["static ", ""])
        variables = [linkage + line for line in variables]
        text = [*types(maker), *variables, *definitions(functions, linkage), *main]
        files = {f"solver{suffix}": text}
    return Solver(maker.cxx, "openmp" in maker.features, maker.slots, files, blocks)
