"""Fields whose boxes have one shape are plain chunked datasets, which any HDF5 program takes."""

import subprocess

import h5py
import numpy as np
import pytest


@pytest.mark.parametrize(
    ("ranks", "options", "chunked"),
    [(1, "", True), (3, "", True), (5, "", False), (2, "files=2", False)],
)
def test_even_boxes_are_chunks(mesh_solver, tmp_path, ranks, options, chunked):
    mesh_solver(tmp_path, "w1", ranks, options, side=12)
    with h5py.File(tmp_path / "step-0000000001.h5") as file:
        field = file["fields/noise"]
        assert field.is_virtual != chunked
        assert not chunked or field.id.get_num_chunks() == ranks


def test_h5repack_compresses_a_snapshot_as_a_job_wrote_it(sound, tmp_path):
    source, packed = sound / "step-0000000003.h5", tmp_path / "packed.h5"
    subprocess.run(["h5repack", "-m", "1", "-f", "GZIP=1", source, packed], check=True)
    with h5py.File(source) as before, h5py.File(packed) as after:
        assert after["fields/p"].compression == "gzip"
        for name, field in before["fields"].items():
            np.testing.assert_array_equal(after["fields"][name], field, strict=True)


@pytest.mark.parametrize("options", ["", "files=2"])
def test_opening_it_read_write_does_no_damage(apio, mesh_solver, tmp_path, options):
    source = mesh_solver(tmp_path / "source", "w1", 2, options)
    apio("repack", source, tmp_path / "packed")
    for directory in (source, tmp_path / "packed"):
        with h5py.File(directory / "step-0000000001.h5", "r+") as file:
            assert file["fields/noise"][()].size == 12**3
        apio("verify", directory)
