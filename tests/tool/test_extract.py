"""apio extract, on snapshots that are already there."""

import re
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from stored import contents, files, flip_byte, name
from viewers.viewer import Viewer

GRID = (7, 23, 30)


def field(path, key):
    with h5py.File(path) as file:
        return file[key if "/" in key else f"fields/{key}"][()]


@pytest.fixture
def take(apio, meshed, tmp_path):
    """Extracts one field of step 1, and returns its record and its numbers."""

    def run(key, *words):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        result = apio.json("extract", meshed / name(1), tmp_path / "out", "--field", key, *words)
        (record,) = result["snapshots"][0]["fields"]
        return record, field(tmp_path / "out" / name(1), key)

    return run


def test_what_fits_is_taken_whole(apio, sound, tmp_path):
    apio("extract", sound, tmp_path)
    for step in (1, 2, 3):
        assert contents(tmp_path / name(step)) == contents(sound / name(step))
    apio("verify", tmp_path)


def test_the_stride_is_the_finest_that_fits(take, meshed):
    whole = field(meshed / name(1), "stretched cells")
    random = np.random.default_rng(1)
    for _ in range(40):
        low = random.integers(0, GRID)
        high = random.integers(low + 1, np.add(GRID, 1))
        budget = int(np.prod(high - low) ** random.uniform(0, 1.1))
        region = ",".join(f"{a}:{b}" for a, b in zip(low, high, strict=True))
        record, got = take("stretched cells", "--region", region, "--points", budget)

        finest = next(s for s in range(1, 31) if np.prod(-((low - high) // s)) <= budget)
        assert got.shape == (*-((low - high) // finest), 3)
        assert all(low <= record["start"])
        samples = tuple(map(slice, record["start"], high, record["stride"]))
        np.testing.assert_array_equal(got, whole[samples], strict=True)


def test_a_corner_in_full(take, meshed):
    _, got = take("noise", "--region", " :3, 9: ,:")
    assert got.tobytes() == field(meshed / name(1), "noise")[:3, 9:].tobytes()


@pytest.mark.parametrize("key", ["uniform points", "stretched points", "sheet points"])
def test_bounds_take_the_points_within(take, meshed, key):
    whole = field(meshed / name(1), key).reshape(-1, 3)
    inside = (whole[:, 0] >= 1) & (whole[:, 0] <= 3) & (whole[:, 1] <= 2)
    assert 0 < inside.sum() < inside.size
    _, got = take(key, "--bounds", "1:3,:2")
    np.testing.assert_array_equal(got.reshape(-1, 3), whole[inside])


@pytest.mark.parametrize("words", [[], ["--points", "100"], ["--bounds", "1:3,0:2"]])
@pytest.mark.parametrize("mesh", ["uniform", "stretched", "sheet"])
def test_samples_are_shown_where_they_were(take, tmp_path, mesh, words):
    take(f"{mesh} points", *words)
    grid = Viewer(tmp_path / "out").grid(0.25)
    np.testing.assert_allclose(grid.on_points[f"{mesh} points"], grid.points, atol=1e-6)

    record, _ = take(f"{mesh} cells", *words)
    grid = Viewer(tmp_path / "out").grid(0.25)
    held = grid.on_cells[f"{mesh} cells"]
    if mesh == "stretched" and max(record["stride"]) > 1:
        corners = np.array([grid.points[corners] for _, corners in grid.cells])
        assert (corners.min(axis=1) < held).all()
        assert (held < corners.max(axis=1)).all()
    else:
        np.testing.assert_allclose(held, grid.centres(), atol=1e-6)


def test_a_thinned_list_keeps_its_ids(take, tmp_path):
    _, got = take("sheet cells", "--points", "50")
    assert 40 < len(got) <= 50
    ids = field(tmp_path / "out" / name(1), "ids/sheet cells")
    np.testing.assert_array_equal(got[:, :2] - 0.5, np.stack([ids % 1000, ids // 1000], axis=1))


@pytest.mark.parametrize("repacked", [False, True])
def test_it_reads_only_what_it_needs(apio, mesh_solver, tmp_path, repacked):
    source = mesh_solver(tmp_path / "source", "w1", side=200)
    if repacked:
        apio("repack", "--in-place", source)

    def share_read(*words):
        log = tmp_path / "reads"
        trace = ["strace", "-f", "-o", log, "-e", "trace=read,pread64,preadv,preadv2,mmap"]
        command = [apio.path, "extract", source, tmp_path / words[0], "--field", *words[1:]]
        subprocess.run([*trace, "-P", source / name(1), *command], check=True)
        read = sum(map(int, re.findall(r"= (\d+)$", log.read_text(), re.MULTILINE)))
        return read / (source / name(1)).stat().st_size

    assert share_read("all", "noise", "--points", "8M") > 0.95
    assert 0 < share_read("other", "uniform cells") < 0.02
    assert share_read("corner", "noise", "--region", ":20,:20,:20") < 0.1
    assert share_read("coarse", "noise", "--points", "64") < 0.3


def test_damage_that_it_reads_is_not_passed_on(apio, copy, tmp_path):
    with h5py.File(copy / name(2)) as file:
        offset = file["fields/p"].id.get_chunk_info(0).byte_offset
    flip_byte(copy / name(2), offset)
    result = apio.json("extract", copy, tmp_path / "out", status=1)
    assert [each["status"] for each in result["snapshots"]] == ["written", "damaged", "written"]
    assert sorted(files(tmp_path / "out")) == ["series.xmf", name(1), name(3)]


def test_an_extract_does_not_restore(apio, build, mpirun, sound, tmp_path):
    apio("extract", sound, tmp_path)
    result = mpirun(3, build / "tests/bin/known_solver", tmp_path, "", 4, "restore", check=False)
    assert result.returncode != 0
    assert "extract" in result.stderr


def test_only_another_selection_writes_again(apio, sound, tmp_path):
    def statuses(*words):
        result = apio.json("extract", sound, tmp_path, *words)
        return {each["status"] for each in result["snapshots"]}

    assert statuses("--points", "1k") == {"written"}
    assert statuses("--points", "1000") == {"present"}
    assert statuses("--points", "6") == {"written"}
    assert field(tmp_path / name(1), "p").shape == (2, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--field", "q"], "has no field 'q'"),
        (["--field", "p", "--region", "0:2"], "other axes"),
        (["--field", "p", "--region", "4:,:"], "outside its shape"),
        (["--field", "p", "--bounds", "50:60"], "outside the bounds"),
        (["--region", "3:1,:"], "3:1"),
        (["--region", "a:b"], "a:b"),
        (["--bounds", "nan:1"], "nan"),
        (["--points", "0"], "--points"),
        (["--points", "many"], "many"),
    ],
)
def test_a_wrong_call_leaves_nothing(apio, sound, tmp_path, words, cause):
    assert cause in apio("extract", sound, tmp_path / "out", *words, status=2)
    assert not (tmp_path / "out").exists()


def test_snapshots_are_never_overwritten(apio, sound, copy):
    before = files(copy)
    for source in (sound, copy):
        assert "a directory of their own" in apio("extract", source, copy, status=2)
    assert files(copy) == before


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_a_fault_leaves_a_whole_extract_or_none(apio, stumble, meshed, tmp_path, fault):
    def words(n):
        return ["extract", meshed / name(1), tmp_path / str(n), "--field", "stretched cells"]

    status, calls = stumble("0", *words(0))
    assert status == 0
    for n in range(1, len(calls) + 1):
        stumble(f"{n} {fault}", *words(n))
        if (tmp_path / str(n) / name(1)).exists():
            apio("verify", tmp_path / str(n))
        apio(*words(n))
        assert files(tmp_path / str(n)) == files(tmp_path / "0"), calls[n - 1]
