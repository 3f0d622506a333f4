"""Copies of OpenFOAM's tutorials, for the adapter's benchmark and tests."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# Each with its solver.
TUTORIALS = {
    "cavity": ("icoFoam", "incompressible/icoFoam/cavity/cavity"),
    "damBreak": ("interFoam", "multiphase/interFoam/laminar/damBreak/damBreak"),
    "pitzDaily": ("pisoFoam", "incompressible/pisoFoam/LES/pitzDaily"),
    "movingCone": ("pimpleFoam", "incompressible/pimpleFoam/laminar/movingCone"),
}
# In three dimensions, the z of the vertices that are not at 0.
DEPTHS = {"cavity": 1, "damBreak": 2, "pitzDaily": 12}
HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object dictionary; }\n"


def handler_lines(handler: str, threaded: bool = True) -> str:
    """`apio` and `apioCollated` stand for the adapter on top of either stock handler."""
    library = "libs (apioFoam);\n" if handler.startswith("apio") else ""
    if handler in ("apio", "uncollated"):
        return library
    # With no buffer, which is the default, the stock collated writer has no thread.
    thread = "maxThreadFileBufferSize 2e9;" if threaded and handler == "collated" else ""
    return f"{library}OptimisationSwitches {{ fileHandler collated; {thread} }}\n"


@dataclass(frozen=True)
class Case:
    path: Path
    solver: str
    ranks: int = 1

    def copy(self, path: Path) -> "Case":
        shutil.copytree(self.path, path, symlinks=True)
        return Case(path, self.solver, self.ranks)

    def append(self, text: str, file: str = "system/controlDict") -> None:
        """A later entry overrides an earlier one."""
        with (self.path / file).open("a") as stream:
            stream.write(f"\n{text}\n")

    def command(self, *words: str) -> list[str]:
        """A program on the case's ranks."""
        if self.ranks == 1:
            return list(words)
        return ["mpiexec", "-n", str(self.ranks), *words, "-parallel"]

    def call(
        self, words: Sequence[str], env: Mapping[str, str] | None = None, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        with subprocess.Popen(
            words,
            cwd=self.path,
            env={**os.environ, "PWD": str(self.path), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                log, _ = process.communicate(timeout=600)
            except BaseException:
                os.killpg(process.pid, signal.SIGTERM)  # The launcher passes it on.
                raise
        if check and process.returncode != 0:
            raise RuntimeError(f"{' '.join(words)} failed in {self.path}:\n{log[-4000:]}")
        return subprocess.CompletedProcess(words, process.returncode, log)

    def decomposed(self, ranks: int, handler: str = "uncollated") -> "Case":
        if ranks > 1:
            (self.path / "system/decomposeParDict").write_text(
                f"{HEADER}numberOfSubdomains {ranks}; method simple; coeffs {{ n ({ranks} 1 1); }}"
            )
            stock = "collated" if handler in ("collated", "apioCollated") else "uncollated"
            self.call(["decomposePar", "-fileHandler", stock])
        return Case(self.path, self.solver, ranks)


def edit(file: Path, pattern: str, new: str) -> None:
    file.write_text(re.sub(pattern, new, file.read_text()))


def tutorial(name: str, path: Path, scale: float = 1, layers: int = 1) -> Case:
    """Meshed, with `scale` times the cells along x and y, and `layers` along z between walls."""
    solver, source = TUTORIALS[name]
    shutil.copytree(Path(os.environ["FOAM_TUTORIALS"]) / source, path)
    if (path / "0.orig").exists():
        (path / "0.orig").rename(path / "0")
    mesh = path / "system/blockMeshDict"

    def refine(block: re.Match[str]) -> str:
        x, y = (round(int(block[axis]) * scale) for axis in (2, 3))
        return f"{block[1]}({x} {y} {layers})"

    mesh.write_text(re.sub(r"(hex\s*\([^)]*\)\s*)\((\d+) (\d+) 1\)", refine, mesh.read_text()))
    case = Case(path, solver)
    if layers > 1:
        edit(mesh, r"\bempty\b", "wall")
        edit(mesh, r"(\(\s*[-\d.]+ +[-\d.]+ +-?)0\.[15]\)", rf"\g<1>{DEPTHS[name]})")
        case.append("defaultPatch { name defaultFaces; type wall; }", "system/blockMeshDict")
        for field in (path / "0").iterdir():
            edit(field, r"\bempty\b", "noSlip" if field.name == "U" else "zeroGradient")
    case.call(["blockMesh"])
    if (path / "system/setFieldsDict").exists():
        case.call(["setFields"])
    return case


def solver_sources(solver: str, path: Path) -> Path:
    """Copies a solver's sources under `path`, and returns its own directory."""
    solvers = Path(os.environ["FOAM_SOLVERS"])
    if solver != "interFoam":
        return shutil.copytree(solvers / "incompressible" / solver, path / solver)
    shutil.copytree(solvers / "multiphase/VoF", path / "VoF")
    return shutil.copytree(solvers / "multiphase" / solver, path / solver)
