"""The whole API on one rank, in this process."""

import gc
import json
import os
import signal
import subprocess
import time
import weakref

import apio
import h5py
import numpy as np
import pytest


@pytest.fixture
def out(tmp_path):
    with apio.Stream(None, tmp_path, every=1) as stream:
        yield stream


def whole(out, shape):
    return out.box_layout(shape, [0] * len(shape), shape)


def write(out, step):
    with out.step(step, step / 2):
        pass
    out.flush()


def report(directory):
    command = ["apio", "report", "--json", directory]
    return json.loads(subprocess.check_output(command, env=os.environ))


def test_the_stream_keeps_its_arrays_alive_until_it_is_closed(out, tmp_path):
    p = np.arange(6.0)
    alive = weakref.ref(p)
    out.add_field("p", p[1:-1], whole(out, [4]))
    del p
    gc.collect()
    write(out, 1)
    assert alive() is not None
    out.close()
    assert alive() is None
    assert apio.open(tmp_path).p.values.tolist() == [[1, 2, 3, 4]]
    with pytest.raises(apio.OrderError, match="closed"):
        out.flush()


def test_a_layout_may_have_the_ghosts(out, tmp_path):
    p = np.arange(20.0).reshape(4, 5)
    layout = out.box_layout((2, 2), (0, 0), (2, 2), p.shape, (1, 2))
    for name, array in {"p": p, "fortran": np.asfortranarray(p), "view": p[1:3, 2:4]}.items():
        out.add_field(name, array, layout)
    write(out, 1)
    assert (apio.open(tmp_path).to_array() == p[1:3, 2:4]).all()


def test_metadata_and_the_collective_reader(out, tmp_path):
    assert apio.Reader.open(None, tmp_path) is None and out.restore() is None
    u, q, dt = np.arange(6.0).reshape(2, 3), np.ones((2, 3, 2), "f4"), np.array(0.25)
    counts = np.arange(6, dtype="i2")[::2]
    layout = whole(out, (2, 3))
    out.uniform_mesh(layout, "cells", (0, 10), (1, 2))
    for name, array in {"u": u, "v": -u, "q": q}.items():
        out.add_field(name, array, layout)
    out.add_vector("U", ["u", "v"])
    out.name_components("q", ["rho", "E"])
    out.add_value("dt", dt)
    out.add_value("counts", counts)
    out.set_text("u", "units", "µm/s")
    out.set_attribute(None, "Re", 100.0)
    out.set_attribute(None, "sizes", [1, 2])
    write(out, 1)
    dt[()], counts[:] = 0.5, 7
    write(out, 2)
    assert out.restore_from(tmp_path / "step-0000000001.h5") == apio.Moment(1, 0.5)
    assert (dt, counts.tolist()) == (0.25, [0, 2, 4])

    with apio.Reader.open(None, tmp_path) as reader:
        assert (reader.moment(), reader.steps()) == ((2, 1.0), [1, 2])
        assert (reader.names(), reader.names("components", "q")) == (["u", "v", "q"], ["rho", "E"])
        assert (reader.shape("q"), reader.dtype("q"), reader.components("q")) == ((2, 3), "f4", 2)
        assert reader.box("u", (1, 1), (1, 2)).tolist() == [[4, 5]]
        assert np.array_equal(reader.field("q"), q)
        assert reader.axis("u", 1).tolist() == [11, 13, 15]
        assert reader.value("counts").tolist() == [7, 7, 7]
        assert (reader.attribute("u", "units"), reader.attribute(None, "Re")) == ("µm/s", 100)
        with pytest.raises(apio.ArgumentError, match="outside"):
            reader.box("u", (0, 0), (10**9, 10**9))

    series = apio.open(tmp_path)
    assert series.x.values.tolist() == [11, 13, 15] and series.u.units == "µm/s"
    assert series.q.component.values.tolist() == ["rho", "E"]
    assert np.array_equal(series.U[0].sel(component_1="v"), -u)
    assert series.dt.values.tolist() == [0.25, 0.5] and series.counts[1].values.tolist() == [7] * 3
    assert (series.Re, series.sizes["time"], series.attrs["sizes"].tolist()) == (100, 2, [1, 2])


