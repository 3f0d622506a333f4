"""One field in thousands of blocks, against one box of the same bytes and against ADIOS2."""

import statistics
from dataclasses import replace

import contenders
from figures import Estimate, Figure, ratio
from forms import Form
from launch import Entry, Launcher, Plan, Run, having
from tables import print_table

EVERY = 10
FORMS = ("box", "blocks", "tenth", "regrid")


def costs(run: Run, contender: str) -> list[float]:
    """Of a snapshot in each round, in ms."""
    return [
        1e3 * (block["stall_seconds"] + block["background_seconds"]) / block["snapshots"]
        for block in run.blocks(contender, EVERY)
    ]


def cheapest_adios2(launcher: Launcher, plan: Plan) -> str:
    settings = [f"blocks/{each}" for each in contenders.adios2_settings(plan.ranks)]
    trial = replace(plan, entries=tuple(Entry(each, EVERY) for each in settings), steps=EVERY)
    run = launcher.run(trial, part="amr", role="choosing adios2's settings")
    return min(settings, key=lambda each: statistics.mean(costs(run, each)))


def measure(launcher: Launcher, form: Form) -> None:
    for arrays in ("malloc", "ghosts"):
        plan = Plan(
            steps=2 * EVERY,
            ranks=form.ranks,
            measure="amr",
            arrays=arrays,
            fields=form.amr_blocks,
            step_ms=100 * form.amr_blocks / 4096,
        )
        names = {each: f"{each}/apio" for each in FORMS}
        if launcher.has_adios2():
            names["adios2"] = cheapest_adios2(launcher, plan)
        entries = tuple(Entry(each, EVERY, form.rounds) for each in names.values())
        plan = replace(plan, entries=entries, rounds=form.rounds)
        launcher.run(plan, part="amr", role="timing", forms=names)


def report(runs: list[Run]) -> list[Figure]:
    runs = having(runs, role="timing")
    rows = [["", *runs[0].tags["forms"]]]
    summary = []
    for run in runs:
        title = f"{run.plan.fields:,} blocks" + " with ghosts" * (run.plan.arrays == "ghosts")
        cost = {name: costs(run, contender) for name, contender in run.tags["forms"].items()}
        rows.append([title, *(Estimate.of(each).text(".1f") for each in cost.values())])
        others = {"box": "one box's", "tenth": "that of a tenth as many", "adios2": "ADIOS2's"}
        summary += [
            Figure(f"{title}: cost over {words}", ratio(cost["blocks"], cost[name]).text(".2f"))
            for name, words in others.items()
            if name in cost
        ]
        added = [a - b for a, b in zip(cost["regrid"], cost["blocks"], strict=True)]
        summary.append(Figure(f"{title}: ms that a regrid adds", Estimate.of(added).text(".1f")))
    print_table("Cost of a snapshot, in ms: the solver's stall + background CPU time", rows)
    return summary
