"""The example solver, run through mpiexec and judged by its snapshots."""

import random
import re

import h5py
import numpy as np
import pytest

FIELDS = {"U", "p", "phi", "vorticity", "Q", "UMean", "pMean", "UPrime2Mean"}

# Ghia, Ghia and Shin (1982), Re 100: u on the vertical centre line, by y.
GHIA = {
    0.0547: -0.03717,
    0.1016: -0.06434,
    0.1719: -0.10150,
    0.2813: -0.15662,
    0.4531: -0.21090,
    0.5: -0.20581,
    0.6172: -0.13641,
    0.7344: 0.00332,
    0.8516: 0.23151,
    0.9531: 0.68717,
    0.9766: 0.84123,
}

SMALL = ("--cells=13,11,10", "--steps=8", "--tolerance=1e-9")


def read_series(directory):
    """The fields of each snapshot, by step."""
    series = {}
    for path in sorted(directory.glob("step-*.h5")):
        with h5py.File(path, "r") as file:
            assert set(file["fields"]) == FIELDS
            series[file["step"][...].item()] = {name: file["fields"][name][...] for name in FIELDS}
    return series


@pytest.fixture(scope="module")
def cavity(build, mpirun, tmp_path_factory):
    def run(ranks, *flags):
        output = tmp_path_factory.mktemp("cavity")
        mpirun(ranks, build / "bin/cavity", "--output", output, *flags)
        return read_series(output)

    return run


@pytest.fixture(scope="module")
def reference(cavity):
    series = cavity(2, *SMALL, "--apio=every=1,mode=sync")
    assert list(series) == list(range(1, 9))
    return series


def divergence(phi):
    """Nothing passes the low walls, whose faces are not stored."""
    outflow = sum(np.diff(phi[..., axis], axis=2 - axis, prepend=0) for axis in range(3))
    return outflow * outflow.size


def assert_close(actual, expected, tolerance):
    for name in FIELDS:
        scale = np.abs(expected[name]).max()
        assert scale > 0, name
        assert actual[name].shape == expected[name].shape
        assert np.abs(actual[name] - expected[name]).max() <= tolerance * scale, name


