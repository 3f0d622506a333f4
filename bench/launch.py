"""Starts the benchmark's programs under MPI, and collects their records."""

import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

Record = dict[str, Any]
MEMORY = Path("/dev/shm")  # Holds the files of the simulated storage.


class BenchError(Exception):
    """A run failed, so it has no figures."""


@dataclass(frozen=True)
class Entry:
    """One block in each of the first `rounds` rounds. writers/contender.hpp has the names."""

    contender: str
    every: int = 1
    rounds: int = 1


@dataclass(frozen=True)
class Plan:
    """One job."""

    entries: tuple[Entry, ...] = ()
    steps: int = 1  # Timed, in each block.
    rounds: int = 1
    first_round: int = 0  # The rounds before this are left out.
    ranks: int = 2
    program: str = "apio-bench"
    bytes_per_second: float = 0  # Of the simulated storage; 0 is the real disk.
    latency_seconds: float = 0
    bytes_per_second_of_a_write: float = 0  # These two are as in base/simulated_calls.hpp.
    seek_seconds: float = 0
    in_memory: bool = False  # Writes to tmpfs, in place of the disk.
    cells: str = ""  # A case's --cells.
    # For apio-bench alone:
    measure: str = "blocks"  # Or one of programs/measure.hpp.
    arrays: str = "aligned"
    fields: int = 4
    field_kib: int = 12 << 10  # On each rank.
    step_ms: float = 0  # With no output; 0 is the shortest step.
    untimed_steps: int = 0  # More of them, before those that are timed.


@dataclass
class Run:
    tags: Record  # What the run is for. Every run has a "part" and a "role".
    plan: Plan
    records: list[Record] = field(default_factory=list)
    seconds: float = 0  # That its jobs took.

    @staticmethod
    def load(stored: Record) -> "Run":
        entries = tuple(Entry(**entry) for entry in stored["plan"]["entries"])
        return Run(stored["tags"], Plan(**stored["plan"] | {"entries": entries}), stored["records"])

    def all(self, kind: str) -> list[Record]:
        """Without the blocks that only warm up."""
        return [r for r in self.records if r["kind"] == kind and r.get("round", 0) >= 0]

    def only(self, kind: str) -> Record:
        (record,) = self.all(kind)
        return record

    def blocks(self, contender: str, every: int = 1) -> list[Record]:
        """One for each round, in order."""
        return [b for b in self.all("block") if (b["contender"], b["every"]) == (contender, every)]


def having(runs: list[Run], **tags: object) -> list[Run]:
    return [run for run in runs if tags.items() <= run.tags.items()]


def preload_words(build: Path, directory: Path, bandwidth: float) -> list[str]:
    """What goes before a program that is to find `directory` on simulated storage."""
    (directory / "link").write_bytes(bytes(16))
    return [
        "env",
        f"LD_PRELOAD={build}/bench/libsimulated-storage.so",
        f"SIMULATED_DIRECTORY={directory}",
        f"SIMULATED_BANDWIDTH={bandwidth}",
        "SIMULATED_LATENCY=1e-4",
    ]


@dataclass
class Launcher:
    build: Path
    directory: Path  # On the disk to measure.
    memory: Path  # Under MEMORY.
    runs: list[Run] = field(default_factory=list)

    def has_adios2(self) -> bool:
        return (self.build / "bench/has-adios2").read_text() == "1"

    def run(self, plan: Plan, **tags: object) -> Run:
        """Shows the tags, then a dot for each record."""
        output = (
            self.memory if plan.bytes_per_second or plan.in_memory else self.directory
        ) / "snapshots"
        plan_file = self.directory / "plan.json"
        records = self.directory / "records.jsonl"
        records.unlink(missing_ok=True)
        paths = {"output": str(output), "records": str(records)}
        plan_file.write_text(json.dumps(asdict(plan) | paths))
        command = [
            *shlex.split(os.environ.get("MPIEXEC") or "mpiexec"),
            *("-n", str(plan.ranks), str(self.build / "bench" / plan.program), str(plan_file)),
        ]
        run, start = Run(tags, plan), time.monotonic()
        title = ", ".join(f"{key} {value}" for key, value in tags.items() if key != "names")
        print(f"{title}, ranks {plan.ranks} ", end="", file=sys.stderr, flush=True)
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        ) as job:
            for line in job.stdout or ():
                if "recorded" in line:
                    print(".", end="", file=sys.stderr, flush=True)
        print(file=sys.stderr)
        if job.returncode != 0:
            raise BenchError(f"exit {job.returncode} from: {shlex.join(command)}")
        run.records = [json.loads(line) for line in records.read_text().splitlines()]
        if plan.measure == "blocks" and run.only("setup")["sharing"]:
            print("bench: some ranks share a CPU, so these times mean little", file=sys.stderr)
        run.seconds = time.monotonic() - start
        self.runs.append(run)
        return run

    def extend(self, run: Run, rounds: int) -> None:
        """Adds so many rounds, from another job."""
        done = run.plan.rounds
        run.plan = replace(run.plan, rounds=done + rounds)
        self.run(replace(run.plan, first_round=done), **run.tags)
        more = self.runs.pop()
        run.records += [record for record in more.records if record["kind"] != "setup"]
        run.seconds += more.seconds