def test_particles(out, tmp_path):
    ids, state = np.arange(10), {"xy": np.zeros((0, 2))}
    drops = out.particle_layout(lambda: len(state["xy"]))
    out.add_field("id", ids[::-1], drops)
    out.add_moving_field("xy", lambda: state["xy"], drops)
    out.mesh_from_field(drops, "xy")
    for step, count in enumerate([3, 0, 5]):
        with out.step(step, step):
            state["xy"] = np.full((2, count), step + 1.0).T
    ids[:], state["xy"] = 0, np.zeros((3, 2))
    assert out.restore(0).step == 0
    assert ids.tolist() == [0] * 7 + [7, 8, 9] and (state["xy"] == 1).all()

    series = apio.open(tmp_path)
    assert series.particle_count.values.tolist() == [3, 0, 5]
    assert series.xy.count(["particle", "component"]).values.tolist() == [6, 0, 10]
    assert series.id[0].values.tolist() == [9, 8, 7, -(2**63), -(2**63)]
    assert series.id.positions == "xy"


def test_an_array_that_is_too_short_costs_one_snapshot(tmp_path):
    out = apio.Stream(None, tmp_path, every=1)
    drops = out.particle_layout(5)
    out.add_field("id", np.arange(4), drops)
    with pytest.raises(apio.ArgumentError, match="4 entries, but there are 5 particles"):
        write(out, 1)
    drops.count = 4
    with out.step(2, 2):
        pass
    with pytest.raises(apio.Error, match="'id'"):
        out.close()
    assert apio.open(tmp_path).step.values.tolist() == [2]


def test_blocks_and_a_regrid(out, tmp_path):
    blocks = [apio.Block(0, (0, 0), (4, 4)), apio.Block(1, (2, 4), (2, 4))]
    arrays = [np.ones((6, 6)), np.asfortranarray(np.arange(24.0).reshape(4, 6))]
    layout = out.block_layout((4, 4), 2, (1, 1), blocks[:1])
    out.uniform_mesh(layout, "cells", (0, 0), (1, 1))
    out.add_block_field("rho", lambda block: arrays[block], layout)
    write(out, 1)
    with out.step(2, 2):
        finer = out.block_layout((4, 4), 2, (1, 1), blocks)
        out.set_layout("rho", None, finer)
        out.free_layout(finer)
    inside = arrays[1][1:-1, 1:-1].copy()
    arrays[1][:] = -1
    assert out.restore().step == 2
    assert np.array_equal(arrays[1][1:-1, 1:-1], inside) and (arrays[1][0] == -1).all()
    with apio.Reader.open(None, tmp_path) as reader:
        assert (reader.blocks("rho"), reader.refinement("rho")) == (blocks, 2)
        assert np.array_equal(reader.block("rho", blocks[1]), inside)

    series, fine = apio.open(tmp_path), apio.open(tmp_path, level=1)
    assert (series.rho == 1).all() and fine.x.values[:2].tolist() == [0.25, 0.75]
    assert np.array_equal(series.rho_level_1, fine.rho, equal_nan=True)
    assert fine.rho.count(["x", "y"]).values.tolist() == [0, 8]
    assert np.array_equal(fine.rho[1, 2:4, 4:], inside)


