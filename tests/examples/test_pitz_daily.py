"""The backward-facing step: laminar against an experiment, and as a large-eddy simulation."""

import numpy as np
import pytest
from solver_output import last_fall

INLET_HEIGHT = 1 / 0.94  # In step heights.
CHANNEL = np.array([16, 1 + INLET_HEIGHT, 4])
ARMALY = 3.0  # Armaly et al. (1983): reattachment at Re 100, in step heights.
LES_CELLS = np.array([32, 12, 8])


def reattachment(velocity):
    return last_fall(-velocity[:, 0, :, 0].mean(axis=0), 0, CHANNEL[0])


@pytest.fixture(scope="module")
def laminar(solve):
    flags = ("--cells=64,24,1", "--re=100", "--intensity=0", "--dt=0.1", "--steps=400")
    return solve("pitzDaily", *flags)


@pytest.fixture(scope="module")
def les(solve):
    """The stream passes through the channel four times."""
    return solve("pitzDaily", "--cells", *LES_CELLS, "--steps=1200", "--apio=every=20")


def test_laminar_reattachment_matches_armaly(laminar):
    length = reattachment(laminar[400]["U"])
    print(f"\nreattachment at {length:.2f} step heights")
    assert length == pytest.approx(reattachment(laminar[300]["U"]), rel=1e-3), "not steady"
    assert length == pytest.approx(ARMALY, rel=0.1)
    assert not laminar[400]["k"].any() and not laminar[400]["nut"].any()


def test_laminar_flow_leaves_as_poiseuille_flow(laminar):
    last = laminar[400]
    mean_speed = INLET_HEIGHT / CHANNEL[1]
    s = (np.arange(24) + 0.5) / 24
    np.testing.assert_allclose(last["U"][0, :, -1, 0], 6 * mean_speed * s * (1 - s), atol=0.01)
    # The pressure falls evenly, to zero half a cell further on.
    slope = 12 * last.values["nu"].item() * mean_speed / CHANNEL[1] ** 2
    to_outlet = np.array([2.5, 1.5, 0.5]) * CHANNEL[0] / 64
    np.testing.assert_allclose(last["p"][0, :, -3:].mean(axis=0), slope * to_outlet, rtol=0.05)


def test_les_stays_bounded(les):
    speed = max(np.linalg.norm(each["U"], axis=-1).max() for each in les.values())
    k = np.array([each["k"] for each in les.values()])
    print(f"\nspeed at most {speed:.2f}, k from {k.min():.1e} to {k.max():.2f}")
    assert 1 < speed < 1.5
    assert 0 <= k.min() < k.max() < 0.2
    assert all(np.isfinite(field).all() for field in les[1200].fields.values())


def test_les_keeps_moving_in_three_dimensions(les):
    late = np.array([each["U"] for step, each in les.items() if step > 800])
    assert (late.std(axis=0).max(axis=(0, 1, 2)) > 0.01).all()
    assert 4 < reattachment(late.mean(axis=0)) < 9


def test_shear_feeds_the_eddy_viscosity(les):
    last = les[1200]
    inlet_k = 1.5 * (0.05 * 9 / 8) ** 2
    assert last["k"].max() > 5 * inlet_k
    delta = np.cbrt((CHANNEL / LES_CELLS).prod())
    np.testing.assert_allclose(last["nut"], 0.094 * delta * np.sqrt(last["k"]), rtol=1e-12)


def test_every_cross_section_carries_the_inlet_flow(les):
    for each in les.values():
        flow = each["phi"][..., 0].sum(axis=(0, 1))
        np.testing.assert_allclose(flow, INLET_HEIGHT * CHANNEL[2], rtol=1e-4)


def test_means_match_numpy(solve):
    series = solve("pitzDaily", "--cells=12,6,4", "--steps=10", "--apio=every=1")
    velocity, pressure = (np.array([each[name] for each in series.values()]) for name in "Up")
    deviation = velocity - velocity.mean(axis=0)
    i, j = np.triu_indices(3)
    covariance = deviation[..., i] * deviation[..., j]
    for name, samples in {"UMean": velocity, "pMean": pressure, "UPrime2Mean": covariance}.items():
        np.testing.assert_allclose(series[10][name], samples.mean(axis=0), rtol=0, atol=1e-14)
