"""The benchmark's arithmetic and its checks, at sizes too small to say anything about speed."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["APIO_BUILD_DIR"])
sys.path.insert(0, str(BENCH))

import figures  # noqa: E402
import reads  # noqa: E402
from launch import BenchError, Launcher, Plan  # noqa: E402


def launch(directory, *contenders, rounds=1, arrays="aligned"):
    plan = Plan(contenders, field_mib=1, step_ms=0, steps=1, rounds=rounds, arrays=arrays)
    return Launcher(BUILD / "bench/apio-bench", directory, ranks=2).run("test", plan)


def test_times_are_paired_by_round():
    off, peer, ours = [1, 2, 4], [2, 6, 6], [1.5, 2.4, 4.4]
    assert figures.overhead(peer, off) == figures.Spread(1, 0.5, 2)
    removed = figures.share_removed(ours, peer, off)
    assert (removed.median, removed.low, removed.high) == pytest.approx((0.8, 0.5, 0.9))
    assert figures.share_removed([1], [1], [1]) is None


def test_the_disk_limits_only_a_step_that_is_shorter_than_the_write():
    assert figures.disk_limit(raw=[5], peer=[6], off=[2]).median == 0.75
    assert figures.disk_limit(raw=[3], peer=[6], off=[2]).median == 1


@pytest.mark.parametrize(
    ("removed", "extra_mib", "ns", "met"), [(0.9, 16, 49.9, True), (0.899, 16.1, 50, False)]
)
def test_verdicts_turn_at_the_targets(removed, extra_mib, ns, met):
    spread = figures.Spread(removed, 0, 1)
    timing = figures.Timing("aligned", "apio", 1, 1, 0, spread, spread, 1, 0, True)
    targets = figures.targets(timing, [figures.Memory(1, 1, extra_mib, 0)], {"a": 1, "b": ns})
    assert [target.met for target in targets] == [met] * 3


def test_a_read_is_held_against_the_faster_raw_way():
    times = {"buffered": [4, 4], "direct": [1, 3], "verify": [2, 3]}
    records = [{"way": w, "cached": False, "seconds": s} for w in times for s in times[w]]
    speed = reads.speed(records, "verify", False, 8 * figures.MIB)
    assert speed == reads.Speed("verify", False, "direct", 4, figures.Spread(0.75, 0.5, 1))


def test_each_contender_has_every_place_and_predecessor(tmp_path):
    names = [f"off:{letter}" for letter in "abcdef"]
    blocks = launch(tmp_path, *names, rounds=6).records[1:]
    rounds = [[b["contender"] for b in blocks if b["round"] == n] for n in range(6)]
    assert all(sorted(line) == names for line in [*rounds, *zip(*rounds, strict=True)])
    assert len({pair for order in rounds for pair in itertools.pairwise(order)}) == 30


def test_a_contender_that_skips_steps_gets_no_figure(tmp_path, capfd):
    with pytest.raises(BenchError):
        launch(tmp_path, "apio:every=2")
    assert "step-0000000001.h5 was not written" in capfd.readouterr().err


def test_a_directory_in_the_way_is_kept(tmp_path, capfd):
    (tmp_path / "snapshots").mkdir()
    with pytest.raises(BenchError):
        launch(tmp_path, "off")
    assert "would delete it" in capfd.readouterr().err
    assert (tmp_path / "snapshots").is_dir()


def test_the_whole_benchmark_runs_and_cleans_up(tmp_path):
    results = tmp_path / "results.json"
    sizes = ["--field-mib=1", "--step-ms=5", "--steps=2", "--rounds=1"]
    places = [f"--directory={tmp_path}", f"--json={results}"]
    command = [sys.executable, "-B", BENCH / "run.py", BUILD, *sizes, *places]
    table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    data = json.loads(results.read_text())
    assert len(data["targets"]) == 8
    assert all(target["measured"] in table for target in data["targets"])
    assert {timing["arrays"] for timing in data["timings"]} == {"aligned", "unaligned", "ghosts"}
    assert list(tmp_path.iterdir()) == [results]
