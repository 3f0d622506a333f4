"""AP-IO at its extremes: a saturated disk, large or many fields, a long run, and idle steps."""

import json
import subprocess
from dataclasses import replace

from figures import MIB, Figure, Spread, cell, confidence, ratio
from forms import Form
from launch import BenchError, Entry, Launcher, Plan, Record, Run, having
from tables import median

LARGE = 10
NAMES = {"off": "off", "apio": "apio"}


def fio_bytes_per_second(launcher: Launcher, plan: Plan) -> float:
    """The block's bytes, from one job for each rank, in direct writes of the size of our pieces."""
    command = [
        *("fio", "--name=fio", "--rw=write", "--direct=1", "--end_fsync=1", "--unlink=1"),
        *("--group_reporting", "--output-format=json", f"--numjobs={plan.ranks}"),
        f"--bs={min(4096, plan.field_kib)}k",
        f"--size={plan.steps * plan.fields * plan.field_kib}k",
    ]
    done = subprocess.run(command, cwd=launcher.directory, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"fio failed: {done.stderr.strip()}")
    subprocess.run(["sync", "--file-system", launcher.directory], check=True)
    return float(json.loads(done.stdout)["jobs"][0]["write"]["bw_bytes"])


def measure(launcher: Launcher, form: Form) -> None:
    plan = Plan(steps=form.stencil_steps, ranks=form.ranks, field_kib=form.field_kib)
    flood = replace(plan, entries=(Entry("apio"),))
    for turn in range(form.rounds):
        before = fio_bytes_per_second(launcher, plan) if turn % 2 == 0 else None
        run = launcher.run(flood, part="limits", role="saturated")
        speed = before or fio_bytes_per_second(launcher, plan)
        run.records.append({"kind": "fio", "bytes_per_second": speed})

    # The steps are long enough for the disk, so that the cost is that of writing alone.
    slowest = max(run.only("block")["seconds"] for run in having(launcher.runs, role="saturated"))
    step_ms = max(form.step_ms, 1.5e3 * slowest / plan.steps)
    for scale in (1, LARGE):
        sized = replace(
            plan,
            entries=(Entry("off"), Entry("apio")),
            field_kib=plan.field_kib * scale,
            step_ms=step_ms * scale,
            steps=max(2, plan.steps // scale),
        )
        launcher.run(sized, part="limits", role="size", names=NAMES)

    for fields in (form.many_fields // LARGE, form.many_fields):
        many = replace(
            flood, fields=fields, field_kib=2, step_ms=form.step_ms * fields / form.many_fields
        )
        many = replace(many, entries=(Entry("apio", rounds=form.rounds),), rounds=form.rounds)
        launcher.run(many, part="limits", role="fields")

    long_run = replace(plan, measure="long_run", field_kib=16, steps=form.long_run)
    launcher.run(long_run, part="limits", role="long run")
    launcher.run(replace(plan, measure="idle_calls"), part="limits", role="idle calls")


def saturated(runs: list[Run]) -> Figure:
    ours = [
        run.only("block")["snapshot_bytes"] * run.plan.steps / run.only("block")["seconds"]
        for run in runs
    ]
    fio = [run.only("fio")["bytes_per_second"] for run in runs]
    shares = [a / b for a, b in zip(ours, fio, strict=True)]
    speeds = Spread.of(speed / MIB for speed in fio)
    return Figure(
        "Output faster than the disk: share of fio's direct bandwidth",
        f"{confidence(shares, '.0%')} of {speeds.text('.0f')} MiB/s",
    )


def sizes(runs: list[Run]) -> list[Figure]:
    ours = [cell(run, "apio") for run in runs]
    mib = [run.plan.fields * run.plan.field_kib / 1024 for run in runs]
    costs = [1e3 * c.writer_cpu_ms[0] / size for c, size in zip(ours, mib, strict=True)]
    where = " and ".join(f"{size:.0f}" for size in mib) + " MiB a rank"
    return [
        Figure(
            f"Writer's CPU time per MiB, at {where}",
            " and ".join(f"{cost:.0f} µs" for cost in costs),
        ),
        Figure(
            f"Extra memory, at {where}",
            " and ".join(
                f"{c.extra_mib[0]:.1f} MiB ({median(c.spilled_share, '.0%')} spilled)" for c in ours
            ),
        ),
    ]


def many_fields(few: Run, many: Run) -> Figure:
    def costs(run: Run) -> list[float]:
        return [b["stall_seconds"] + b["background_seconds"] for b in run.blocks("apio")]

    return Figure(
        f"Cost of {many.plan.fields:,} fields over that of {few.plan.fields:,}",
        ratio(costs(many), costs(few)).text(".1f"),
    )


def long_run(samples: list[Record]) -> Figure:
    first, last = samples[0], samples[-1]

    def change(key: str, scale: float, style: str) -> str:
        return f"{first[key] * scale:{style}} to {last[key] * scale:{style}}"

    return Figure(
        f"From snapshot {first['snapshots']:,.0f} to {last['snapshots']:,.0f}",
        f"{change('resident_bytes', 1 / MIB, '.1f')} MiB; {change('descriptors', 1, '.0f')} "
        f"descriptors; writer {change('background_seconds', 1e3 / first['snapshots'], '.2f')} ms "
        "a snapshot",
    )


def idle_calls(record: Record) -> Figure:
    times = {name: record[name] for name in ("iwait", "iwrite", "alternating")}
    return Figure(
        "apio_iwait or apio_iwrite, step not written",
        ", ".join(f"{name} {ns:.1f} ns" for name, ns in times.items()),
    )


def report(runs: list[Run]) -> list[Figure]:
    return [
        saturated(having(runs, role="saturated")),
        *sizes(having(runs, role="size")),
        many_fields(*having(runs, role="fields")),
        long_run(having(runs, role="long run")[0].all("sample")),
        idle_calls(having(runs, role="idle calls")[0].only("idle_calls")),
    ]
