"""Places directives as a careful user would, then misplaces one."""

from collections import defaultdict
from dataclasses import dataclass

from model import Site, Slot


@dataclass(frozen=True)
class Directive:
    kind: str
    slot: Slot
    site: Site


def before_each_write(block, ring):
    """With these, an LU is safe anywhere."""
    for statement, site in zip(block.statements, block.sites, strict=False):
        if not statement.blocks:
            yield from (Directive("FU", slot, site) for slot in ring if slot in statement.writes)
        for inner in statement.blocks:
            yield from before_each_write(inner, ring)


def place_in(block, ring, rng):
    """No write to the ring's arrays in the block is reached without an FU since the last LU."""
    touching = [
        index
        for index, statement in enumerate(block.statements)
        if not (statement.writes.isdisjoint(ring) and statement.moves.isdisjoint(ring))
    ]
    if not touching:
        return
    first, last = touching[0], touching[-1]
    if first == last and block.statements[first].blocks and rng.random() < 0.7:
        for inner in block.statements[first].blocks:
            yield from place_in(inner, ring, rng)
        return
    if rng.random() < 0.3:
        yield from before_each_write(block, ring)
    else:
        yield from (Directive("FU", slot, block.sites[first]) for slot in ring)
    yield from (Directive("LU", slot, block.sites[last + 1]) for slot in ring if slot.registered)


def correct(solver, rng):
    before, step, after, last = solver.blocks
    placed = []
    for slot in solver.slots:
        if slot is slot.ring[0] and slot.registered:
            placed += place_in(step, slot.ring, rng)
            for block in (before, after, last):
                placed += before_each_write(block, slot.ring)
    return placed


def mutants(solver, placed, rng, count):
    """Each lacks an FU, or has an FU later or an LU earlier. Only a run tells if it is unsafe."""
    sites = [site for block in solver.blocks for site in block.all_sites()]
    for chosen in rng.choices(placed, k=count) if placed else ():
        rest = [directive for directive in placed if directive != chosen]
        at = sites.index(chosen.site)
        away = sites[at + 1 :] if chosen.kind == "FU" else sites[:at][::-1]
        if chosen.kind == "FU" and (not away or rng.random() < 0.3):
            yield rest
        elif away:
            site = rng.choice(away[: rng.choice([2, 5, len(away)])])
            yield [*rest, Directive(chosen.kind, chosen.slot, site)]


def by_site(directives, spell):
    """An LU belongs to the statement above its site, so it goes before an FU."""
    lines = defaultdict(list)
    for directive in sorted(directives, key=lambda directive: directive.kind == "FU"):
        lines[directive.site].append(spell(directive))
    return lines


def as_directives(directives, bare=False):
    form = "#{} {}" if bare else "#pragma apio {}({})"
    return by_site(directives, lambda d: form.format(d.kind, d.site.scope.name(d.slot)))


def as_switched_calls(directives):
    """For the plain compiler. A run turns each on or off, so one build serves every placement."""

    def spell(d):
        call = "apio_iwait" if d.kind == "FU" else "apio_iwrite"
        switch = f'getenv("SWITCHES")[{directives.index(d)}]'
        return f"if ({switch} == '1') {call}({d.site.scope.pointer(d.slot)});"

    return by_site(directives, spell)
