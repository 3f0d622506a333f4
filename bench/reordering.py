"""What --apio-schedule gains: the mixing case in its natural order and reordered, on simulated
storage."""

import math
import statistics
from dataclasses import replace

from cases import LATENCY_SECONDS, PAPER
from figures import Estimate, Figure, cell, ratio
from forms import Form
from launch import Entry, Launcher, Plan, Run, having
from tables import print_table

PROGRAMS = {"natural": "bench-mixing", "reordered": "bench-mixing-reordered"}
OPTIONS = {"buffer=0": PAPER, "default": "apio"}
NAMES = {"off": "off"} | OPTIONS
HEADINGS = [
    "Write, in steps",
    "MB/s",
    "Options",
    "Measure",
    "Added, natural",
    "Added, reordered",
    "Added, ratio",
    "Run time, ratio",
]


def snapshot_bytes(form: Form) -> int:
    return 4 * 8 * math.prod(form.mixing_cells)


def step_seconds(launcher: Launcher, plan: Plan) -> float:
    """With no output, in the natural order."""
    trial = replace(plan, entries=(Entry("off", rounds=3),), rounds=3)
    blocks = launcher.run(trial, part="reordering", role="setting the bandwidth").all("block")
    return float(min(block["seconds"] for block in blocks) / plan.steps)


def measure(launcher: Launcher, form: Form) -> None:
    """The two builds cannot share a process, so a round is one job of each. They take turns to go
    first."""
    if not form.shares:
        return
    rounds = 2 * form.rounds
    plan = Plan(
        entries=tuple(Entry(each, rounds=rounds) for each in NAMES.values()),
        steps=form.mixing_steps,
        ranks=form.ranks,
        program=PROGRAMS["natural"],
        cells=",".join(map(str, form.mixing_cells)),
    )
    step = step_seconds(launcher, plan)
    for write_time in form.write_times:
        link = snapshot_bytes(form) / (write_time * step)
        plan = replace(plan, bytes_per_second=link, latency_seconds=LATENCY_SECONDS)
        tags = {"part": "reordering", "role": "timing", "write_time": write_time}
        pair = [
            launcher.run(replace(plan, program=program), **tags, order=order, names=NAMES)
            for order, program in PROGRAMS.items()
        ]
        for _ in range(1, rounds):
            pair.reverse()
            for run in pair:
                launcher.extend(run, 1)


def rows_for(natural: Run, reordered: Run, options: str) -> list[list[str]]:
    """Each build is held against its own run with no output, since the order also changes the time
    to compute."""
    write_time = f"{natural.tags['write_time']:g}"
    link = f"{natural.plan.bytes_per_second / 1e6:.0f}"
    old, new = cell(natural, options), cell(reordered, options)
    measures = {
        "in-run": (old.overhead_in_run, new.overhead_in_run),
        "paired": (old.overhead, new.overhead),
    }
    rows = []
    for measure_name, (before, after) in measures.items():
        added = [Estimate.of(shares).text(".0%") for shares in (before, after)]
        total = ratio(new.seconds, old.seconds).text(".2f") if measure_name == "paired" else ""
        gain = ratio(after, before).text(".2f")
        rows.append([write_time, link, options, measure_name, *added, gain, total])
    return rows


def report(runs: list[Run]) -> list[Figure]:
    builds = [having(runs, order=order) for order in PROGRAMS]
    if not builds[0]:
        return []
    pairs = list(zip(*builds, strict=True))
    rows = [row for options in OPTIONS for old, new in pairs for row in rows_for(old, new, options)]
    before, after = ([t for run in build for t in cell(run, "off").seconds] for build in builds)
    plan = builds[0][0].plan
    print_table(
        f"mixing, {plan.cells} cells, ranks: {plan.ranks}. With no output, a step takes "
        f"{1e3 * statistics.mean(before) / plan.steps:.1f} ms. Ratios are reordered over natural.",
        [HEADINGS, *rows],
    )
    summary = [
        Figure(f"Reordered over natural: time added, {options}, write {write_time}, in-run", gain)
        for write_time, _, options, measure_name, _, _, gain, _ in rows
        if measure_name == "in-run"
    ]
    title = "Reordered over natural: run time with no output"
    return [*summary, Figure(title, ratio(after, before).text(".2f"))]
