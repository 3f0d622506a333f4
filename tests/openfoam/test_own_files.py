"""Code that goes past the file handler finds, and leaves, what it would in a stock run."""

import pytest
from results import (
    LAYOUTS,
    STOCK,
    assert_only_whole_times,
    assert_same_results,
    files,
    roots,
    solve,
    times,
)

full = pytest.mark.full
OWN = {"mass.dat", "uniform/state.gz", "atomic", "relative", "roundabout", "threaded", "stdio"}
OWN |= {"at", "deep/er", "link"}
EXPECTED = {
    "own_files": OWN | {"lagrangian/cloud.xmol", "kept_open"},
    "own_files_first": OWN | {"early/file"},
    "use_files": {"copy", "renamed", "found", "afterthought"},
    "programs": {"copy"},
}


@pytest.mark.parametrize(
    ("handler", "ranks"),
    [("apio", 1), pytest.param("apio", 2, marks=full), pytest.param("apioCollated", 1, marks=full)],
)
@pytest.mark.parametrize("trick", EXPECTED)
def test_own_files(make_case, restless, odd_disk, trick, handler, ranks):
    ours, stock = (make_case("cavity", name, "", ranks) for name in (handler, STOCK[handler]))
    # The second run finds the times there already.
    for _ in range(2 if (handler, ranks) == ("apio", 1) else 1):
        assert "AP-IO wrote 3" in solve(ours, *odd_disk(delay=5), restless, "-trick", trick).stdout
        solve(stock, restless, "-trick", trick)
        assert_same_results(ours, stock)
    assert set(files(roots(ours)[-1] / "0.01")) >= EXPECTED[trick]


@full
def test_own_files_beside_collated_output(make_case, restless):
    ours, stock = (make_case(handler=name, ranks=2) for name in ("apioCollated", "collated"))
    for case in (ours, stock):
        solve(case, restless, "-trick", "own_files_first")
    assert_same_results(ours, stock)
    assert (ours.path / "processor1/0.01/mass.dat").exists()


@pytest.mark.parametrize("trick", [pytest.param("own_files", marks=full), "own_files_first"])
def test_own_files_do_not_make_half_a_time_show(make_case, restless, odd_disk, tmp_path, trick):
    # The solver is then far ahead of the writer, and has no last step at which to wait for it.
    settings = "writeInterval 1; endTime 0.0151;"
    stock = make_case(handler="uncollated", settings=settings)
    solve(stock, restless, "-trick", trick)
    shown = set()
    for moment in (1, 15, 30, 45, 60):
        ours = make_case(settings=settings)
        words = [*odd_disk(kill=moment, delay=20), restless, "-trick", trick]
        assert solve(ours, *words, check=False).returncode != 0
        for growing in tmp_path.glob("*/0.005/kept_open"):
            growing.unlink()
        assert_only_whole_times(ours, stock)
        shown.add(len(times(ours.path)))
    assert {0, 1} <= shown


@pytest.mark.parametrize(("handler", "ranks"), LAYOUTS)
def test_a_kill_after_the_solver_has_made_the_time(make_case, restless, handler, ranks):
    case = make_case("cavity", handler, "startFrom latestTime;", ranks)
    solve(case, restless, "-trick", "mkdir_and_kill", "-from", "2", check=False)
    assert "Create mesh for time = 0\n" in solve(case).stdout
