"""Runs built solvers in solver_host.c."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py

ENVIRONMENT = {
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self",
    "OMP_WAIT_POLICY": "passive",
}


@dataclass
class Run:
    """Its results last until the next run in the same directory."""

    results: Path
    status: int | None  # None if it killed the host.
    stdout: str
    stderr: str

    def broke_a_window(self):
        return "changed in its window" in self.stderr or "changed between its LU" in self.stderr

    def snapshots(self):
        arrays = {}
        for path in self.results.glob("step-*.h5"):
            with h5py.File(path) as file:
                for name in ["values/r", *(f"fields/{field}" for field in file["fields"])]:
                    arrays[f"{path.name}/{name}"] = file[name][()].tobytes()
        return arrays

    def report(self):
        return json.loads((self.results / "report.json").read_text())

    def queued_fields(self):
        return sum(field["queued_at_lu"] > 0 for field in self.report()["fields"])


class Host:
    def __init__(self, build):
        self.program = build / "tests/bin/solver_host"
        self.process = None

    def run(self, directory, options, switches="", disk="fast"):
        self.process = self.process or subprocess.Popen(
            [self.program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
            text=True,
        )
        shutil.rmtree(directory / "results", ignore_errors=True)
        print(directory, options, switches, disk, sep="\n", file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            self.close()
        output = ((directory / name).read_text(errors="replace") for name in ("stdout", "stderr"))
        return Run(directory / "results", int(answer) if answer else None, *output)

    def close(self):
        if self.process:
            self.process.communicate()
        self.process = None
