"""The paper's grid: the example's cases, at each write interval, on each kind of storage."""

import statistics
from dataclasses import replace

import contenders
from figures import Figure, Spread, cell, cells, confidence
from forms import Form
from launch import Entry, Launcher, Plan, Record, Run, having
from tables import print_cells

LATENCY_SECONDS = 100e-6
UNLIMITED = 1e15  # Bytes per second.
TRIAL_STEPS = 10
PAPER = "apio:buffer=0"


def bandwidth_for(share: float, step: float, fixed: float, snapshot_bytes: float) -> float:
    """At which a blocking write in every step takes `share` of the run. `fixed` is its time with no
    limit on bandwidth. Where that leaves too little, bandwidth still gets a quarter of the time."""
    write = step * share / (1 - share)
    return snapshot_bytes / max(write - fixed, write / 4)


def bandwidths(
    launcher: Launcher, plan: Plan, peer: str, shares: tuple[float, ...]
) -> dict[float, float]:
    """From the first third of a run."""
    steps = max(1, plan.steps // 3)
    trial = replace(plan, entries=(Entry(peer),), steps=steps)
    block = launcher.run(trial, part="cases", role="setting the bandwidth").only("block")
    step = block["compute_seconds"] / steps
    fixed = block["seconds"] / steps - step
    return {share: bandwidth_for(share, step, fixed, block["snapshot_bytes"]) for share in shares}


def measure_on(launcher: Launcher, form: Form, plan: Plan, hdf5: str, tags: Record) -> None:
    names = {"off": "off", "hdf5": hdf5, "apio": "apio"}
    trial = replace(plan, steps=TRIAL_STEPS, rounds=2)
    if tuned := contenders.adios2_names(launcher, trial, 1, **tags).get("adios2 best"):
        names["adios2 best"] = tuned
    entries = [Entry("off", rounds=form.rounds)]
    entries += [Entry(c, n, form.rounds) for n in form.intervals for c in list(names.values())[1:]]
    entries.append(Entry(PAPER))
    plan = replace(plan, entries=tuple(entries), rounds=form.rounds)
    launcher.run(plan, **tags, role="timing", names=names | {"paper": PAPER})


def measure(launcher: Launcher, form: Form) -> None:
    def best_hdf5(plan: Plan) -> str:
        trial = replace(plan, steps=TRIAL_STEPS)
        return contenders.best(launcher, trial, contenders.hdf5_settings(True), part="cases")

    for case, shape in form.cases.items():
        tags = {"part": "cases", "case": case}
        plan = Plan(
            steps=form.case_steps,
            ranks=form.ranks,
            program=f"bench-{case}",
            cells=",".join(map(str, shape)),
        )
        measure_on(launcher, form, plan, best_hdf5(plan), tags | {"storage": "disk"})
        if not form.shares:
            continue
        plan = replace(plan, bytes_per_second=UNLIMITED, latency_seconds=LATENCY_SECONDS)
        hdf5 = best_hdf5(plan)
        for share, link in bandwidths(launcher, plan, hdf5, form.shares).items():
            storage = {"storage": f"simulated {share:.0%}"}
            measure_on(launcher, form, replace(plan, bytes_per_second=link), hdf5, tags | storage)


def report(runs: list[Run]) -> list[Figure]:
    grids = having(runs, role="timing")
    for run in grids:
        blocking = statistics.median(x / (1 + x) for x in cell(run, "hdf5").overhead_in_run)
        link = (
            f" at {run.plan.bytes_per_second / 1e6:.0f} MB/s" if run.plan.bytes_per_second else ""
        )
        print_cells(
            f"{run.tags['case']}, {run.plan.cells} cells, ranks: {run.plan.ranks}, "
            f"{run.tags['storage']}{link}. Blocking output takes {blocking:.0%} of the run.",
            cells(run),
        )

    ours = [c for run in grids for c in cells(run) if c.name == "apio"]
    ratios = [statistics.median(c.over_limit) for c in ours if c.over_limit]
    if not ratios:
        return []
    paired = [ratio for c in ours for ratio in c.over_limit_paired]
    summary = [
        Figure(
            "Cases, simulated storage: run time over the limit",
            f"{Spread.of(ratios).text('.3f')}; paired, over all, {confidence(paired, '.3f')}",
        )
    ]
    ahead = [
        statistics.median(c.over_limit)
        < statistics.median(cell(run, "adios2 best", c.every).over_limit)
        for run in grids
        for c in cells(run)
        if c.name == "apio" and c.over_limit and "adios2 best" in run.tags["names"]
    ]
    if ahead:
        name = "Cases, simulated storage: cells with less time added than ADIOS2's best, in-run"
        summary.append(Figure(name, f"{sum(ahead)} of {len(ahead)}"))
    return summary
