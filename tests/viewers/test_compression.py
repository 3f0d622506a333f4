"""Compression and tuned writes, as h5py, h5dump, ParaView and the tool see them."""

import json
import os
import resource
import shutil
import subprocess

import h5py
import kinds
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from solver import ApioError, pointer
from test_kinds import check
from viewer import Viewer

FIRST = "step-0000000001.h5"
# The options, and the bits and the tolerance that they mean.
BOUNDS = {
    "compress=on": (None, None),
    "bits=10": (10, None),
    "bits=1": (1, None),
    "bits=30": (30, None),
    "tolerance=1e-3": (None, 1e-3),
    "tolerance=1e300": (None, 1e300),
    "tolerance=1e-300": (None, 1e-300),
    "bits=7,tolerance=0.3": (7, 0.3),
}


def fields_for(seed):
    """Noise of every bit pattern, smooth waves, repeats and special numbers, in odd shapes."""
    random = np.random.default_rng(seed)
    shape = (int(random.integers(150, 400)), int(random.integers(200, 500)))
    wave = 3 * np.sin(np.arange(np.prod(shape) * 3) / 977).reshape(*shape, 3) + 1
    fields = {}
    for kind in ("f8", "f4"):
        info = np.finfo(kind)
        special = [np.nan, np.inf, info.max, info.tiny, info.tiny / 3, info.smallest_subnormal, 0]
        noise = np.frombuffer(random.bytes(np.prod(shape) * info.bits // 8), kind).copy()
        noise[:14] = [*special, *(-np.array(special, kind))]
        fields[f"noise {kind}"] = noise.reshape(shape)
        fields[f"wave {kind}"] = (wave + random.normal(0, 0.01, wave.shape)).astype(kind)
        fields[f"tiny {kind}"] = random.normal(size=(3, 5)).astype(kind)
    fields["rows"] = np.tile(random.normal(size=shape[1]), (shape[0], 1))
    fields["count"] = random.integers(-(2**62), 2**62, shape) >> random.integers(0, 62, shape)
    fields["skewed"] = random.geometric(0.05, shape).astype("i4")
    fields["mask"] = random.integers(0, 3, shape).astype("u1")
    return fields


def write_once(job, name, options, fields):
    out = job.open(name, options)
    for field, whole in fields.items():
        out.add(field, out.box(whole.shape[:2]), whole)
    kept, out.fields = out.fields, {}  # The step must not add to them.
    out.finish(1)
    return kept


def write_with_each_bound(job):
    for seed, options in enumerate(BOUNDS):
        write_once(job, str(seed), options, fields_for(seed))
        write_once(job, f"{seed}-raw", "", fields_for(seed))


@pytest.fixture(scope="module")
def bounded(solve):
    return solve(3, write_with_each_bound)


def check_bound(name, stored, given, bits, tolerance):
    found = stored[()]
    if given.dtype.kind != "f" or bits is tolerance is None:
        assert found.tobytes() == given.tobytes(), name
        assert not stored.attrs
        return
    info = np.finfo(given.dtype)
    assert stored.attrs.get("apio_bits") == (bits if bits and bits < info.nmant else None)
    assert stored.attrs.get("apio_tolerance") == tolerance
    ordinary = (abs(given) >= info.tiny) & (abs(given) < info.max)
    assert found[~ordinary].tobytes() == given[~ordinary].tobytes(), name
    exact = given[ordinary].astype(np.longdouble)
    error = found[ordinary] - exact
    assert bits is None or np.all(abs(error) <= abs(exact) / 2 ** (bits + 1)), name
    assert tolerance is None or np.all(abs(error) <= tolerance), name
    if name == "wave f8" and bits != 1 and tolerance not in (1e300, 1e-300):
        assert abs(np.mean(error * np.sign(exact))) < 0.02 * np.std(error), "biased"


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("seed", "options"), list(enumerate(BOUNDS)))
def test_every_number_keeps_its_bound_from_a_job_and_from_repack(
    apio, bounded, tmp_path, seed, options
):
    flags = [f"--{word}" for word in options.split(",") if word != "compress=on"]
    apio("repack", bounded / f"{seed}-raw", tmp_path / "copy", *flags)
    for directory in (bounded / str(seed), tmp_path / "copy"):
        with h5py.File(directory / FIRST) as file:
            for name, given in fields_for(seed).items():
                check_bound(name, file["fields"][name], given, *BOUNDS[options])
        assert "is sound" in apio("verify", directory)
    assert "equal" in apio("diff", bounded / str(seed), tmp_path / "copy")


def test_h5dump_and_extract_read_it(apio, bounded, tmp_path):
    words = [
        "h5dump",
        "-d",
        "/fields/rows",
        "-b",
        "LE",
        "-o",
        tmp_path / "rows",
        bounded / "0" / FIRST,
    ]
    subprocess.run(
        words, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"HDF5_PLUGIN_PRELOAD": "::"}
    )
    assert (tmp_path / "rows").read_bytes() == fields_for(0)["rows"].tobytes()
    apio("extract", bounded / "1", tmp_path / "part", "--field", "wave f8", "--region", "7:99,5:")
    with h5py.File(tmp_path / "part" / FIRST) as part, h5py.File(bounded / "1" / FIRST) as whole:
        assert_array_equal(part["fields/wave f8"], whole["fields/wave f8"][7:99, 5:])
        assert part["fields/wave f8"].attrs["apio_bits"] == 10


