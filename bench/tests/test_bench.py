"""The benchmark's programs and their checks, at sizes too small to say anything about speed."""

import itertools
import json
import os
import sys
from dataclasses import replace
from xml.etree import ElementTree

import forms
import pytest
import run
from launch import BenchError, Entry, Plan


def plan(*contenders, rounds=1, **settings):
    entries = tuple(Entry(contender, rounds=rounds) for contender in contenders)
    return Plan(entries, **{"steps": 2, "rounds": rounds, "field_kib": 64} | settings)


def test_each_contender_has_every_place_and_predecessor(launcher):
    names = [f"off:{letter}" for letter in "abcdef"]
    blocks = launcher.run(plan(*names, rounds=6)).all("block")
    rounds = [[b["contender"] for b in blocks if b["round"] == n] for n in range(6)]
    assert all(sorted(line) == names for line in [*rounds, *zip(*rounds, strict=True)])
    assert len({pair for order in rounds for pair in itertools.pairwise(order)}) == 30


@pytest.mark.parametrize(
    ("contender", "cause"),
    [("apio:every=2", "did not store step 1"), ("apio:precision=f32", "'f0' of step 3 wrong")],
)
def test_a_contender_with_wrong_output_gets_no_figure(launcher, capfd, contender, cause):
    with pytest.raises(BenchError):
        launcher.run(plan(contender))
    assert cause in capfd.readouterr().err


def test_a_launcher_that_labels_its_output_does_not_break_long_records(launcher, monkeypatch):
    monkeypatch.setenv("MPIEXEC", "mpiexec --tag-output")
    block = launcher.run(plan("apio", fields=200, field_kib=8)).only("block")
    assert len(block["report"]["fields"]) == 200


def test_further_rounds_go_on_from_the_last(launcher):
    extended = launcher.run(replace(plan("off", "apio", rounds=9), rounds=1))
    launcher.extend(extended, 2)
    assert [block["round"] for block in extended.blocks("apio")] == [0, 1, 2]
    assert len(extended.all("memcpy")) == 3
    assert launcher.runs == [extended]


def test_replaying_missing_results_makes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["run.py", "build", "--replay", f"--json={tmp_path}/a/b.json"])
    assert run.main() == 1
    assert "No such file" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_directory_in_the_way_is_kept(launcher, capfd):
    (launcher.directory / "snapshots").mkdir()
    with pytest.raises(BenchError):
        launcher.run(plan("off"))
    assert "would delete it" in capfd.readouterr().err
    assert (launcher.directory / "snapshots").is_dir()


def test_the_simulated_link_is_shared_and_sees_every_contender(launcher):
    contenders = ["apio", "floor", "hdf5", "hdf5:collective"]
    if launcher.has_adios2():
        contenders += ["adios2:AsyncWrite=On", "adios2:DirectIO=On,AggregationType=EveryoneWrites"]
    link = 2e7
    for block in launcher.run(plan(*contenders, steps=6, bytes_per_second=link)).all("block"):
        assert block["snapshot_bytes"] == 2 * 4 * 64 * 1024
        assert 1 <= block["seen_bytes"] / (8 * block["snapshot_bytes"]) < 1.2
        assert block["seconds"] >= 6 * block["snapshot_bytes"] / link


def test_the_simulated_latency_is_paid_for_each_call(launcher):
    calls = 4  # Open, allocate, write, sync.
    block = launcher.run(plan("floor", bytes_per_second=1e15, latency_seconds=0.01)).only("block")
    assert block["seconds"] >= 2 * calls * 0.01


def test_bytes_that_the_simulation_did_not_see_are_an_error(launcher, capfd):
    with pytest.raises(BenchError):
        launcher.run(plan("apio:mode=off", bytes_per_second=1e9))
    assert "the simulated storage saw 0 of" in capfd.readouterr().err


def test_the_whole_benchmark_runs_replays_and_cleans_up(launcher, tmp_path, monkeypatch, capsys):
    tiny = replace(
        forms.QUICK,
        rounds=1,
        cases={"pitzDaily": (16, 6, 4)},
        case_steps=4,
        intervals=(1, 2),
        shares=(0.5,),
        mixing_cells=(8, 8, 8),
        mixing_steps=2,
        write_times=(0.5,),
        field_kib=128,
        step_ms=2,
        stencil_steps=2,
        workloads=("ghosts", "fields", "starved"),
        shrink=2048,
        patience_seconds=0,
        amr_blocks=32,
        many_fields=20,
        long_run=20,
        volume_side=8,
        volume_ranks=(3,),
        flow_flags=("--cells", "16,6,4", "--steps", "2"),
    )
    monkeypatch.setattr(run, "FULL", tiny)
    results = tmp_path / "out/results.json"
    words = ["run.py", os.environ["APIO_BUILD_DIR"], f"--directory={tmp_path}", f"--json={results}"]
    words.append("--full")
    monkeypatch.setattr(sys, "argv", words)
    assert run.main() == 0
    tables = capsys.readouterr().out
    data = json.loads(results.read_text())
    assert {figure["part"] for figure in data["summary"]} == set(run.PARTS) - {
        "workloads",
        "volume",
    }
    assert tables.count("| Starved ") == 3
    assert all(figure["measured"] in tables for figure in data["summary"])
    expected = {"off", "hdf5", "apio", "paper"}
    expected |= {"adios2 best"} if launcher.has_adios2() else set()
    for storage in ("disk", "simulated 50%"):
        assert {c["name"] for c in data["cells"] if c["tags"].get("storage") == storage} == expected
    assert list(tmp_path.iterdir()) == [results.parent]
    plots = list(results.parent.glob("*.svg"))
    assert len(plots) == 1
    assert all("AP-IO" in ElementTree.parse(plot).getroot().itertext() for plot in plots)

    monkeypatch.setattr(sys, "argv", [*words, "--replay"])
    assert run.main() == 0
    assert capsys.readouterr().out == tables
