"""What right marks cost under the guard, against copying every field, and against no guard."""

from dataclasses import replace

import stencil
from figures import MIB, Figure, confidence
from forms import Form
from launch import Entry, Launcher, Record, Run, having
from tables import print_table

NAMES = {"off": "off", "apio": "apio", "copy": "apio:mode=copy", "no guard": "apio:check=off"}


def measure(launcher: Launcher, form: Form) -> None:
    """The disk can follow the step. At a shorter one, every contender only waits for the disk."""
    pace = stencil.disk_pace(launcher, stencil.plan_for(form, "aligned"), part="guard")
    rounds = form.stencil_rounds
    entries = tuple(Entry(contender, rounds=rounds) for contender in NAMES.values())
    for shape in form.shapes:
        plan = stencil.plan_for(form, shape)
        step_ms = plan.step_ms * max(1, pace * stencil.HEADROOM)
        plan = replace(plan, entries=entries, rounds=rounds, step_ms=step_ms)
        launcher.run(plan, part="guard", role="timing", shape=shape, names=NAMES)


def costs(run: Run, name: str) -> dict[str, list[float]]:
    """Each has an entry for each round. Times are per snapshot."""
    blocks: list[Record] = run.blocks(NAMES[name])
    return {
        "stall": [1e3 * block["stall_seconds"] / run.plan.steps for block in blocks],
        "background": [1e3 * block["background_seconds"] / run.plan.steps for block in blocks],
        "memory": [block["peak_growth_bytes"] / MIB for block in blocks],
    }


def report(runs: list[Run]) -> list[Figure]:
    rows = [["Arrays", "Contender", "Stall, ms", "Background CPU, ms", "Extra MiB"]]
    summary = []
    for run in having(runs, role="timing"):
        shape = run.tags["shape"]
        for name in list(NAMES)[1:]:
            rows.append([shape, name, *(confidence(v, ".1f") for v in costs(run, name).values())])
        ours, copy = costs(run, "apio"), costs(run, "copy")
        for cost in ("stall", "memory"):
            ratios = [a / max(b, 1e-3) for a, b in zip(ours[cost], copy[cost], strict=True)]
            name = f"Guard, {shape}: {cost} over that of mode=copy"
            summary.append(Figure(name, confidence(ratios, ".2f")))
    print_table("The stencil's snapshot, with right marks", rows)
    return summary
