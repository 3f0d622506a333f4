"""The simple statements of a solver. Each knows which arrays it changes, by construction."""

from dataclasses import replace
from itertools import pairwise

from kernels import CELLS
from model import Function, Statement

RECIPES = []


def recipe(feature, weight):
    """Only a solver with this feature uses the recipe. One that does not fit gives None."""

    def register(make):
        RECIPES.append((feature, weight, make))
        return make

    return register


class Draw:
    """The operands of one statement: two arrays `a` and `b`, a number `w`, and a scalar `r`."""

    def __init__(self, maker, scope):
        self.maker, self.scope, self.rng = maker, scope, maker.rng
        chain = self.rng.choice(maker.chains)
        source = self.rng.choice(maker.chains) if self.rng.random() < maker.coupling else chain
        self.to = self.rng.choice(chain.slots)
        self.of = self.rng.choice([slot for slot in source.slots if slot is not self.to])
        self.a, self.b = scope.pointer(self.to), scope.pointer(self.of)
        self.r = scope.spell(chain.scalar)
        self.w = self.rng.choice(
            [f"0.{self.rng.randrange(11, 99)}", scope.spell(source.scalar), *scope.numbers[-2:]]
        )

    def updating(self, *lines):
        return Statement(list(lines), {self.to})

    def updating_either(self, *lines):
        return Statement(list(lines), {self.to, self.of})


@recipe("base", 8)
def shared_kernel(d):
    return d.updating(f"{d.rng.choice(['blend', 'walk', 'relax'])}({d.a}, {d.b}, {d.w});")


@recipe("base", 4)
def own_kernel(d):
    name = d.maker.fresh("kernel")
    body = [f"{CELLS} to[i] = 0.{d.rng.randrange(1, 6)} * to[i] + 0.3 * from[i + 1] + 0.1 * w;"]
    signature = f"void {name}(double* to, const double* from, double w)"
    d.maker.functions[name] = Function(signature, body)
    return d.updating(f"{name}({d.a}, {d.b}, {d.w});")


@recipe("base", 4)
def loop_over_cells(d):
    a, b = d.scope.name(d.to), d.scope.name(d.of)
    return d.updating(f"{CELLS} {a}[i] = 0.5 * {a}[i] + 0.25 * {b}[i - 1] + 0.25 * {d.w};")


@recipe("base", 2)
def one_cell(d):
    target = d.rng.choice([f"{d.a}[3]", f"*({d.a} + N)", f"*cell({d.a}, 2)"])
    return d.updating(f"{target} += 0.1 * {d.w};")


@recipe("base", 1)
def copy(d):
    return d.updating(f"memcpy({d.a} + 1, {d.b} + 2, N * sizeof(double));")


@recipe("base", 4)
def reduce(d):
    return Statement([f"{d.r} = 0.5 * {d.r} + 0.5 * mean({d.b});"])


@recipe("scalars", 2)
def hidden_counter(d):
    return Statement([f"{d.r} = 0.5 * {d.w} + 0.5 * tally();"])


@recipe("scalars", 3)
def temporary(d):
    name = d.maker.fresh("t")
    after = replace(d.scope, numbers=(*d.scope.numbers, name))
    return Statement([f"const double {name} = mean({d.b});"], after=after)


@recipe("output", 3)
def output(d):
    return Statement([f'printf("{d.maker.fresh("line")} %a %a\\n", {d.w}, mean({d.b}));'])


@recipe("aliases", 4)
def alias(d):
    if d.to.moves:
        return None
    name = d.maker.fresh("alias")
    after = replace(d.scope, aliases={**d.scope.aliases, d.to: name})
    kind = "auto&" if d.to.vector else "double*"
    return Statement([f"{kind} {name} = {d.scope.name(d.to)};"], after=after)


@recipe("aliases", 2)
def inner_pointer(d):
    name = d.maker.fresh("inner")
    return d.updating(f"double* {name} = &{d.a}[2];", f"{name}[1] = 0.5 * {name}[-1] + 0.1;")


@recipe("aliases", 1)
def reused_pointer(d):
    name = d.maker.fresh("cursor")
    update = f"{name}[4] = 0.5 * {name}[5] + 0.2;"
    return d.updating_either(f"double* {name} = {d.a};", update, f"{name} = {d.b};", update)


@recipe("aliases", 2)
def either_array(d):
    condition = d.maker.condition(d.scope)
    target = d.rng.choice([f"pick({d.a}, {d.b}, {condition})", f"{condition} ? {d.a} : {d.b}"])
    return d.updating_either(f"blend({target}, {d.b}, {d.w});")


@recipe("aliases", 1)
def view(d):
    name = d.maker.fresh("view")
    return d.updating(f"View {name} = {{{d.a} + 1}};", f"through({name}, {d.w});")


@recipe("aliases", 1)
def const_cast(d):
    return d.updating(f"despite_const({d.a}, {d.w});")


@recipe("indirect", 2)
def function_pointer(d):
    if d.rng.random() < 0.5:
        return d.updating(f"apply({d.rng.choice(['blend', 'walk'])}, {d.a}, {d.b});")
    name = d.maker.fresh("chosen")
    choice = f"Kernel {name} = {d.maker.condition(d.scope)} ? blend : walk;"
    return d.updating(choice, f"{name}({d.a}, {d.b}, {d.w});")


