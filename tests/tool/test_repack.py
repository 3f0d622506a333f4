"""apio repack."""

import shutil
import subprocess

import h5py
import numpy as np
import pytest
from stored import contents, files, flip_byte, name


@pytest.fixture(scope="module")
def packed(apio, meshed, tmp_path_factory):
    directory = tmp_path_factory.mktemp("packed") / "results"
    before = files(meshed)
    assert apio.json("repack", meshed, directory)["repacked"]
    assert files(meshed) == before
    return directory


@pytest.fixture(scope="module")
def in_parts(solve):
    """Only step 3."""
    return solve(3, options="files=2,keep=1")


def test_noise_nans_and_empty_fields_come_back_exactly(apio, meshed, packed):
    with h5py.File(packed / name(1)) as file:
        assert file["fields/empty"].shape == (0, 4)
        odd = file["fields/noise"][0, 0, :3].view("u8")
        assert list(odd) == [1 << 63, 0x7FF0000000000123, 0xFFF8000000ABCDEF]
    for step in (1, 2):
        assert contents(packed / name(step)) == contents(meshed / name(step))
    assert "are equal" in apio("diff", meshed, packed)
    apio("verify", packed)


def test_every_type_and_odd_names(apio, sound, tmp_path):
    apio("repack", sound / name(3), tmp_path)
    assert sorted(files(tmp_path)) == ["series.xmf", name(3)]
    assert contents(tmp_path / name(3)) == contents(sound / name(3))


def test_fields_are_plain_chunks_and_smaller(meshed, packed):
    with h5py.File(packed / name(1)) as file:
        assert file.attrs["apio_format_version"] == 4
        field = file["fields/uniform cells"]
        assert not field.is_virtual
        assert (field.compression, field.shuffle) == ("gzip", True)
        assert field.id.get_storage_size() < field.nbytes / 10
    assert (packed / name(1)).stat().st_size < (meshed / name(1)).stat().st_size / 4


def test_hdf5_tools_copy_it(packed, tmp_path):
    subprocess.run(["h5repack", "-f", "NONE", packed / name(1), tmp_path / "plain.h5"], check=True)
    assert contents(tmp_path / "plain.h5") == contents(packed / name(1))


def test_parts_become_one_file(apio, in_parts, tmp_path):
    apio("repack", in_parts, tmp_path / "out")
    alone = (tmp_path / "out" / name(3)).rename(tmp_path / name(3))
    shutil.rmtree(tmp_path / "out")
    assert contents(alone) == contents(in_parts / name(3))
    apio("verify", alone)


@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_it_restores_and_the_run_goes_on(apio, mesh_solver, packed, tmp_path, ranks):
    directory = mesh_solver(shutil.copytree(packed, tmp_path / "run"), "r1 r2 w3", ranks)
    assert (directory / name(3)).exists()
    apio("verify", directory)


@pytest.mark.parametrize("seed", range(3))
def test_fields_of_several_chunks(apio, mesh_solver, tmp_path, seed):
    random = np.random.default_rng(seed)
    side, writers, readers = random.integers(33, 70), *random.integers(1, 5, 2)
    source = mesh_solver(tmp_path / "source", "w5", writers, side=side)
    apio("repack", source, tmp_path / "out")
    with h5py.File(tmp_path / "out" / name(5)) as file:
        assert file["fields/noise"].id.get_num_chunks() > 1
    assert contents(tmp_path / "out" / name(5)) == contents(source / name(5))
    mesh_solver(tmp_path / "out", "r5", readers, side=side)


def test_a_damaged_chunk_is_found(apio, packed, tmp_path):
    path = shutil.copy(packed / name(1), tmp_path)
    with h5py.File(path) as file:
        offset = file["fields/noise"].id.get_chunk_info(0).byte_offset
    flip_byte(path, offset + 100)
    assert "noise" in apio("verify", path, status=1)


def test_a_second_call_writes_nothing(apio, meshed, packed):
    before = files(packed)
    again = apio.json("repack", meshed, packed)
    assert [each["status"] for each in again["snapshots"]] == ["present", "present"]
    assert files(packed) == before


def test_branches_come_along(apio, mesh_solver, tmp_path):
    source = mesh_solver(tmp_path / "source", "w1 w2 r1 s1 w2")
    apio("repack", source, tmp_path / "out")
    assert files(tmp_path / "out").keys() == files(source).keys()
    for path in (name(2), f"branches/1/{name(2)}"):
        assert contents(tmp_path / "out" / path) == contents(source / path)


@pytest.mark.parametrize("in_place", [False, True])
def test_damage_is_not_given_a_new_checksum(apio, copy, tmp_path, in_place):
    with h5py.File(copy / name(2)) as file:
        offset = file["fields/p"].id.get_chunk_info(0).byte_offset
    flip_byte(copy / name(2), offset)
    damaged = (copy / name(2)).read_bytes()
    words = ["--in-place", copy] if in_place else [copy, tmp_path / "out"]
    result = apio.json("repack", *words, status=1)
    assert [each["status"] for each in result["snapshots"]] == ["written", "damaged", "written"]
    assert (copy / name(2)).read_bytes() == damaged
    assert not (tmp_path / "out" / name(2)).exists()


def test_another_snapshot_is_never_overwritten(apio, meshed, copy):
    before = files(copy)
    assert "is not the snapshot that would go there" in apio("repack", meshed, copy, status=2)
    assert "--in-place" in apio("repack", copy, copy, status=2)
    assert files(copy) == before


def test_a_live_job_is_copied_but_left_alone(apio, paused_job, tmp_path):
    job = paused_job(tmp_path / "run", "w1 p w2")
    job.paused()
    assert "in use" in apio("repack", "--in-place", tmp_path / "run", status=2)
    apio("repack", tmp_path / "run", tmp_path / "out")
    job.go()
    assert job.wait() == 0
    assert contents(tmp_path / "out" / name(1)) == contents(tmp_path / "run" / name(1))


@pytest.mark.parametrize("fault", ["kill", "fail", "flip"])
def test_in_place_loses_nothing_at_any_call(apio, stumble, in_parts, tmp_path, fault):
    wanted = contents(in_parts / name(3))
    status, calls = stumble("0", "repack", "--in-place", shutil.copytree(in_parts, tmp_path / "0"))
    assert status == 0
    assert sorted(files(tmp_path / "0")) == ["report.json", "series.xmf", name(3)]

    kinds = [kind for kind, _ in calls]
    named = calls.index(("rename", str(tmp_path / "0" / name(3))))
    removed = next(
        i for i, (kind, path) in enumerate(calls) if kind == "remove" and "parts" in path
    )
    assert kinds[named - 1] == "sync"
    assert ("sync", str(tmp_path / "0")) in calls[named:removed]

    for n, kind in enumerate(kinds, 1):
        if fault == "flip" and not kind.startswith("write"):
            continue
        directory = shutil.copytree(in_parts, tmp_path / str(n))
        status, _ = stumble(f"{n} {fault}", "repack", "--in-place", directory)
        assert status != 0 or fault != "kill"
        assert contents(directory / name(3)) == wanted, calls[n - 1]
        apio("verify", directory)
        apio("repack", "--in-place", directory)
        assert files(directory).keys() == files(tmp_path / "0").keys(), calls[n - 1]
