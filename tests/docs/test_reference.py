"""The manual has no dead link, and leaves out nothing that is public."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def prose(page):
    """Without the code blocks, where a comment looks like a heading."""
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")):
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"/{page.name})" not in readme] == []


def test_every_call_and_code_is_listed():
    headers = "".join(path.read_text() for path in ROOT.glob("include/apio/*.h"))
    names = re.findall(r"^APIO_API .*?(apio_\w+)\(", headers, re.MULTILINE)
    names += re.findall(r"APIO_ERR_\w+", headers)
    assert "apio_open" in names
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in names if f"`{name}" not in page] == []


@pytest.mark.parametrize(
    "command", ["apio-cc", "apio diff", "apio extract", "apio repack", "apio rm"]
)
def test_every_flag_is_listed(build, command):
    program, *words = command.split()
    text = subprocess.check_output([build / "bin" / program, *words, "--help"], text=True)
    flags = set(re.findall(r"--[a-z][a-z-]*[a-z]", text)) - {"--help", "--apio"}
    assert flags
    page = (ROOT / "docs" / ("tool.md" if words else "apio-cc.md")).read_text()
    assert [flag for flag in flags if flag not in page] == []