def test_an_unstructured_mesh(out, tmp_path):
    points, cells = out.list_layout(4, [7, 5, 3, 1]), out.list_layout(2)
    places, shapes = [[0, 0], [1, 0], [1, 1], [0, 1]], [apio.CellShape.TRIANGLE, 7]
    with pytest.raises(apio.ArgumentError, match="corners has 6 numbers, and the shapes need 7"):
        out.unstructured_mesh(points, places, cells, shapes, [0, 1, 2, 3, 0, 2])
    out.unstructured_mesh(points, places, cells, shapes, [0, 1, 2, 3, 0, 2, 3])
    out.add_field("T", np.arange(4.0), points)
    out.add_field("p", np.arange(2.0), cells)
    write(out, 1)
    series = apio.open(tmp_path).isel(time=0)
    assert (series["T"].dims, series.p.dims) == (("point",), ("cell",))
    assert series.point_id.values.tolist() == [7, 5, 3, 1]
    assert series.mesh_points[:, :2].values.tolist() == places
    assert series.mesh_topology[1:4].values.tolist() == [0, 1, 2]
    with apio.Reader.open(None, tmp_path) as reader:
        assert reader.ids("T", 1).tolist() == [5, 3, 1]


def test_a_device_field(tmp_path):
    device, broken = np.arange(1 << 20, dtype="i8"), []

    def fetch(host, offset):
        if broken:
            raise KeyError("the device is gone")
        host[:] = device[offset : offset + host.size]

    def store(host, offset):
        device[offset : offset + host.size] = host

    out = apio.Stream(None, tmp_path, every=1)
    out.add_device_field("T", fetch, store, whole(out, device.shape), dtype=device.dtype)
    write(out, 1)
    device[:] = 0
    assert out.restore().step == 1 and np.array_equal(device, np.arange(1 << 20))
    broken.append(True)
    with pytest.raises(KeyError, match="the device is gone"):
        write(out, 2)
    with pytest.raises(apio.ResourceError, match="fetch function of device field 'T'"):
        out.close()


def test_requests_and_a_stop_signal(tmp_path):
    p, due = np.zeros((2, 2), order="F"), []
    with apio.Stream(None, tmp_path, "every=100", stop_signal="USR1") as out:
        out.add_field("p", p, whole(out, p.shape))
        while not out.stop_requested():
            step = len(due) + 1
            with out.step(step, step):
                p[:] = step
                if step == 2:
                    out.request_snapshot()
                if step == 4:
                    signal.raise_signal(signal.SIGUSR1)
                due.append(out.snapshot_due())
    series = apio.open(tmp_path)
    assert due[:4] == [False, True, False, False]
    assert series.step.values.tolist() == [2, len(due)] and (series.p == series.step).all()


def test_views_and_swapped_arrays_are_lent(tmp_path):
    padded, q, pair = np.zeros((34, 34)), np.zeros((2, 34, 34)), [np.zeros((32, 32)) for _ in "ab"]
    with apio.Stream(None, tmp_path, every=1, check="on") as out:
        layout = whole(out, (32, 32))
        out.add_field("view", padded[1:-1, 1:-1], layout)
        out.add_field("variable", q[1, 1:-1, 1:-1], layout)
        out.add_field("unmarked", q[0, 1:-1, 1:-1], layout)
        out.add_moving_field("swapped", lambda: pair[0], layout)
        for step in range(1, 7):
            with out.step(step, step):
                pair.reverse()
                for array in (padded, q[1], pair[0]):
                    apio.iwait(array)
                    array[...] = step
                    apio.iwrite(array)
    written = json.loads((tmp_path / "report.json").read_text())
    lent = {field["name"]: field["queued_at_lu"] for field in written["fields"]}
    assert lent == {"view": 6, "variable": 6, "unmarked": 0, "swapped": 6}
    assert written["language"] == "python"


def test_a_wrong_mark_is_named_in_pythons_words(tmp_path):
    p = np.zeros((6, 6))
    words = "between its apio.iwrite and Stream.end_step"
    with (
        pytest.raises(apio.CheckError, match=words),
        apio.Stream(None, tmp_path, every=1, check="on") as out,
    ):
        out.add_field("p", p[1:-1, 1:-1], whole(out, (4, 4)))
        with out.step(1, 1):
            apio.iwait(p)
            apio.iwrite(p)
            p += 1


