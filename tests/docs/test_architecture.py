"""The architecture page and the build agree on the layers, and no include gets around them."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("top", ["libapio", "apio-cc"])
def test_the_page_has_each_layer_with_what_it_uses(top):
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(rf"^\| `{top}/(\w+)/` \|.*\|(.*)\|$", page, re.MULTILINE)
    calls = re.findall(r"apio_layer\(\S+ (\w+)([^)]*)", (ROOT / top / "CMakeLists.txt").read_text())
    built = {
        folder: set(re.findall(r" apio(?:-cc-|_)(\w+)(?![\w.])", rest)) for folder, rest in calls
    }
    assert {folder: set(re.findall(r"\w+", uses)) for folder, uses in rows} == built
    assert built.keys() == {path.name for path in (ROOT / top).iterdir() if path.is_dir()}


def test_no_include_climbs_out_of_its_layer():
    sources = [*ROOT.glob("libapio/**/*pp"), *ROOT.glob("apio-cc/**/*pp")]
    assert sources
    assert [path for path in sources if '#include "..' in path.read_text()] == []


@pytest.mark.parametrize(
    ("header", "visible"), [("base/box.hpp", True), ("series/paths.hpp", False)]
)
def test_a_layer_sees_only_those_below_it(build, header, visible):
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(each for each in entries if each["file"].endswith("libapio/format/schema.cpp"))
    words = shlex.split(entry["command"])
    command = [*words[: words.index("-o")], "-E", "-xc++", "-"]
    text = f'#include "{header}"\n'
    result = subprocess.run(
        command, input=text, cwd=entry["directory"], capture_output=True, text=True
    )
    assert (result.returncode == 0) == visible, result.stderr
