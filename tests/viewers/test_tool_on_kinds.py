"""The apio tool, on blocks, particles, moving grids and metadata."""

import csv
import functools
import operator
import random
import shutil
import subprocess

import h5py
import kinds
import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_kinds import NAMES, check, check_places
from tool.test_damage import rechecked
from viewer import Viewer


def test_ls_lists_the_streams_of_a_parent_and_all_that_they_hold(apio, every_kind):
    text = apio("ls", every_kind)
    for words in (
        *(f"{every_kind / name}:" for name in NAMES),
        "blocks=4+4+4",
        "particles=57",
        "on scattered points at 'xyz'",
        "4 components (rho, m<, E, T), on rectilinear cells, x 0:8 y 0:8",
        "vector both        (rho, minus)",
        "units = 'kg/m³'",
        "attribute Re = 100",
        "attribute input = '[mesh]...' (136.7 KiB)",
    ):
        assert words in text
    snapshot = apio.json("ls", every_kind / "described")["snapshots"][0]
    assert snapshot["attributes"][1] == {"key": "input", "type": "text", "text": kinds.INPUT}


def test_verify_names_the_level_of_a_damaged_block(apio, every_kind, tmp_path):
    assert apio.json("verify", *(every_kind / name for name in [*NAMES, "deep"]))["sound"]
    path = shutil.copy(every_kind / "amr2/step-0000000003.h5", tmp_path)
    with h5py.File(path) as file:
        offset = file["levels/2/fields/rho"].id.get_chunk_info(1).byte_offset
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"?")
    (fault,) = apio.json("verify", path, status=1)["snapshots"][0]["faults"]
    assert (fault["fields"], fault["level"], fault["start"]) == (["rho"], 2, [0, 4])


