"""Kills, write errors and early ends."""

import itertools
import re
import shutil
import signal

import pytest
from results import (
    STOCK,
    assert_only_whole_times,
    assert_same_results,
    assert_same_time,
    hidden,
    roots,
    solve,
    times,
)

# In binary, a restart goes on to the same bytes.
SETTINGS = "writeFormat binary; writeInterval 1; endTime 0.015; startFrom latestTime;"
VICTIMS = [("apio", 1, -1), ("apio", 2, 0), ("apio", 2, 1), ("apioCollated", 2, 0)]


@pytest.fixture
def moments(request):
    return itertools.count(3, 7) if request.config.getoption("--short") else itertools.count(1)


def latest(case):
    """That all ranks show."""
    return max(set.intersection(*({"0", *times(root)} for root in roots(case))), key=float)


def assert_restarts(case, stock):
    shown = latest(case)
    case.append("endTime 0.02;")
    log = solve(case).stdout
    assert re.search(r"Create mesh for time = (\S+)", log)[1] == shown
    for root, whole in zip(roots(case), roots(stock), strict=True):
        assert_same_time(root / "0.02", whole / "0.02")
    assert hidden(case) == []


@pytest.fixture
def reference(make_case):
    def run(handler, ranks):
        case = make_case("cavity", STOCK[handler], SETTINGS + "endTime 0.02;", ranks)
        solve(case)
        return case

    return run


@pytest.mark.parametrize("purge", [pytest.param(0, marks=pytest.mark.full), 1])
@pytest.mark.parametrize(("handler", "ranks", "victim"), VICTIMS)
def test_kill_at_every_call(make_case, reference, odd_disk, moments, handler, ranks, victim, purge):
    stock = reference(handler, ranks)
    reached = []
    for moment in moments:
        case = make_case("cavity", handler, f"{SETTINGS} purgeWrite {purge};", ranks)
        if solve(case, *odd_disk(kill=moment, rank=victim), "icoFoam", check=False).returncode == 0:
            break
        assert_only_whole_times(case, stock)
        reached.append(latest(case))
        assert_restarts(case, stock)
        shutil.rmtree(case.path)
    assert (reached[0], len(set(reached)) > 1) == ("0", True)


@pytest.mark.parametrize(("handler", "ranks", "victim"), VICTIMS)
def test_error_in_every_call(make_case, reference, odd_disk, moments, handler, ranks, victim):
    stock = reference(handler, ranks)
    for moment in moments:
        case = make_case("cavity", handler, SETTINGS, ranks)
        result = solve(case, *odd_disk(fail=moment, rank=victim), "icoFoam", check=False)
        if "odd_disk: failed a call" not in result.stdout:
            break
        assert result.returncode != 0
        assert re.search(r"AP-IO: cannot .*No space left on device", result.stdout), result.stdout
        assert_only_whole_times(case, stock)
        assert_restarts(case, stock)
        shutil.rmtree(case.path)
    assert result.returncode == 0
    assert moment > 20


def test_an_error_stops_a_long_run(make_case, odd_disk):
    case = make_case(settings="endTime 20;")
    result = solve(case, *odd_disk(fail=1), "icoFoam", check=False)
    assert result.returncode != 0
    assert result.stdout.count("\nTime = ") < 1000


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("trick", ["", "exit", "finalize"])
def test_exit_drains_the_queue(make_case, restless, odd_disk, trick, ranks):
    settings = "writeInterval 2; endTime 0.025; purgeWrite 1;"
    ours, stock = (make_case("cavity", name, settings, ranks) for name in ("apio", "uncollated"))
    words = ["-trick", trick, "-from", "5"] if trick else []
    # A launcher kills the other ranks when one leaves without MPI_Finalize.
    solve(ours, *odd_disk(delay=30), restless, *words, check=ranks == 1 or trick != "exit")
    solve(stock, restless)
    if trick == "exit" and ranks > 1:
        assert [times(root)[-1] for root in roots(ours)] == ["0.02"] * 2
        for root, whole in zip(roots(ours), roots(stock), strict=True):
            assert_same_time(root / "0.02", whole / "0.02")
    else:
        assert_same_results(ours, stock)


