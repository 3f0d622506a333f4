"""The script behind ./dev demo, on a small mesh."""

import json
import re
import subprocess
import sys
from pathlib import Path

DEMO = Path(__file__).parents[2] / "examples/openfoam-like/demo.py"


def test_the_demo_says_what_it_runs_and_prints_the_stalls(build: Path, tmp_path: Path) -> None:
    (tmp_path / "bin").symlink_to(build / "bin")
    printed = subprocess.check_output([sys.executable, DEMO, tmp_path, "--cells=8"], text=True)
    assert "every 30 steps" in printed
    assert "All 3 checkpoints" in printed
    for title, mode in (("Blocking output", "sync"), ("AP-IO", "pipeline")):
        report = json.loads((tmp_path / "demo" / mode / "report.json").read_text())
        assert (report["steps"], report["snapshots"]) == (90, 3)
        stall = sum(kind["seconds"] for kind in report["calls"].values())
        assert re.search(rf"^  {title} +\S+ s +\S+% +{stall:.3f} s$", printed, re.MULTILINE)