def test_diff_compares_levels_however_they_are_cut_and_metadata(apio, every_kind):
    apio("diff", every_kind / "amr2", every_kind / "uneven2")
    pairs = apio.json("diff", every_kind / "amr2", every_kind / "amr2-changed", status=1)["pairs"]
    assert [pair["status"] for pair in pairs] == ["equal", "equal", "different"]
    assert [(d["name"], d["largest"]["level"]) for d in pairs[2]["differences"]] == [
        ("minus", 2),
        ("rho", 2),
    ]
    two, three = (every_kind / f"amr2/step-{step:010}.h5" for step in (2, 3))
    assert "levels 2 against 3" in apio("diff", two, three, status=1)
    text = apio("diff", every_kind / "described", every_kind / "described-changed", status=1)
    assert "attribute '/Re': 100 against 200" in text
    assert "attribute '/input': line 2: 'nx = 4 #" in text and "against 'nx = 8 #" in text
    assert "mesh 'q'" in apio(
        "diff", every_kind / "particles", every_kind / "flat-particles", status=1
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("command", ["repack", "extract"])
def test_a_whole_copy_shows_the_same(apio, every_kind, tmp_path, name, command):
    apio(command, every_kind / name, tmp_path)
    apio("verify", tmp_path)
    if command == "repack":
        apio("diff", every_kind / name, tmp_path)
    viewer = Viewer(tmp_path)
    for step in kinds.STEPS:
        check(name, viewer.grids(step / 4), step)
    assert ("units" in apio("ls", tmp_path)) == (name in (*kinds.FORESTS, "described"))


def test_repacked_blocks_restore_and_a_deep_level_stays_small(apio, every_kind, solve, tmp_path):
    apio("repack", every_kind / "uneven2", tmp_path / "blocks")
    solve(3, kinds.restore_blocks, tmp_path / "blocks")
    for command in ("repack", "extract"):
        assert (
            apio.json(command, every_kind / "deep", tmp_path / command)["snapshots"][0]["bytes"]
            < 4e6
        )


def test_extract_clips_blocks_or_samples_the_finest(apio, every_kind, tmp_path):
    apio(
        "extract", every_kind / "leaves3", tmp_path / "a", "--bounds", "0.6:3,0:1.5", "--steps", "3"
    )
    viewer = Viewer(tmp_path / "a")
    assert viewer.times == [0.75]
    grids = viewer.grids(0.75)
    assert sum(np.ptp(grid.points, axis=0).prod() for grid in grids) == pytest.approx(2.5 * 1.5 * 4)
    for grid in grids:
        assert_allclose(grid.on_cells["rho"], kinds.value_at(grid.centres(), 3))

    apio("extract", every_kind / "leaves3", tmp_path / "b", "--points", "512", "--field", "place")
    grid = Viewer(tmp_path / "b").grid(0.75)
    off = abs(grid.on_cells["place"] - grid.centres()).max(axis=1)
    assert len(off) == 512 and off.max() < 0.25
    assert_allclose(off[grid.centres().max(axis=1) < 1], 0, atol=1e-12)


def test_extract_takes_positions_along(apio, every_kind, tmp_path):
    apio("extract", every_kind / "particles", tmp_path / "a", "--field", "q", "--bounds", "1:2,0:1")
    grid = Viewer(tmp_path / "a").grid(0.75)
    assert grid.points[:, 0].tolist() == [10 / 8, 11 / 8, 15 / 8, 2]
    assert_allclose(grid.on_points["q"], kinds.value_at(grid.points, 3))

    apio(
        "extract",
        every_kind / "curved-points3",
        tmp_path / "b",
        "--field",
        "place",
        "--points",
        "20",
    )
    check_places(Viewer(tmp_path / "b").grids(0.5), 2 * 3 * 3)
    apio(
        "extract",
        every_kind / "curved-cells3",
        tmp_path / "c",
        "--field",
        "place",
        "--region",
        "1:,2:4,:",
    )
    check_places(Viewer(tmp_path / "c").grids(0.5), 2 * 2 * 6)


def history(apio, source, path, *words):
    apio("extract", source, path, *words)
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_a_probe_or_a_line_is_one_csv_file(apio, every_kind, tmp_path):
    path = tmp_path / "probe.CSV"
    rows = history(
        apio, every_kind / "described", path, "--bounds", "4,3", "--field", "U", "--field", "q"
    )
    assert list(rows[0]) == [
        "step",
        "time",
        "index0",
        "index1",
        "x",
        "y",
        "u",
        "v",
        "'=w%,\"",
        "q[rho]",
        "q[m<]",
        "q[E]",
        "q[T]",
    ]
    assert [(r["step"], r["time"], r["x"], r["y"], r["u"]) for r in rows] == [
        (str(n), str(n / 4), "5", "3", str(6 + n)) for n in kinds.STEPS
    ]

    rows = history(apio, every_kind / "described", path, "--bounds", ":,3.2", "--steps", "2:")
    assert [(r["step"], r["x"]) for r in rows if r["flux"]] == [
        (n, x) for n in "23" for x in "01378"
    ]
    assert len([row for row in rows if row["u"]]) == 8

    rows = history(apio, every_kind / "amr2", path, "--bounds", "0.3,0.3", "--field", "place")
    assert [float(row["place[0]"]) for row in rows] == [0.25, 0.375, 0.3125]
    rows = history(apio, every_kind / "particles", path, "--bounds", "1.1,4,2", "--field", "q")
    assert [(row["step"], row["x"]) for row in rows] == [("1", "0.5"), ("3", "1.125")]
    assert [file.name for file in tmp_path.iterdir()] == ["probe.CSV"]

    assert "no snapshots of those steps" in apio(
        "extract", every_kind / "amr2", path, "--steps", "7:", status=2
    )
    assert "outside the bounds" in apio(
        "extract", every_kind / "amr2", path, "--bounds", "9,9", status=2
    )


def test_bounds_are_not_taken_as_indices_beside_a_mesh(apio, solve, tmp_path):
    words = [solve(1, kinds.write_faces_with_no_mesh), tmp_path / "probe.csv", "--bounds", ".1,.1"]
    (row,) = history(apio, *words)
    assert "p" in row and "flux" not in row
    assert "it has no mesh" in apio("extract", *words, "--field", "flux", status=2)


def paths_in(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            yield from paths_in(node[key], (*path, key))


@pytest.mark.parametrize("name", ["leaves3", "particles", "curved-cells2", "described"])
def test_no_wrong_value_in_a_manifest_crashes_the_tool(apio, every_kind, tmp_path, name):
    data = (every_kind / name / "step-0000000003.h5").read_bytes()
    paths = []
    rechecked(data, lambda manifest, _: paths.extend(paths_in(manifest)))
    pick = random.Random(name)
    files = []
    for *parents, key in pick.sample(paths, min(len(paths), 150)):

        def change(manifest, _, parents=parents, key=key):
            parent = functools.reduce(operator.getitem, parents, manifest)
            other = {str: ["", "rho", "x y", "box"], int: [-1, 0, 1, 3, 2**31, 2**62]}
            parent[key] = pick.choice(other.get(type(parent[key]), [[], {}, None]))

        files.append(tmp_path / f"{len(files)}.h5")
        files[-1].write_bytes(rechecked(data, change))
    runs = [(["verify", *files], {1}), (["ls", *files], {1})]
    runs += [(["repack", file, file.with_suffix("")], {0, 1}) for file in files[:40]]
    for words, statuses in runs:
        limited = ["prlimit", f"--as={1 << 30}", apio.path, *words]
        result = subprocess.run(limited, capture_output=True, text=True, timeout=30)
        assert result.returncode in statuses, result.stderr
        assert "memory" not in (result.stdout + result.stderr).replace(str(tmp_path), "")
