"""The settings that AP-IO chooses at run time, against each fixed one, on four kinds of storage."""

import statistics
from dataclasses import replace

from figures import Figure, ratio
from forms import Form
from launch import Entry, Launcher, Plan, Run
from tables import print_table

SEARCH_STEPS = 18  # The first snapshot, the trials, and the snapshots in flight meanwhile.
FIXED = {
    "4MiB": "apio:direct=on,piece=4MiB,writes=1",
    "1MiB, 4 writes": "apio:direct=on,piece=1MiB,writes=4",
    "1MiB": "apio:direct=on,piece=1MiB,writes=1",
    "cached": "apio:direct=off,piece=4MiB,writes=1",
}
BASE = Plan(steps=24, step_ms=50, field_kib=3 << 10, arrays="malloc", untimed_steps=SEARCH_STEPS)
SIMULATED = replace(BASE, latency_seconds=100e-6)
STORES = {
    "Disk": BASE,
    "tmpfs": replace(BASE, in_memory=True),
    "Striped": replace(SIMULATED, bytes_per_second=800e6, bytes_per_second_of_a_write=150e6),
    "Seeking": replace(SIMULATED, bytes_per_second=1000e6, seek_seconds=4e-3),
}


def bytes_needed(form: Form) -> float:
    snapshots = BASE.steps + BASE.untimed_steps + 2
    return snapshots * form.ranks * BASE.fields * BASE.field_kib * 1024 / form.shrink


def measure(launcher: Launcher, form: Form) -> None:
    for store, plan in STORES.items():
        if plan.bytes_per_second and not form.shares:
            continue
        # tmpfs may refuse direct I/O, and has no use for it.
        mode = "direct=off" if plan.in_memory else "direct=on"
        fixed = {name: each.replace("direct=on", mode) for name, each in FIXED.items()}
        settings = {"tuned": "apio"} | fixed
        entries = tuple(
            Entry(each, rounds=form.rounds) for each in dict.fromkeys(settings.values())
        )
        shrunk = replace(
            plan,
            entries=entries,
            rounds=form.rounds,
            ranks=form.ranks,
            field_kib=max(2, plan.field_kib // form.shrink),
            step_ms=plan.step_ms / form.shrink,
            steps=max(2, plan.steps // form.shrink),
            untimed_steps=plan.untimed_steps // form.shrink,
        )
        launcher.run(shrunk, part="tuning", role="timing", store=store, settings=settings)


def report(runs: list[Run]) -> list[Figure]:
    rows = [["", *runs[0].tags["settings"], "Chosen"]]
    summary = []
    for run in runs:
        settings = run.tags["settings"]
        seconds = {
            name: [b["seconds"] for b in run.blocks(each)] for name, each in settings.items()
        }
        means = {name: statistics.mean(times) for name, times in seconds.items()}
        chosen = [list(FIXED)[block["report"]["tuning"]["chosen"]] for block in run.blocks("apio")]
        rows.append([run.tags["store"], *(f"{t:.2f}" for t in means.values()), "; ".join(chosen)])
        best = min(FIXED, key=means.__getitem__)
        title = f"{run.tags['store']}: tuned run time over the best fixed ({best})"
        summary.append(Figure(title, ratio(seconds["tuned"], seconds[best]).text(".2f")))
    print_table("Seconds for the steps after the search", rows)
    return summary