@recipe("indirect", 1)
def recursion(d):
    return d.updating_either(f"descend({d.a}, {d.b}, step % 3);")


@recipe("ghosts", 5)
def ghosts(d):
    way = d.rng.randrange(4)
    pragma = f"#pragma apio ghosts({d.scope.name(d.to)})"
    if way == 0:
        return Statement([pragma, f"{d.a}[0] = {d.w};"])
    if way == 1:
        return Statement([pragma, f"wrap_unmarked({d.a});"])
    return Statement([f"wrap({d.a});"]) if way == 2 else d.updating(f"wrap_unmarked({d.a});")


@recipe("ghosts", 2)
def stages(d):
    """One routine changes an array's ghosts in one call, and its cells in another."""
    return d.updating_either(f"stage({d.a}, {d.a}, {d.b});", f"stage({d.a}, {d.b}, {d.a});")


@recipe("mpi", 2)
def blocking_messages(d):
    way, total = d.rng.randrange(3), "MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD"
    if way == 0:
        return Statement([f"MPI_Allreduce({d.b} + 1, &{d.r}, 1, {total});"])
    if way == 1:
        return d.updating(f"MPI_Allreduce({d.b} + 2, {d.a} + 1, 3, {total});")
    return Statement([f"exchange({d.a});"])


@recipe("mpi", 1)
def late_message(d):
    """The array changes in the send, which does not name it."""
    name = d.maker.fresh("request")
    return d.updating(
        f"MPI_Request {name};",
        f"MPI_Irecv({d.a} + 1, 3, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &{name});",
        f"{d.r} = 0.5 * {d.r} + 0.5 * mean({d.b});",
        f"MPI_Send({d.b} + 3, 3, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);",
        f"MPI_Wait(&{name}, MPI_STATUS_IGNORE);",
    )


@recipe("openmp", 3)
def threads(d):
    if d.rng.random() < 0.5:
        return d.updating(f"spread({d.a}, {d.b}, {d.w});")
    loop = f"{CELLS} {d.a}[i] = 0.5 * {d.b}[i + 1] + 0.5 * {d.w};"
    return d.updating("#pragma omp parallel for", loop)


@recipe("swaps", 9)
def swap(d):
    """Fills the spare array of a ring, or not, then turns the ring, perhaps only in some steps."""
    ring = d.to.ring
    if len(ring) == 1:
        return None
    names = [d.scope.name(slot) for slot in ring]
    pairs = list(pairwise(names))
    if d.maker.cxx:
        forms = ["std::swap({}, {});", *["{}.swap({});"] * d.to.vector]
        turn = [d.rng.choice(forms).format(*pair) for pair in pairs]
    elif d.rng.random() < 0.5:
        turn = [f"swap_arrays(&{a}, &{b});" for a, b in pairs]
    else:
        was = d.maker.fresh("was")
        shifts = [f"{a} = {b};" for a, b in pairs]
        turn = [f"double* {was} = {names[0]};", *shifts, f"{names[-1]} = {was};"]
    if d.rng.random() < 0.25:
        turn = [f"if ({d.maker.condition(d.scope)}) {{", *turn, "}"]
    if d.rng.random() < 0.2:
        return Statement(turn, moves=set(ring))
    update = f"walk({d.scope.pointer(ring[1])}, {d.scope.pointer(ring[0])}, {d.w});"
    return Statement([update, *turn], {ring[1]}, set(ring))


@recipe("frees", 3)
def reallocate(d):
    if not d.to.moves:
        return None
    name, new = d.scope.name(d.to), d.maker.fresh("fresh")
    if d.to.vector:
        lines = [f"{name} = std::vector<double>({name});"]
    else:
        lines = [f"double* {new} = (double*)malloc(BYTES);", f"memcpy({new}, {name}, BYTES);"]
        lines += [f"free({name});", f"{name} = {new};"]
    return Statement(lines, {d.to}, {d.to})


@recipe("cxx", 14)
def cxx_update(d):
    a, b, name = d.scope.name(d.to), d.scope.name(d.of), d.maker.fresh("helper")
    forms = [
        [f"each_cell([&](int i) {{ {a}[i] = 0.6 * {b}[i - 1] + 0.4 * {d.w}; }});"],
        [f"at({a}, 2) = 0.5 * at({b}, 3) + 0.1;"],
        [f"const Cursor {name}({d.a});", f"{name}(1) = 0.5 * Cursor({d.b})(2) + 0.2;"],
        [f"auto {name} = [to = {d.a}](double w) {{ to[5] += 0.1 * w; }};", f"{name}({d.w});"],
        [f"double& {name} = {a}[4];", f"{name} = 0.5 * {name} + 0.3 * {d.w};"],
        [f"std::copy({d.b} + 2, {d.b} + 5, {d.a} + 1);"],
    ]
    if d.to.vector:
        forms.append([f"for (double& value : {a}) value = 0.8 * value + 0.1 * {d.w};"])
    if d.to.vector and d.to.home == "member":
        forms.append([f"{d.scope.state}{d.to.name}_at(3) += 0.1 * {d.w};"])
    return d.updating(*d.rng.choice(forms))


def leaf(maker, scope):
    usable = [entry for entry in RECIPES if entry[0] in maker.features]
    while True:
        ((_, _, make),) = maker.rng.choices(usable, [weight for _, weight, _ in usable])
        if statement := make(Draw(maker, scope)):
            return statement
