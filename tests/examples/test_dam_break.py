"""The dam break, against an experiment and against what must hold of any flow of two fluids."""

import numpy as np
import pytest
from solver_output import last_fall, read_snapshots

WIDTH = 0.05715  # The column's, a. It is 2a high, in a tank of 6a x 3a x 2a.
GRAVITY = 9.81

# Martin and Moyce (1952): the front's distance over a, by t * sqrt(2g / a).
MARTIN_AND_MOYCE = {
    0.832: 1.217,
    1.219: 1.474,
    1.997: 2.292,
    2.547: 2.995,
    3.345: 4.134,
    4.034: 4.944,
}


@pytest.fixture(scope="module")
def collapse(solve):
    return solve("damBreak", "--cells=48,24,4", "--steps=240", "--apio=every=5")


@pytest.fixture(scope="module")
def splash(solve):
    """Half a column, whose edges lie inside cells, until it has run up the far wall and fallen."""
    flags = ("--cells=20,11,7", "--span=0.5", "--steps=240", "--tolerance=1e-8", "--apio=every=8")
    return solve("damBreak", *flags, ranks=2)


def test_front_matches_martin_and_moyce(collapse):
    times = [each.time * np.sqrt(2 * GRAVITY / WIDTH) for each in collapse.values()]
    fronts = [last_fall(each["alpha"][:, 0].mean(axis=0), 0.5, 6) for each in collapse.values()]
    assert times[-1] > max(MARTIN_AND_MOYCE)
    computed = np.interp(list(MARTIN_AND_MOYCE), times, fronts)
    measured = np.array(list(MARTIN_AND_MOYCE.values()))
    print(f"\nfront {computed.round(2)}, off by {(100 * (computed / measured - 1)).round(1)}%")
    np.testing.assert_allclose(computed, measured, rtol=0.15)


def test_interface_stays_sharp(collapse):
    """Upwind transport alone would spread it over many cells."""
    alpha = collapse[240]["alpha"][1]
    mixed_per_column = ((alpha > 0.05) & (alpha < 0.95)).sum(axis=0)
    assert mixed_per_column[:32].mean() < 2.5


def test_water_is_conserved(splash):
    assert max(each["alpha"][:, 2:, -1].max() for each in splash.values()) > 0.5, "no splash"
    drift = max(abs(each["alpha"].mean() * 18 - 1) for each in splash.values())
    print(f"\nwater's volume is off by at most {drift:.1e}")
    assert drift < 1e-8


def test_fraction_stays_within_0_and_1(collapse, splash):
    alphas = [each["alpha"] for each in (*collapse.values(), *splash.values())]
    excess = max(max(-alpha.min(), alpha.max() - 1) for alpha in alphas)
    print(f"\nalpha leaves [0, 1] by at most {excess:.1e}")
    assert excess < 1e-14


def test_half_a_column_spreads_across_the_tank(splash):
    far_side = np.s_[-1, 0, :]
    assert splash[8]["alpha"][far_side].max() < 1e-3
    assert splash[80]["alpha"][far_side].max() > 0.5


def test_floor_carries_the_weight_of_settled_water(solve):
    flags = ("--cells=12,12,1", "--viscosity=1", "--gravity=5", "--steps=1500", "--apio=every=0")
    settled = solve("damBreak", *flags)[1500]
    assert np.abs(settled["U"][settled["alpha"] > 0.5]).max() < 0.01
    rho = 1 + 999 * settled["alpha"][0]
    weight = 5 * (rho[1:] + rho[:-1]).sum(axis=0) / 2 * 3 * WIDTH / 12
    assert settled["p"][0, -1].mean() == pytest.approx(0, abs=1e-10)
    np.testing.assert_allclose(settled["p"][0, 0], weight, rtol=0.02)


def test_too_long_a_step_is_an_error_before_the_fraction_is_spoilt(build, mpirun, tmp_path):
    flags = ("--cells=24,12,1", "--dt=0.02", "--output", tmp_path, "--apio=every=1")
    result = mpirun(2, build / "bin/damBreak", *flags, check=False)
    assert result.returncode == 1
    assert result.stderr.count("crosses more than a cell in a step; try a smaller --dt") == 1
    alpha = np.array([each["alpha"] for each in read_snapshots(tmp_path).values()])
    assert -1e-14 < alpha.min() < alpha.max() < 1 + 1e-14
