"""A Python solver, watched and steered through the tool."""

import subprocess

import apio
import numpy as np


def test_a_solver_is_watched_rewound_and_set(tmp_path):
    live, seen = tmp_path / "live", tmp_path / "seen"
    orders = """apio watch live seen --once --steps 20: --field u --region 1:3,2:
        apio steer live rewind 5
        apio steer live set gain=2
        apio steer live stop"""
    u = np.arange(48.0).reshape(4, 12)[:, ::2]  # It cannot be borrowed, so the stream has a copy.
    first = u.copy()
    with apio.Stream(None, live, every=0, steer=True) as out:
        out.add_field("u", u, out.box_layout(u.shape, [0, 0], u.shape))
        gain = out.add_control("gain", 1)
        with subprocess.Popen(["bash", "-ec", orders], cwd=tmp_path) as user:
            step = 0
            while not out.stop_requested() and not user.poll():
                step += 1
                with out.step(step, step):
                    u += gain
                    if step in (5, 10):
                        out.request_snapshot()
                if (back := out.rewind_requested()) is not None:
                    step = out.restore(back).step
    assert user.returncode == 0
    window = apio.open(seen)
    np.testing.assert_array_equal(window["u"][0], first[1:3, 2:] + window.step.item())
    assert apio.open(live, branch=1).step.values.tolist() == [10]
    assert apio.open(live)["gain"].values[[0, -1]].tolist() == [1, 2]
    np.testing.assert_array_equal(apio.open(live)["u"][-1], u)