def test_segments_show_where_the_marks_belong(tmp_path):
    u, state = np.zeros((10, 10)), {"p": np.zeros((8, 8))}
    with apio.Stream(None, tmp_path, every=4) as out:
        layout = whole(out, (8, 8))
        out.add_field("u", u[1:-1, 1:-1], layout)
        out.add_moving_field("p", lambda: state["p"], layout)
        for step in range(1, 13):
            with out.step(step, step):
                for name in ("forces", "momentum", "pressure", "probes"):
                    apio.segment(name.upper().lower())  # A str that does not last.
                    time.sleep(0.002)
                    if name == "momentum":
                        u += 1
                    elif name == "pressure":
                        state["p"] += 1
    apio.segment(None)
    found = report(tmp_path)
    marks = {each["field"]: (each["fu_between"], each["lu_between"]) for each in found["marks"]}
    assert marks == {
        "u": (["forces", "momentum"], ["momentum", "pressure"]),
        "p": (["momentum", "pressure"], ["pressure", "probes"]),
    }


def test_a_read_only_array_is_written_but_not_restored(out, tmp_path):
    out.add_field("p", np.broadcast_to(np.arange(3.0), (2, 3)), whole(out, (2, 3)))
    write(out, 1)
    with h5py.File(tmp_path / "step-0000000001.h5") as file:
        assert file["fields/p"][()].tolist() == [[0, 1, 2]] * 2
    with pytest.raises(apio.ArgumentError, match="'p' is read-only"):
        out.restore()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda out, at: out.add_field("q", [1.0, 2.0], at), "must be a NumPy array"),
        (lambda out, at: out.add_field("q", np.zeros(2, complex), at), "its .real and its .imag"),
        (lambda out, at: out.add_field("q", np.zeros(2, "u8"), at), "dtype uint64"),
        (lambda out, at: out.add_field("q", np.zeros((2, 2, 2)), at), r"shape \(2, 2, 2\)"),
        (lambda out, at: out.add_field("q", np.zeros(2), None), "None is not a layout"),
        (lambda out, at: out.add_field("a\0b", np.zeros(2), at), "NUL"),
        (lambda out, at: out.add_field("p", np.zeros(2), at), "'p' is repeated"),
        (lambda out, at: out.add_moving_field("q", lambda: 1 / 0, at), "ZeroDivisionError"),
        (lambda out, at: out.add_value("dt", 0.1), "must be a NumPy array"),
        (lambda out, at: out.box_layout((2, 2), (0,), (2, 2)), "start must have 2 numbers"),
        (lambda out, at: out.box_layout((2.5,), (0,), (2,)), "must be integers"),
        (lambda out, at: out.list_layout(3, [1, 2]), "global_ids must have 3 numbers"),
        (lambda out, at: out.uniform_mesh(at, "faces", [0], [1]), "'cells' or 'points'"),
        (lambda out, at: out.rectilinear_mesh(at, "cells", [[0, 1]]), "must have 3 numbers"),
        (lambda out, at: out.name_components("p", ["a", "b"]), "has 1 components, not 2"),
        (lambda out, at: out.set_layout("p", np.zeros(2, "f4"), at), "now has 1 x float32"),
        (lambda out, at: (out.free_layout(at), out.free_layout(at)), "has been freed"),
        (lambda out, at: apio.Stream(None, "unused", evry=1), "evry"),
        (lambda out, at: apio.Stream("world", "unused"), "mpi4py communicator or None"),
    ],
)
def test_bad_input_is_named_and_the_stream_goes_on(out, tmp_path, call, cause):
    layout = whole(out, [2])
    out.add_field("p", np.ones(2), layout)
    with pytest.raises(apio.ArgumentError, match=cause):
        call(out, layout)
    write(out, 1)
    assert list(apio.open(tmp_path)) == ["p"]


def test_errors_have_their_classes_and_pythons_names(out, tmp_path):
    with pytest.raises(apio.OrderError, match=r"Stream\.begin_step must come first"):
        out.end_step()
    with pytest.raises(apio.BusyError):
        apio.Stream(None, tmp_path)