def write_sizes(job):
    shape = (2048, 4096)
    noise = np.frombuffer(np.random.default_rng(1).bytes(8 * np.prod(shape)), "f8").reshape(shape)
    # One rank's half compresses, and the other's does not.
    half = np.where(np.arange(shape[1]) < shape[1] // 2, noise, 0)
    write_once(job, "noise", "compress=on", {"a": noise})
    write_once(job, "half", "compress=on", {"a": half})


def test_a_file_is_as_long_as_its_compressed_data(apio, solve):
    directory = solve(2, write_sizes)
    assert 1 <= (directory / "noise" / FIRST).stat().st_size / 2**26 < 1.001
    assert 0.5 <= (directory / "half" / FIRST).stat().st_size / 2**26 < 0.503
    assert "a ratio of 2.00" in apio("report", directory / "half")
    shutil.rmtree(directory)


def test_a_damaged_chunk_is_an_error_in_bounded_memory(apio, bounded, tmp_path):
    data = (bounded / "1" / FIRST).read_bytes()
    random = np.random.default_rng(2)
    paths = []
    for at in random.integers(8192, len(data), 40):
        paths.append(tmp_path / f"{len(paths)}.h5")
        paths[-1].write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20,) * 2)

    result = subprocess.run(
        [apio.path, "verify", "--json", *paths], capture_output=True, preexec_fn=limit
    )
    assert [each["status"] for each in json.loads(result.stdout)["snapshots"]] == ["damaged"] * 40


def write_own_bounds(job):
    wave = np.sin(np.arange(60.0)).reshape(6, 10)
    out = job.open("own", "bits=4 fine p:20 T:ALL A:2 V:all,tolerance = u:1e-2")
    cells = out.box((6, 10))
    for name in ("q", "fine p", "T", "u", "v", "w"):
        out.add(name, cells, wave)
    out.add("xy", cells, np.stack([wave, wave], axis=-1))
    out.vector("A", "u", "v")
    out.vector("V", "u", "v")
    out.call("mesh_from_field", cells, b"xy")
    with pytest.raises(ApioError, match="does not restore"):
        out.restore(-1)
    out.finish(1)

    out = job.open("own", "mode=off")
    out.add("T", out.box((6, 10)), 0 * wave)
    out.restore(1)
    assert_array_equal(out.fields["T"][1], (wave + 1)[out.box((6, 10)).mine])
    out.add("q", out.box((6, 10)), wave)
    with pytest.raises(ApioError, match=r"'q' of .* is rounded"):
        out.restore(1)
    with pytest.raises(ApioError, match="kept for the file format"):
        out.call("set_attribute", b"T", b"apio_bits", pointer([1], "i4"), 3, 1)
    out.call("close")

    out = job.open("misspelt", "bits=4 t:all")
    out.add("T", out.box((6, 10)), wave)
    with pytest.raises(
        ApioError, match="bits names 't', which is no field or vector; there are 'T'"
    ):
        out.step(1)
    out.call("close")


def test_a_field_has_its_own_bound_and_a_rounded_one_does_not_restore(apio, solve, tmp_path):
    directory = solve(2, write_own_bounds) / "own"
    with h5py.File(directory / FIRST) as file:
        found = {name: dict(field.attrs) for name, field in file["fields"].items()}
    rounded = {"q": {"apio_bits": 4}, "w": {"apio_bits": 4}, "fine p": {"apio_bits": 20}}
    assert found == rounded | {"T": {}, "u": {"apio_tolerance": 1e-2}, "v": {}, "xy": {}}
    assert "rounded already" in apio("repack", directory, tmp_path / "a", "--bits=3", status=1)
    assert "no exact snapshot" in apio("repack", "--in-place", directory, "--bits=3", status=2)
    apio("repack", directory, tmp_path / "b", "--bits=T:3")
    assert "exists" in apio("repack", directory, tmp_path / "b", status=2)


def write_kinds(job):
    for name in kinds.FORESTS:
        kinds.write_forest(job, name)
    kinds.write_particles(job)
    kinds.write_moving_mesh(job)
    kinds.write_described(job)


def test_every_kind_is_shown_and_restored(apio, solve, every_kind):
    env = {"APIO_OPTIONS": "compress=on"}
    directory = solve(2, write_kinds, env=env)
    for name in (*kinds.FORESTS, "particles", "moving", "described"):
        assert apio.json("diff", directory / name, every_kind / name)["equal"]
        assert (directory / name / FIRST).read_bytes().count(b'"codec":"raw"') == 0
        check(name, Viewer(directory / name).grids(0.75), 3)
    solve(3, kinds.restore_blocks, directory / "amr2", env=env)


def write_large(job):
    wave = np.sin(np.arange(2.0**20)).reshape(1024, 1024)
    for name, options in (("tuned", ""), ("fixed", "direct=auto,piece=4MiB,writes=1")):
        out = job.open(name, options)
        out.add("a", out.box(wave.shape), wave)
        out.finish(*range(1, 9))


def test_the_settings_are_tried_in_turn_and_give_equal_files(apio, solve):
    directory = solve(2, write_large)
    for path in (directory / "tuned").glob("step-*"):
        assert path.read_bytes() == (directory / "fixed" / path.name).read_bytes()
    tried = json.loads((directory / "tuned/report.json").read_text())["tuning"]["settings"]
    assert [each["trials"] > 0 < each["cost_seconds"] for each in tried] == [True] * 4
    assert "piece=1024KiB  writes=4" in apio("report", directory / "tuned")
    assert "writes=4" not in apio("report", directory / "fixed")
    shutil.rmtree(directory)
