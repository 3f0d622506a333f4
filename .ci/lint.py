"""Runs every format check and linter. Start it with ./dev lint, which installs them."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from batches import Entry, make_batches

ROOT = Path(__file__).resolve().parent.parent
C_FAMILY = {".c", ".cpp", ".h", ".hpp", ".H", ".inc"}
BARE_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*[FL]U\b[^\r\n]*", re.MULTILINE)
SHELL_SHEBANG = re.compile(rb"#!.*\b(ba)?sh\b")

Command = list[str | Path]


@dataclass
class Check:
    command: Command
    # If it fails, these decide: a batch may fail only because its sources do not go together.
    parts: list[Command] = field(default_factory=list)


def files_under(path: Path) -> Iterator[Path]:
    """Leaves out build trees and hidden folders, except .ci."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        hidden = child.name.startswith(".") and child.name != ".ci"
        built = (child / "CMakeCache.txt").exists() or (path == ROOT and child.match("build*"))
        built = built or child.name == "lnInclude"
        if not (hidden or built or child.is_symlink() or child.name == "__pycache__"):
            yield from files_under(child)


def is_shell(file: Path) -> bool:
    with file.open("rb") as stream:
        return file.suffix == ".sh" or bool(SHELL_SHEBANG.match(stream.readline(100)))


def wmake_entries(build: Path) -> Iterator[Entry]:
    """Commands for what wmake builds, if an OpenFOAM is active or in the build tree."""
    foam = Path(os.environ.get("FOAM_SRC", build / "openfoam/conda/src"))
    adapter = ROOT / "adapters/openfoam"
    flags = ["-std=c++17", "-DOPENFOAM=2412", "-DWM_DP", "-DWM_LABEL_SIZE=32", "-DNoRepository"]
    flags += [f"-iquote{adapter}", f"-iquote{ROOT}/libapio"]
    for library in ("OpenFOAM", "OSspecific/POSIX", "finiteVolume", "meshTools"):
        flags.append(f"-isystem{foam}/{library}/lnInclude")
    for file in (*files_under(adapter), *files_under(ROOT / "tests/openfoam/restless")):
        if file.suffix == ".cpp" and foam.is_dir():
            arguments = ["c++", *flags, "-c", str(file)]
            yield {"directory": str(ROOT), "file": str(file), "arguments": arguments}


def read_database(build: Path) -> dict[Path, Entry]:
    """Keeps one command per source, as clang-tidy would repeat itself for each."""
    commands: dict[Path, Entry] = {}
    entries = json.loads((build / "compile_commands.json").read_text())
    entries += json.loads((build / "python/lint/compile_commands.json").read_text())
    for entry in (*entries, *wmake_entries(build)):
        commands.setdefault(Path(entry["file"]).resolve(), entry)
    return commands


def write_overlay(scratch: Path) -> Path:
    """Clang refuses a bare #FU or #LU, so it is shown copies with those lines blank."""
    entries = []
    for file in files_under(ROOT):
        if file.suffix not in C_FAMILY:
            continue
        text, directives = BARE_DIRECTIVE.subn(b"", file.read_bytes())
        if directives:
            copy = scratch / "blanked" / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
            entries.append({"type": "file", "name": str(file), "external-contents": str(copy)})
    overlay = scratch / "overlay.json"
    overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": entries}))
    return overlay


def source_for(file: Path, compiled: list[Path], seen: set[Path]) -> Path | None:
    """The file if the build compiles it, or else the nearest source that includes it."""
    if file in compiled:
        return file
    seen.add(file)
    include = re.compile(rb'#\s*include\s*["<](.*/)?' + re.escape(os.fsencode(file.name)) + b'[">]')
    includers = [
        other
        for other in files_under(ROOT)
        if other.suffix in C_FAMILY and include.search(other.read_bytes())
    ]
    includers.sort(key=lambda other: (other.stem != file.stem, other.parent != file.parent))
    sources = (source_for(other, compiled, seen) for other in includers if other not in seen)
    return next(filter(None, sources), None)


