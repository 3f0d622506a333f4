"""Draws a solver's arrays and its control flow."""

import itertools
import random

import hidden  # noqa: F401  It registers its recipes.
from leaves import leaf
from model import Block, Chain, Function, Scope, Site, Slot, Statement

# Each solver has only some features, with these odds, so that no one of them masks the others.
FEATURES = {
    "aliases": 0.5,
    "branches": 0.5,
    "calls": 0.6,
    "correctors": 0.4,
    "frees": 0.15,
    "ghosts": 0.5,
    "indirect": 0.2,
    "jumps": 0.4,
    "late writes": 0.35,
    "library state": 0.25,
    "mpi": 0.25,
    "openmp": 0.15,
    "output": 0.4,
    "overruns": 0.25,
    "packed": 0.2,
    "retries": 0.2,
    "scalars": 0.5,
    "slab": 0.08,
    "step routine": 0.35,
    "swaps": 0.4,
    "two files": 0.3,
    "unseen": 0.3,
}
CXX_EVERY = 25  # Odd, so that C++ meets both schedules.
MOST_LOCALS = 4  # Every routine takes them all as parameters.
DEEPEST = 3


class Maker:
    """Above a `scale` of 1, a solver is in C and has every feature, so that sizes compare."""

    def __init__(self, seed, scale):
        self.rng = random.Random(seed)
        self.cxx = scale == 1 and seed % CXX_EVERY == CXX_EVERY - 1
        self.features = {"base", *["cxx"] * self.cxx}
        self.features |= {
            f for f, odds in FEATURES.items() if self.rng.random() < odds or scale > 1
        }
        self.coupling = self.rng.choice([0, 0.1, 0.3])
        self.functions = {}
        self.slots = []
        self.numbers = itertools.count()
        chains = self.rng.randint(2, 3) if scale == 1 else 3 * scale
        self.chains = [self.chain(index) for index in range(chains)]

    def fresh(self, stem):
        return f"{stem}{next(self.numbers)}"

    def sometimes(self, feature, odds):
        return feature in self.features and self.rng.random() < odds

    def at_home(self, home):
        return [slot for slot in self.slots if slot.home == home]

    def slot(self, moves, vector):
        homes = ["global", "member", "member"]
        homes += ["local"] * 2 * (len(self.at_home("local")) < MOST_LOCALS)
        if not vector:
            homes += ["pool"]
        if not vector and not moves:
            homes += ["static", *["slab"] * 4 * ("slab" in self.features)]
            homes += ["packed"] * 12 * ("packed" in self.features)
        home, name = self.rng.choice(homes), f"u{len(self.slots)}"
        spellings = {"member": f"state.{name}", "pool": f"pool[{len(self.at_home('pool'))}]"}
        spellings["packed"] = f"packed.{name}"
        slot = Slot(name, home, spellings.get(home, name), vector, self.rng.random() < 0.6, moves)
        slot.ring = [slot]
        self.slots.append(slot)
        return slot

    def chain(self, index):
        count, vector = self.rng.randint(2, 3), self.sometimes("cxx", 0.7)
        turning = self.rng.randint(2, count) if self.sometimes("swaps", 0.6) else 0
        ring = [self.slot(True, vector) for _ in range(turning)]
        for slot in ring:
            slot.ring = ring
        rest = [self.slot(self.sometimes("frees", 0.4), vector) for _ in range(count - turning)]
        (ring + rest)[0].registered = True
        return Chain(ring + rest, self.rng.choice([f"r{index}", f"state.r{index}"]))

    def condition(self, scope):
        if self.rng.random() < 0.3:
            return f"(long)({scope.spell(self.rng.choice(self.chains).scalar)} * 4096) % 2 == 0"
        period = self.rng.randint(2, 4)
        return f"step % {period} == {self.rng.randrange(period)}"

    def block(self, scope, length, make=None):
        statements, sites = [], [Site(scope)]
        for _ in range(length):
            statements.append((make or self.statement)(scope))
            scope = statements[-1].after or scope
            sites.append(Site(scope))
        return Block(statements, sites)

    def statement(self, scope):
        if scope.jumps and self.sometimes("jumps", 0.05 + 0.06 * scope.depth):
            return Statement([f"if ({self.condition(scope)}) {self.rng.choice(scope.jumps)}"])
        if scope.depth < DEEPEST:
            compounds = {"calls": self.call, "branches": self.branch, "correctors": self.corrector}
            for feature, make in compounds.items():
                if self.sometimes(feature, 0.14 / (1 + scope.depth / 2)):
                    return make(scope)
        return leaf(self, scope)

    def branch(self, scope):
        first, second = (self.block(scope.inside(), self.rng.randint(1, 2)) for _ in range(2))
        way = self.rng.randrange(5)
        if way == 0:
            ending = self.rng.choice(["} break;", "}"])
            lines = ["switch (step % 3) {", "case 0: {", *first.lines(), ending]
            return Statement.around([*lines, "case 1: {", *second.lines(), "}", "}"], first, second)
        lines = [f"if ({self.condition(scope)}) {{", *first.lines()]
        if way < 3:
            return Statement.around([*lines, "}"], first)
        return Statement.around([*lines, "} else {", *second.lines(), "}"], first, second)

    def corrector(self, scope):
        leaving = [jump for jump in scope.jumps if "return" in jump]
        inner = scope.inside(jumps=("break;", "continue;", *leaving))
        body = self.block(inner, self.rng.randint(1, 3))
        k, turns = self.fresh("k"), self.rng.choice(["2", "3", "step % 3"])
        opening, closing = self.rng.choice(
            [
                ([f"for (int {k} = 0; {k} < {turns}; ++{k}) {{"], "}"),
                ([f"int {k} = 0;", f"while ({k}++ < {turns}) {{"], "}"),
                ([f"int {k} = 0;", "do {"], f"}} while (++{k} < {turns});"),
            ]
        )
        return Statement.around([*opening, *body.lines(), closing], body)

    def call(self, scope, length=None):
        """Defines a routine. It gets main's local arrays, and one more under a second name."""
        passed = self.at_home("local")
        if (extra := self.rng.choice(self.slots)) not in passed:
            passed.append(extra)
        parameters = ["State* s", "int step"]
        arguments = ["&state" if scope.state == "state." else "s", "step"]
        aliases = {}
        for slot in passed:
            name = f"{slot.name}_in"
            by_address = slot.moves and not slot.vector
            kind = "std::vector<double>&" if slot.vector else "double*" + "*" * by_address
            parameters.append(f"{kind} {name}")
            arguments.append("&" * by_address + scope.name(slot))
            aliases[slot] = f"(*{name})" if by_address else name
        inner = Scope("s->", aliases, (), ("return;",), scope.depth + (length is None))
        body = self.block(inner, length or self.rng.randint(1, 4))
        name = self.fresh("routine")
        self.functions[name] = Function(f"void {name}({', '.join(parameters)})", body.lines())
        return Statement.around([f"{name}({', '.join(arguments)});"], body)

    def step(self, scope):
        length = 3 * len(self.chains) + self.rng.randint(0, 3)
        if "step routine" in self.features:
            return self.block(scope, 1, lambda scope: self.call(scope, length))
        return self.block(scope, length)

    def between_steps(self):
        """Braces keep these statements' names from the step."""

        def braced(scope):
            body = self.block(scope.inside(), 1)
            return Statement.around(["{", *body.lines(), "}"], body)

        return self.block(
            Scope(), self.rng.randint(1, 2) * self.sometimes("late writes", 0.6), braced
        )
