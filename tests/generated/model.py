"""What a generated solver is made of. Its text has sites, where directives may stand."""

from dataclasses import dataclass, field, replace


@dataclass(eq=False)
class Slot:
    """A variable that holds an array."""

    name: str
    home: str  # global, local, member, pool, static, slab, or packed: an array in a struct.
    in_main: str  # How main names it.
    vector: bool = False
    registered: bool = False
    moves: bool = False
    # The slots that trade arrays with this one, and itself.
    ring: list = field(default_factory=list, repr=False)


@dataclass
class Chain:
    """Updates of one chain seldom depend on another's, which leaves a scheduler some freedom."""

    slots: list
    scalar: str


@dataclass(frozen=True)
class Scope:
    """The names and the jumps that a statement can use."""

    state: str = "state."
    aliases: dict = field(default_factory=dict)
    numbers: tuple = ()
    jumps: tuple = ()
    depth: int = 0

    def name(self, slot):
        return self.aliases.get(slot) or self.spell(slot.in_main)

    def pointer(self, slot):
        return self.name(slot) + (".data()" if slot.vector else "")

    def spell(self, in_main):
        return in_main.replace("state.", self.state)

    def inside(self, **changes):
        return replace(self, depth=self.depth + 1, **changes)


@dataclass(eq=False)
class Site:
    scope: Scope


@dataclass
class Statement:
    """One or more C statements with no site between them."""

    lines: list  # Text and sites.
    writes: set = field(default_factory=set)  # It may change or free these slots' arrays.
    moves: set = field(default_factory=set)  # It may give these slots other arrays.
    blocks: list = field(default_factory=list)  # Its bodies, or its callee's.
    after: Scope | None = None  # If it declares a name.

    @staticmethod
    def around(lines, *blocks):
        inner = [statement for block in blocks for statement in block.statements]
        writes = set().union(*(statement.writes for statement in inner))
        moves = set().union(*(statement.moves for statement in inner))
        return Statement(lines, writes, moves, list(blocks))


@dataclass
class Block:
    """Site i comes before statement i, and one more ends the block."""

    statements: list
    sites: list

    def lines(self):
        lines = [self.sites[0]]
        for statement, site in zip(self.statements, self.sites[1:], strict=True):
            lines += [*statement.lines, site]
        return lines

    def all_sites(self):
        """In the order of execution, through callees."""
        yield self.sites[0]
        for statement, site in zip(self.statements, self.sites[1:], strict=True):
            for block in statement.blocks:
                yield from block.all_sites()
            yield site


@dataclass
class Function:
    signature: str
    body: list
    pragma: str = ""


@dataclass
class Solver:
    cxx: bool
    openmp: bool
    slots: list
    files: dict  # From a name to text and sites.
    blocks: list  # Main's: before the step, the step, after it, and after the loop.

    def sources(self):
        return [name for name in self.files if not name.endswith(".h")]

    def write(self, directory, lines_at=None):
        """`lines_at` gives the text for some sites."""
        directory.mkdir(parents=True, exist_ok=True)
        for name, lines in self.files.items():
            filled = []
            for line in lines:
                filled += (lines_at or {}).get(line, []) if isinstance(line, Site) else [line]
            (directory / name).write_text("".join(indented(filled)))


def indented(lines):
    depth = 0
    for line in lines:
        yield "  " * (depth - line.startswith("}")) + line + "\n"
        depth += line.count("{") - line.count("}")