def deaths(when, ranks, step, written, short, others=""):
    for how in f"{short} {others}".split():
        marks = [] if how in short.split() else [pytest.mark.full]
        yield pytest.param(f"die_{when}_{how}", ranks, step, written, marks=marks)


@pytest.mark.parametrize(
    ("trick", "ranks", "step", "written"),
    [
        *deaths("next", 1, 5, 2, "fpe exit abort term segv int", "io throw"),
        *deaths("next", 2, 5, 2, "fpe exit", "io mpi term segv int"),
        *deaths("next", 2, 3, 1, "abort"),
        *deaths("now", 1, 6, 3, "fpe exit abort", "io throw"),
        *deaths("now", 2, 6, 3, "abort", "exit fpe mpi"),
        *deaths("now", 1, 6, 2, "term"),
        *deaths("in_write", 1, 6, 2, "fpe exit abort"),
        *deaths("in_write", 2, 6, 2, "", "fpe exit abort"),
    ],
)
@pytest.mark.parametrize("handler", ["apio", pytest.param("apioCollated", marks=pytest.mark.full)])
def test_a_dying_run_keeps_what_it_wrote(
    make_case, restless, odd_disk, handler, trick, ranks, step, written
):
    ours, stock = (make_case(handler=name, ranks=ranks) for name in (handler, STOCK[handler]))
    words = [restless, "-trick", trick, "-from", str(step)]
    assert solve(ours, *odd_disk(delay=10), *words, check=False).returncode != 0
    solve(stock, restless)
    if trick.startswith("die_now"):
        for later in list(stock.path.glob("**/0.03/uniform/functionObjects")):
            shutil.rmtree(later)
    for root in roots(ours):
        assert times(root) == ["0.01", "0.02", "0.03"][:written]
    assert_only_whole_times(ours, stock)


@pytest.mark.full
def test_a_crash_handler_that_is_stuck_does_not_hang_the_run(make_case, restless):
    case = make_case()
    result = solve(case, restless, "-trick", "die_next_stuck", "-from", "5", check=False)
    assert (result.returncode, times(case.path)) == (-signal.SIGALRM, ["0.01", "0.02"])


def test_a_dying_rank_does_not_purge_alone(make_case, restless, odd_disk):
    case = make_case(settings="writeInterval 1; purgeWrite 1;", ranks=2)
    solve(case, *odd_disk(delay=10), restless, "-trick", "die_next_exit", "-from", "4", check=False)
    first, second = (times(root) for root in roots(case))
    assert (first, first[-1]) == (second, "0.015")


@pytest.mark.parametrize(
    ("switch", "number", "ranks", "written"),
    [
        ("stopAtWriteNowSignal", 15, 2, "0.01 0.015"),
        ("stopAtWriteNowSignal", 2, 1, "0.01 0.015"),
        ("writeNowSignal", 15, 1, "0.01 0.015 0.02 0.03"),
    ],
)
def test_a_signal_that_is_an_order_is_no_crash(make_case, restless, switch, number, ranks, written):
    settings = f"OptimisationSwitches {{ {switch} {number}; }}"
    ours, stock = (make_case("cavity", name, settings, ranks) for name in ("apio", "uncollated"))
    words = [restless, "-trick", "signal", "-signal", str(number), "-from", "2"]
    log = solve(ours, *words).stdout
    solve(stock, *words)
    assert "AP-IO:" not in log
    assert times(roots(ours)[0]) == written.split()
    assert_same_results(ours, stock)


def test_a_signal_that_the_solver_handles_is_no_crash(make_case, restless):
    ours, stock = (make_case(handler=name) for name in ("apio", "uncollated"))
    for case in (ours, stock):
        assert "AP-IO:" not in solve(case, restless, "-trick", "handled_signal").stdout
    assert_same_results(ours, stock)
