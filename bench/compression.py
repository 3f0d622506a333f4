"""The codecs on developed flow, and the starved workload with compression."""

import os
import shlex
import statistics
import subprocess
from dataclasses import replace

import contenders
import workloads
from figures import Estimate, Figure, ratio
from forms import Form
from launch import BenchError, Entry, Launcher, Plan, Run, having
from tables import print_table

CODECS = {
    "exact": "compress=on",
    "gzip": "HDF5's shuffle and gzip 1",
    "bits": "bits=10",
    "tolerance": "tolerance, at its greatest error",
    "adios2:StatsLevel=0,zfp": "ADIOS2's ZFP, at that error",
}


def develop_flow(launcher: Launcher, form: Form, case: str) -> str:
    """Runs a case as it comes, and gives its last snapshot."""
    output = launcher.directory / case
    command = [*shlex.split(os.environ.get("MPIEXEC") or "mpiexec"), "-n", str(form.ranks)]
    command += [str(launcher.build / "bin" / case), "--no-pictures", "--apio", "keep=1"]
    command += ["--output", str(output), *form.flow_flags]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
        raise BenchError(f"this failed: {shlex.join(command)}")
    return str(max(output.glob("step-*.h5")))


def measure(launcher: Launcher, form: Form) -> None:
    codecs = [each for each in CODECS if launcher.has_adios2() or "adios2" not in each]
    rounds = 5 * form.rounds
    # gzip is slow, and far from every bound.
    entries = tuple(Entry(c, rounds=form.rounds if c == "gzip" else rounds) for c in codecs)
    for case in form.cases:
        snapshot = develop_flow(launcher, form, case)
        plan = Plan(
            entries, rounds=rounds, ranks=1, measure="codecs", cells=snapshot, in_memory=True
        )
        launcher.run(plan, part="compression", role="codecs", case=case)
    if not form.shares:
        return
    plan = workloads.plan_for(workloads.WORKLOADS["starved"], form)
    names = {"off": "off", "raw": "apio", "exact": "apio:compress=on", "bits": "apio:bits=10"}
    if launcher.has_adios2():
        trial = replace(plan, steps=max(2, plan.steps // 3))
        settings = [f"{each},zfp" for each in contenders.adios2_settings(plan.ranks)]
        names["adios2"] = contenders.best(launcher, trial, settings, part="compression")
    entries = tuple(Entry(each, rounds=rounds) for each in names.values())
    plan = replace(plan, entries=entries, rounds=rounds)
    launcher.run(plan, part="compression", role="starved", names=names)


def codec_cell(run: Run, codec: str) -> str:
    blocks = run.blocks(codec)
    speed = Estimate.of([block["bytes"] / block["seconds"] / 1e6 for block in blocks])
    return f"{blocks[0]['bytes'] / blocks[0]['stored_bytes']:.2f} at {speed.text(',.0f')}"


def report(runs: list[Run]) -> list[Figure]:
    cases = having(runs, role="codecs")
    rows = [["", *(run.tags["case"] for run in cases)]]
    for codec, title in CODECS.items():
        if cases[0].blocks(codec):
            rows.append([title, *(codec_cell(run, codec) for run in cases)])
    print_table("The ratio, at so many MB/s of one core", rows)
    ratios = [b["bytes"] / b["stored_bytes"] for run in cases for b in run.blocks("bits")[:1]]
    summary = [Figure("bits=10: mean ratio", f"{statistics.mean(ratios):.2f}")]
    for run in having(runs, role="starved"):
        added = {name: workloads.added(run, name) for name in run.tags["names"]}
        for name, other, words in (
            ("exact", "raw", "compress=on, over uncompressed"),
            ("bits", "raw", "bits=10, over uncompressed"),
            ("bits", "adios2", "bits=10, over ADIOS2's best with ZFP"),
        ):
            if other in added:
                text = ratio(added[name], added[other]).text(".2f")
                summary.append(Figure(f"Starved: time added with {words}", text))
        for name in ("exact", "bits"):
            more = workloads.extra_mib(run, name) - workloads.extra_mib(run, "raw")
            title = f"Starved: MiB more with {CODECS[name]} than uncompressed"
            summary.append(Figure(title, f"{more:z.0f}"))
    return summary