def test_centre_line_matches_ghia(cavity):
    velocity = cavity(2, "--cells=32,32,1", "--re=100", "--steps=1000", "--apio=every=0")[1000]["U"]
    centre_line = velocity[0, :, 15:17, 0].mean(axis=1)
    u = np.interp(list(GHIA), (np.arange(32) + 0.5) / 32, centre_line)
    print(f"\nu is off by at most {np.abs(u - list(GHIA.values())).max():.4f}")
    np.testing.assert_allclose(u, list(GHIA.values()), rtol=0, atol=0.01)
    assert not velocity[..., 2].any()


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_rank_counts_agree(cavity, reference, ranks):
    assert_close(cavity(ranks, *SMALL)[8], reference[8], 1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_odd_meshes_agree_with_one_rank(cavity, seed):
    choose = random.Random(seed)
    ranks = choose.choice([3, 4, 5, 6, 7])
    cells = [choose.randint(ranks, 20), choose.randint(2, 4), choose.randint(2, 9)]
    choose.shuffle(cells)
    flags = ("--cells", *cells, "--steps=4", "--tolerance=1e-10")
    assert_close(cavity(ranks, *flags)[4], cavity(1, *flags)[4], 1e-6)


def test_flux_is_free_of_divergence(reference):
    for fields in reference.values():
        phi = fields["phi"]
        assert np.abs(phi).max() > 1e-5
        assert np.sqrt(np.mean(divergence(phi) ** 2)) <= 1e-9
        for wall in (phi[:, :, -1, 0], phi[:, -1, :, 1], phi[-1, :, :, 2]):
            assert not wall.any()


def test_flow_is_three_dimensional_and_mirrored_in_z(reference):
    velocity = reference[8]["U"]
    assert velocity.shape == (10, 11, 13, 3)
    assert np.abs(velocity[..., 2]).max() > 1e-3
    np.testing.assert_allclose(velocity[::-1] * [1, 1, -1], velocity, rtol=0, atol=1e-8)


def test_lid_speed_only_scales_the_flow(cavity, reference):
    faster = cavity(2, *SMALL, "--lid-speed=4")[8]
    np.testing.assert_allclose(faster["U"], 4 * reference[8]["U"], rtol=0, atol=1e-7)
    np.testing.assert_allclose(faster["p"], 16 * reference[8]["p"], rtol=0, atol=1e-6)


def test_means_match_numpy(reference):
    velocity, pressure = (np.array([step[name] for step in reference.values()]) for name in "Up")
    deviation = velocity - velocity.mean(axis=0)
    i, j = np.triu_indices(3)
    for name, samples in [
        ("UMean", velocity),
        ("pMean", pressure),
        ("UPrime2Mean", deviation[..., i] * deviation[..., j]),
    ]:
        np.testing.assert_allclose(reference[8][name], samples.mean(axis=0), rtol=0, atol=1e-14)


def test_vortex_fields_match_numpy(reference):
    fields = reference[8]
    inner = np.s_[1:-1, 1:-1, 1:-1]
    by_z, by_y, by_x = np.gradient(fields["U"], 1 / 10, 1 / 11, 1 / 13, axis=(0, 1, 2))
    gradient = np.stack([by_x, by_y, by_z], axis=-2)[inner]
    rotation = (gradient - gradient.swapaxes(-1, -2)) / 2
    strain = gradient - rotation
    curl = 2 * rotation[..., [1, 2, 0], [2, 0, 1]]
    q = (rotation**2 - strain**2).sum(axis=(-1, -2)) / 2
    np.testing.assert_allclose(fields["vorticity"][inner], curl, rtol=0, atol=1e-12)
    np.testing.assert_allclose(fields["Q"][inner], q, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "options",
    ["mode=pipeline", "mode=copy", "mode=classic", "buffer=0", "direct=off", "check=on"],
)
def test_options_give_the_blocking_snapshots(cavity, reference, options):
    series = cavity(2, *SMALL, f"--apio=every=1,{options}")
    assert list(series) == list(reference)
    for step, fields in reference.items():
        for name in FIELDS:
            assert series[step][name].tobytes() == fields[name].tobytes(), (step, name)


def test_mode_off_writes_nothing(cavity):
    assert cavity(2, *SMALL, "--apio=every=1,mode=off") == {}


def test_last_step_is_written_and_numbers_are_decimal(cavity):
    series = cavity(1, "--cells=010,4,2", "--steps=010", "--apio=every=4")
    assert list(series) == [4, 8, 10]
    assert series[10]["p"].shape == (2, 4, 10)


@pytest.mark.parametrize("cells", ["40", "37,9,22"])
def test_multigrid_keeps_the_pressure_solve_short(build, mpirun, tmp_path, cells):
    flags = ("--cells", cells, "--steps=1", "--apio=mode=off")
    output = mpirun(3, build / "bin/cavity", *flags, cwd=tmp_path).stdout
    assert 0 < int(re.search(r"(\d+) pressure iterations", output)[1]) <= 16


def test_divergence_is_an_error_that_keeps_earlier_snapshots(build, mpirun, tmp_path):
    flags = ("--cells=16,16,1", "--re=2000", "--dt=1", "--output", tmp_path, "--apio=every=1")
    result = mpirun(2, build / "bin/cavity", *flags, check=False)
    assert result.returncode == 1
    assert result.stderr.count("try a smaller --dt") == 1
    steps = list(read_series(tmp_path))
    assert steps == list(range(1, steps[-1] + 1))


@pytest.mark.parametrize(
    ("ranks", "flag", "cause"),
    [
        (5, "--cells=4", "cannot be cut into a grid of 5 blocks"),
        (2, "--cells=100000", "over the limit"),
        (2, "--cells=8,8", "three for x, y and z"),
        (1, "--cells=1", "at least 2 cells"),
        (1, "--cells=8.5", "--cells"),
        (1, "--re=nan", "--re: 'nan' is not a number from"),
        (1, "--dt=0", "--dt: '0' is not a number from"),
        (1, "--steps=-1", "--steps: '-1' is not a number from"),
        (1, "--restart=-1", "--restart: '-1' is not a number from"),
        (1, "--restart=2.5", "--restart"),
        (2, "--restart=4", "--restart 4: 'cavity-results' has no snapshot"),
        (2, "--apio=evry=2", "evry"),
    ],
)
def test_bad_flag_is_refused(build, mpirun, tmp_path, ranks, flag, cause):
    result = mpirun(ranks, build / "bin/cavity", flag, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert len([line for line in result.stderr.splitlines() if cause in line]) == 1
    assert not list(tmp_path.rglob("*.h5"))
