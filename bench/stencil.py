"""A stencil that is written in every step, on the real disk, with its arrays in several shapes."""

import statistics
from dataclasses import replace

import contenders
from figures import Figure, cell, cells, confidence
from forms import Form
from launch import Entry, Launcher, Plan, Run, having
from tables import median, print_cells

SMALL_FIELDS = 200
SMALL_KIB = 32
CROWDED = 0.8  # The disk cannot follow where a bare write takes over this share of the step.
HEADROOM = 1.5  # A step that the disk can follow is this many times as long as a snapshot's write.


def plan_for(form: Form, shape: str) -> Plan:
    plan = Plan(
        steps=form.stencil_steps, ranks=form.ranks, field_kib=form.field_kib, step_ms=form.step_ms
    )
    if shape != "small":
        return replace(plan, arrays=shape)
    # Shorter steps, and more of them, keep the bytes per second.
    scale = SMALL_FIELDS * SMALL_KIB / (plan.fields * form.field_kib)
    return replace(
        plan,
        fields=SMALL_FIELDS,
        field_kib=SMALL_KIB,
        step_ms=plan.step_ms * scale,
        steps=max(1, round(plan.steps / scale)),
    )


def disk_pace(launcher: Launcher, plan: Plan, part: str = "stencil") -> float:
    """A snapshot's bare write, as a share of the step."""
    trial = replace(plan, entries=(Entry("raw", rounds=2),), rounds=2, step_ms=0)
    trial = replace(trial, steps=min(plan.steps, 10))
    blocks = launcher.run(trial, part=part, role="timing the disk").blocks("raw")
    write = statistics.mean(block["seconds"] - block["compute_seconds"] for block in blocks)
    return float(1e3 * write / trial.steps / plan.step_ms)


def measure_shape(launcher: Launcher, form: Form, plan: Plan, shape: str, pace: str) -> None:
    tags = {"part": "stencil", "shape": shape, "pace": pace}
    trial = replace(plan, steps=max(2, plan.steps // 6), rounds=form.lesser_rounds)
    rounds = form.stencil_rounds if shape == "aligned" else form.rounds
    names = {"off": "off", "apio": "apio"}
    lesser = contenders.adios2_names(launcher, trial, **tags)
    if lesser:
        names["adios2 best"] = lesser.pop("adios2 best")
    if shape == "aligned":
        # A blocking write does not depend on the step's length, so its trial has the shortest.
        settings = contenders.hdf5_settings(ghosts=False)
        trial = replace(trial, steps=2, step_ms=0, rounds=1)
        names["hdf5"] = contenders.best(launcher, trial, settings, **tags)
        lesser |= {name: c for name, c in contenders.NAMES.items() if name not in names}
        direct = contenders.adios2_direct(plan.ranks)
        if launcher.has_adios2():
            lesser["adios2 best, synced"] = names["adios2 best"] + ",sync"
            if direct != names["adios2 best"]:
                lesser["adios2 direct"] = direct
    else:
        lesser = {}
    entries = [Entry(contender, rounds=rounds) for contender in names.values()]
    entries += [Entry(contender, rounds=form.lesser_rounds) for contender in lesser.values()]
    plan = replace(plan, entries=tuple(entries), rounds=rounds)
    launcher.run(plan, **tags, role="timing", names=names | lesser)


def measure(launcher: Launcher, form: Form) -> None:
    """Where the disk cannot follow the set step, that run shows only the disk's speed, and favours
    a writer that never syncs. So a step that it can follow is measured as well."""
    pace = disk_pace(launcher, plan_for(form, "aligned"))
    for shape in form.shapes:
        plan = plan_for(form, shape)
        measure_shape(launcher, form, plan, shape, "set")
        if pace > CROWDED:
            longer = replace(plan, step_ms=plan.step_ms * pace * HEADROOM)
            measure_shape(launcher, form, longer, shape, "longer")


def summary_of(run: Run, label: str) -> list[Figure]:
    ours, summary = cell(run, "apio"), []
    if "hdf5" in run.tags["names"]:
        paired = confidence(ours.removed) if ours.removed else "lost in noise"
        summary.append(
            Figure(
                f"{label}: share of HDF5's overhead removed",
                f"{paired}; in-run {confidence(ours.removed_in_run)}; "
                f"writer {median(ours.writer_cpu_ms, '.1f')} ms a step",
            )
        )
    if "adios2 best" not in run.tags["names"]:
        return summary
    peer = cell(run, "adios2 best")
    if run.tags["shape"] != "aligned":
        times = [a / b for a, b in zip(ours.seconds, peer.seconds, strict=True)]
        in_run = zip(ours.overhead_in_run, peer.overhead_in_run, strict=True)
        measured = (
            f"{confidence(times, '.2f')}; "
            f"in-run {confidence([(1 + a) / (1 + b) for a, b in in_run], '.2f')}"
        )
        name = f"{label}: run time over ADIOS2's best"
        return [Figure(name, measured)]
    memory, peers_memory = statistics.median(ours.extra_mib), statistics.median(peer.extra_mib)
    return [
        *summary,
        Figure(
            f"{label}: overhead against ADIOS2's best",
            f"{confidence(ours.overhead)} against {confidence(peer.overhead)}; in-run "
            f"{confidence(ours.overhead_in_run)} against {confidence(peer.overhead_in_run)}",
        ),
        Figure(
            f"{label}: extra memory against ADIOS2's best",
            f"{memory:z.1f} against {peers_memory:z.1f} MiB",
        ),
    ]


def report(runs: list[Run]) -> list[Figure]:
    summary = []
    for run in having(runs, role="timing"):
        plan, names = run.plan, run.tags["names"]
        step_ms = 1e3 * statistics.median(cell(run, "off").seconds) / plan.steps
        label = f"Stencil, {run.tags['shape']}, {step_ms:.0f} ms steps"
        chosen = "".join(f"\n{n} is {names[n]}" for n in ("hdf5", "adios2 best") if n in names)
        print_cells(f"{label}, {plan.fields} fields of {plan.field_kib} KiB.{chosen}", cells(run))
        summary += summary_of(run, label)
    return summary
