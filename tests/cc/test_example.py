"""The analysis of the example solver."""

import json
import shutil
from pathlib import Path

from snippets import by_name, without_directives

EXAMPLE = Path(__file__).parents[2] / "examples" / "openfoam-like"
MAIN = "cavity/cavity.cpp"


def test_it_is_proved_and_placement_finds_its_windows(project, build):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    compiler = ["mpicxx", "-std=c++17", "-DOMPI_SKIP_MPICXX", "-I.", f"-I{build}/include", "-c"]
    entries = [
        {"directory": str(project.root), "file": str(path), "arguments": [*compiler, str(path)]}
        for path in sorted(project.root.glob("*/*.cpp"))
    ]
    project.write({"compile_commands.json": json.dumps(entries)})

    def fields(*flags):
        common = ["--apio-strict", "--apio-compdb=.", "--apio-report=json"]
        result = project.cc(*common, *flags, *compiler, MAIN)
        assert result.stderr == ""
        return by_name(json.loads(result.stdout))

    written = fields()
    project.write({MAIN: without_directives(project.read(MAIN).decode())})
    placed = fields("--apio-auto")

    assert {"U", "p", "phi"} <= written.keys() == placed.keys()
    for name, field in written.items():
        assert field["verdict"] == placed[name]["verdict"] == "proved", name
        assert field["window_before"] > 0, name
        assert placed[name]["window_after"] >= field["window_before"] - 0.005, name
