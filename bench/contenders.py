"""Who is measured, and in which settings the peers run."""

import statistics
from dataclasses import replace

from launch import Entry, Launcher, Plan, Record, Run

ADIOS2_AS_IT_COMES = "adios2:AsyncWrite=On"


def hdf5_settings(ghosts: bool) -> list[str]:
    layouts = ["", "aligned", "chunked", "aligned,chunked"]
    if ghosts:
        layouts += ["packed", "chunked,packed", "aligned,chunked,packed"]
    return [
        "hdf5:" + ",".join(filter(None, (transfer, layout)))
        for transfer in ("", "collective")
        for layout in layouts
    ]


def adios2_settings(ranks: int) -> list[str]:
    """All do without statistics, and have malloc keep the buffers that ADIOS2 frees each step."""
    own_file = f"AggregationType=EveryoneWrites,NumAggregators={ranks}"
    return [
        f"adios2:malloc,StatsLevel=0,Profile=Off,{setting}"
        for setting in (
            "AsyncWrite=On",
            f"{own_file},AsyncWrite=On",
            f"{own_file},AsyncWrite=On,DirectIO=On",
            f"{own_file},AsyncWrite=Naive,DirectIO=On",
            f"{own_file},AsyncWrite=Off",
            f"{own_file},AsyncWrite=Off,MinDeferredSize=0",
        )
    ]


def try_all(launcher: Launcher, plan: Plan, settings: list[str], every: int, tags: Record) -> Run:
    entries = tuple(Entry(setting, every, plan.rounds) for setting in settings)
    role = f"choosing {settings[0].partition(':')[0]}'s settings"
    return launcher.run(replace(plan, entries=entries), **tags, role=role)


def fastest(trial: Run, synced: bool) -> str:
    """The setting with the least overhead. Unless it must sync, its drain is left out, since that
    would weigh far more against a background writer in a trial than in a whole block."""

    def cost(block: Record) -> float:
        seconds = block["synced_seconds"] if synced else block["seconds"] - block["drain_seconds"]
        return float(seconds / block["compute_seconds"])

    def mean_cost(entry: Entry) -> float:
        return statistics.mean(map(cost, trial.blocks(entry.contender, entry.every)))

    return min(trial.plan.entries, key=mean_cost).contender


def best(launcher: Launcher, plan: Plan, settings: list[str], **tags: object) -> str:
    return fastest(try_all(launcher, plan, settings, 1, tags), synced=False)


def adios2_names(launcher: Launcher, plan: Plan, every: int, **tags: object) -> dict[str, str]:
    """Simulated storage has no cache, so there a sync changes nothing."""
    if not launcher.has_adios2():
        return {}
    trial = try_all(launcher, plan, adios2_settings(plan.ranks), every, tags)
    return {
        "adios2": ADIOS2_AS_IT_COMES,
        "adios2 best": fastest(trial, synced=False),
        "adios2 best, synced": fastest(trial, synced=not plan.bytes_per_second),
    }
