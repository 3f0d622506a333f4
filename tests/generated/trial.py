"""Holds apio-cc to its promises on one seed. What is true is found by running the solver."""

import json
import random
import re
import shlex
import subprocess
from collections import Counter

import directives
from program import generate

MUTANTS = 16  # So many are run, at most, to find one that is unsafe.
LIBRARY = ["-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", "solver.so"]
DIAGNOSTIC = re.compile(r"^\S+:\d+:\d+: (error|warning):", re.MULTILINE)


class Failure(Exception):
    pass


def require(condition, fault, evidence=""):
    if not condition:
        raise Failure(f"{fault}\n{evidence}".strip())


class Trial:
    """Each build has a folder in `directory`, with its sources and its command."""

    def __init__(self, seed, build, host, directory):
        self.seed, self.build, self.host, self.directory = seed, build, host, directory
        self.solver = generate(seed)
        self.schedule = f"--apio-schedule={('best', 'paper')[seed % 2]}"
        rng = random.Random(seed)
        self.placed = directives.correct(self.solver, rng)
        self.mutants = list(directives.mutants(self.solver, self.placed, rng, MUTANTS))
        self.switched = list(dict.fromkeys(sum(self.mutants, self.placed)))
        self.bare = rng.random() < 0.5
        self.schedules_by_hand = rng.random() < 0.25
        self.counts = Counter(solvers=1, cxx=int(self.solver.cxx))
        self.counts["fields"] = sum(slot.registered for slot in self.solver.slots)

    def compile(self, name, lines_at, wrapper, flags):
        self.solver.write(self.directory / name, lines_at)
        compiler = ["mpicxx", "-DOMPI_SKIP_MPICXX"] if self.solver.cxx else ["mpicc"]
        compiler += ["-O0", "-pipe", *["-fopenmp"] * self.solver.openmp]
        command = [str(word) for word in (*wrapper, *compiler, *self.solver.sources(), *flags)]
        (self.directory / name / "command").write_text(shlex.join(command) + "\n")
        try:
            return subprocess.run(
                command, cwd=self.directory / name, capture_output=True, text=True, timeout=120
            )
        except subprocess.TimeoutExpired as error:
            raise Failure(f"{name}: the build hung") from error

    def apio_cc(self, name, placed, own_flags, flags):
        lines_at = directives.as_directives(placed, self.bare)
        return self.compile(name, lines_at, [self.build / "bin/apio-cc", *own_flags], flags)

    def run_plain(self, options, placed):
        switches = "".join(str(int(directive in placed)) for directive in self.switched)
        return self.host.run(self.directory / "plain", options, switches)

    def build_reference(self):
        """No part of apio-cc runs here, so a failure is the generator's or libapio's."""
        library = self.build / "lib"
        flags = [f"-I{self.build}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lapio"]
        calls = directives.as_switched_calls(self.switched)
        built = self.compile("plain", calls, [], ["-Werror", *LIBRARY, *flags])
        require(built.returncode == 0, "plain: does not build", built.stderr)
        run = self.run_plain("mode=sync", [])
        require(run.status == 0 and not run.stderr, "plain: the run failed", run.stderr)
        self.stdout, self.snapshots = run.stdout, run.snapshots()
        require(not re.search("nan|inf", self.stdout), "plain: diverged, which would hide changes")
        self.counts["arrays compared"] = len(self.snapshots)
        run = self.run_plain("check=on", self.placed)
        require(run.status == 0 and not run.stderr, "plain: unsafe hand placement", run.stderr)
        require(run.stdout == self.stdout, "plain: not deterministic")

    def run_and_compare(self, name):
        run = self.host.run(self.directory / name, "check=on", disk="slow")
        require(run.status == 0 and not run.stderr, f"{name}: the run failed", run.stderr)
        require(run.stdout == self.stdout, f"{name}: prints other results")
        differing = {key for key, _ in run.snapshots().items() ^ self.snapshots.items()}
        require(not differing, f"{name}: gives other snapshots", " ".join(sorted(differing)))
        return run

    def automatic(self):
        flags = ["--apio-auto", self.schedule, "--apio-report=json"]
        built = self.apio_cc("auto", [], flags, LIBRARY)
        require(built.returncode == 0, "auto: does not build", built.stderr)
        self.counts["fields queued at an LU"] = self.run_and_compare("auto").queued_fields()
        try:
            report = json.loads(built.stdout)
        except ValueError as error:
            raise Failure(f"auto: the report is not one JSON object\n{built.stdout}") from error
        verdicts = {field["name"]: field["verdict"] for field in report["fields"]}
        names = {slot.name for slot in self.solver.slots if slot.registered}
        require(verdicts.keys() == names, "auto: the report has other fields", built.stdout)
        self.counts["fields proved"] = list(verdicts.values()).count("proved")
        self.counts["solvers reordered"] = int(report["reordered"])

    def learned(self):
        """The same steps as were measured, so no learned mark may be wrong."""
        if self.seed % 3 != 0:
            return
        built = self.apio_cc("measured", [], ["--apio-measure"], LIBRARY)
        require(built.returncode == 0, "measured: does not build", built.stderr)
        report = self.directory / "measured.json"
        self.host.close()  # A process's report lists every source that it has ever loaded.
        report.write_text(json.dumps(self.run_and_compare("measured").report()))
        built = self.apio_cc("learned", [], ["--apio-auto", f"--apio-costs={report}"], LIBRARY)
        require(built.returncode == 0, "learned: does not build", built.stderr)
        self.counts["fields of measured solvers"] = self.counts["fields"]
        self.counts["fields queued after learning"] = self.run_and_compare(
            "learned"
        ).queued_fields()

    def by_hand(self):
        if self.schedules_by_hand:
            built = self.apio_cc("hand", self.placed, [self.schedule], LIBRARY)
        else:
            built = self.apio_cc("hand", self.placed, ["--apio-emit"], [])
        require(built.returncode == 0, "hand: correct directives are refused", built.stderr)
        self.counts["correct placements called safe"] = int(not DIAGNOSTIC.search(built.stderr))
        if self.schedules_by_hand:
            self.run_and_compare("hand")

    def misplaced(self):
        for mutant in self.mutants:
            run = self.run_plain("check=on", mutant)
            if run.broke_a_window():
                break
        else:
            return
        self.counts["unsafe placements"] = 1
        built = self.apio_cc("unsafe", mutant, ["--apio-emit"], [])
        said = set(DIAGNOSTIC.findall(built.stderr))
        require(built.returncode == int("error" in said), "unsafe: the check failed", built.stderr)
        require(said, "unsafe: called safe, but check=on says", run.stderr)
        self.counts["unsafe placements refused"] = int("error" in said)

    def failures(self):
        try:
            self.build_reference()
        except Failure as failure:
            return [str(failure)]
        found = []
        for promise in (self.automatic, self.learned, self.by_hand, self.misplaced):
            try:
                promise()
            except Failure as failure:
                found.append(str(failure))
        return found
