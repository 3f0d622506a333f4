"""The paper's grid: the example's cases, at each write interval, on each kind of storage."""

import statistics
from dataclasses import dataclass, replace

import contenders
from figures import Cell, Figure, Spread, cell, cells, confidence
from forms import Form
from launch import Entry, Launcher, Plan, Run, having
from tables import print_cells

LATENCY_SECONDS = 100e-6
UNLIMITED = 1e15  # Bytes per second.
TRIAL_STEPS = 10
SCHEDULED = "paper, scheduled"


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


@dataclass(frozen=True)
class Grid:
    """The cells of one case at one size, on one number of ranks."""

    launcher: Launcher
    form: Form
    case: str
    ranks: int
    size: str
    lesser: bool = True  # Whether those contenders run too, at interval 1.
    disk: bool = True

    def measure(self) -> None:
        plan = Plan(
            steps=self.form.case_steps,
            ranks=self.ranks,
            program=f"bench-{self.case}",
            cells=",".join(map(str, self.form.cases[self.case])),
        )
        if self.disk:
            self.measure_on("disk", plan, self.best_hdf5(plan))
        if self.form.shares:
            plan = replace(plan, bytes_per_second=UNLIMITED, latency_seconds=LATENCY_SECONDS)
            peer = self.best_hdf5(plan)
            for share, link in bandwidths(self.launcher, plan, peer, self.form.shares).items():
                self.measure_on(
                    f"simulated {share:.0%}", replace(plan, bytes_per_second=link), peer
                )

    def best_hdf5(self, plan: Plan) -> str:
        trial = replace(plan, steps=TRIAL_STEPS if self.size == "grid" else 2)
        return contenders.best(self.launcher, trial, contenders.hdf5_settings(True), part="cases")

    def measure_on(self, storage: str, plan: Plan, peer: str) -> None:
        form = self.form
        tags = {"part": "cases", "case": self.case, "size": self.size, "storage": storage}
        names = {"off": "off", "hdf5": peer, "apio": "apio"}
        entries = [Entry("off", rounds=form.rounds)]
        entries += [Entry(c, n, form.rounds) for n in form.intervals for c in (peer, "apio")]
        if self.lesser:
            trial = replace(plan, steps=TRIAL_STEPS, rounds=form.lesser_rounds)
            lesser = contenders.NAMES | contenders.adios2_names(self.launcher, trial, **tags)
            entries += [Entry(lesser[n], 1, form.lesser_rounds) for n in lesser if n not in names]
            names |= lesser
        plan = replace(plan, entries=tuple(entries), rounds=form.rounds)
        self.launcher.run(plan, **tags, role="timing", names=names)
        if self.lesser and form.scheduled:
            names = {"off": "off", SCHEDULED: contenders.NAMES["paper"]}
            entries = [Entry("off"), Entry(names[SCHEDULED], rounds=form.lesser_rounds)]
            plan = replace(plan, entries=tuple(entries), program=f"{plan.program}-scheduled")
            self.launcher.run(plan, **tags, role="scheduled", names=names)


def measure(launcher: Launcher, form: Form) -> None:
    middle = (statistics.median_low(form.shares),) if form.shares else ()
    thin = replace(form, shares=middle, rounds=form.lesser_rounds)
    for case in form.cases:
        Grid(launcher, form, case, form.ranks, "grid").measure()
        if form.single_rank and form.ranks > 1:
            Grid(launcher, thin, case, 1, "grid", lesser=False).measure()
        if form.large:
            large = replace(thin.scaled(form.large), intervals=(1,), rounds=1)
            Grid(
                launcher, large, case, form.ranks, "large", lesser=False, disk=not middle
            ).measure()


def cells_of(runs: list[Run], grid: Run) -> list[Cell]:
    """With that of the scheduled build, which has a run of its own."""
    same = {key: grid.tags[key] for key in ("case", "size", "storage")}
    scheduled = having(runs, role="scheduled", **same)
    return cells(grid) + [cell(r, SCHEDULED) for r in scheduled if r.plan.ranks == grid.plan.ranks]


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
            cells_of(runs, run),
        )

    ranks = max(run.plan.ranks for run in grids)
    ours = [c for run in grids if run.plan.ranks == ranks for c in cells(run) if c.name == "apio"]
    ratios = [statistics.median(c.over_limit) for c in ours if c.over_limit]
    if not ratios:
        return []
    paired = [ratio for c in ours for ratio in c.over_limit_paired]
    return [
        Figure(
            "Cases, simulated storage: run time over the limit",
            f"{Spread.of(ratios).text('.3f')}; paired, over all, {confidence(paired, '.3f')}",
        )
    ]