def clang_checks(files: list[Path], build: Path) -> Iterator[Check]:
    files = [file for file in files if file.suffix in C_FAMILY]
    if not files:
        return
    yield Check(["clang-format-19", "--dry-run", "--Werror", *files])
    scratch = build / "lint"
    database = read_database(build)
    # Warnings are the build's job, and its flags are GCC's.
    flags = [f"-p={scratch}", f"--vfsoverlay={write_overlay(scratch)}", "--extra-arg=-w"]
    tidy: Command = ["clang-tidy-22", "--quiet", *flags]
    sources = {file: source_for(file, list(database), set()) for file in files}
    for file, source in sources.items():
        if source is None:
            print(f"lint: the build does not compile {file}, so clang-tidy does not see it")
    batches = make_batches({each: database[each] for each in sources.values() if each}, ROOT)
    entries = list(database.values())
    for number, batch in enumerate(sorted(batches, key=lambda each: -len(each.sources))):
        parts = [[*tidy, source] for source in batch.sources]
        if len(parts) == 1:
            yield Check(parts[0])
            continue
        whole = scratch / f"{number}-{batch.sources[0].stem}-and-{len(parts) - 1}-more.cpp"
        entries.append(batch.write(whole))
        yield Check([*tidy, f"--config-file={ROOT}/.clang-tidy", "--header-filter=.", whole], parts)
    (scratch / "compile_commands.json").write_text(json.dumps(entries))


def script_commands(files: list[Path], build: Path) -> Iterator[Command]:
    if shell := [file for file in files if is_shell(file)]:
        yield ["shellcheck", *shell]
    tools = build / "lint/venv/bin"
    if python := [file for file in files if file.suffix in (".py", ".pyi")]:
        yield [tools / "ruff", "check", "--no-cache", *python]
        yield [tools / "ruff", "format", "--no-cache", "--diff", *python]
    # Only Spack has the modules that its package imports.
    untyped = {"tests", "spack_repo"}
    typed = [file for file in python if untyped.isdisjoint(file.relative_to(ROOT).parts)]
    # The package and its users are checked together, against the libraries that it is tested with.
    users = [ROOT / folder for folder in ("python", "examples/python", "bench/python")]
    packaged = [file for file in typed if any(map(file.is_relative_to, users))]
    typed = [file for file in typed if file not in packaged]
    if packaged:
        flags = [f"--cache-dir={build}/lint/mypy/python"]
        flags.append(f"--python-executable={build}/python/venv/bin/python")
        yield [tools / "mypy", *flags, ROOT / "python/apio", *users[1:]]
    # A run for each folder, since scripts in two folders may share a name.
    for folder in sorted({file.parent for file in typed}):
        cache = build / "lint/mypy" / folder.relative_to(ROOT)
        flags = [f"--cache-dir={cache}", f"--python-executable={sys.executable}"]
        yield [tools / "mypy", *flags, *(file for file in typed if file.parent == folder)]


def passes(check: Check) -> bool:
    command = check.command
    start = time.monotonic()
    result = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    files = [word for word in command[1:] if isinstance(word, Path)]
    subject = os.path.relpath(files[0], ROOT) if len(files) == 1 else f"{len(files)} files"
    verdict = "ok" if result.returncode == 0 else "redo" if check.parts else "FAIL"
    line = f"{verdict:4} {time.monotonic() - start:5.1f} s  {Path(command[0]).name}: {subject}\n"
    print(line + (result.stdout if verdict == "FAIL" else ""), end="", flush=True)
    if verdict == "redo":
        return sum(not passes(Check(part)) for part in check.parts) == 0
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("paths", type=Path, nargs="*")
    args = parser.parse_args()
    paths = [path.resolve() for path in args.paths] or [ROOT]
    for path in paths:
        if not path.exists() or not path.is_relative_to(ROOT):
            parser.error(f"{path} is not a file or folder of the project")

    files = sorted({file for path in paths for file in files_under(path)})
    checks = [*map(Check, script_commands(files, args.build)), *clang_checks(files, args.build)]
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(passes, checks))
    print(f"lint: {sum(results)} of {len(results)} checks passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
