"""What a dead run has left hidden never becomes part of the case."""

import os
import shutil

import pytest
from results import (
    LAYOUTS,
    assert_same_results,
    assert_same_times,
    files,
    hidden,
    roots,
    solve,
    times,
)
from tutorials import edit

full = pytest.mark.full
SETTINGS = "writeFormat binary; startFrom latestTime;"


def visible(case):
    return {name: data for name, data in files(case.path).items() if "/." not in f"/{name}"}


@pytest.fixture
def killed(make_case, odd_disk):
    """Killed as it was about to publish a time, on all ranks or on one."""

    def run(time, handler="apio", victim=-1, settings=""):
        case = make_case("cavity", handler, SETTINGS + settings, 2)
        assert solve(case, *odd_disk(stop=time, rank=victim), "icoFoam", check=False).returncode
        assert list(case.path.glob(f"processor*/.apio/*_{time}/U"))
        return case

    return run


@pytest.mark.parametrize(
    ("handler", "time", "victim"),
    [
        ("apio", "0.01", -1),
        pytest.param("apio", "0.02", 1, marks=full),
        pytest.param("apioCollated", "0.02", -1, marks=full),
    ],
)
def test_a_cleaned_case_starts_afresh(killed, handler, time, victim):
    case = killed(time, handler, victim)
    for root in roots(case):
        for each in times(root):
            shutil.rmtree(root / each)
    before = visible(case)
    case.call(["checkMesh", "-constant"])
    assert visible(case) == before
    case.append("writeInterval 3;")
    assert "Create mesh for time = 0\n" in solve(case).stdout
    assert {tuple(times(root)) for root in roots(case)} == {("0.015", "0.03")}
    assert hidden(case) == []


@pytest.mark.parametrize(
    ("victim", "interval"),
    [pytest.param(-1, 3, marks=full), pytest.param(-1, 2, marks=full), (1, 2)],
)
def test_a_case_that_was_rerun_without_the_adapter_stays_as_it_is(killed, victim, interval):
    case = killed("0.02", victim=victim)
    for field in case.path.glob("processor*/0/U"):
        edit(field, r"uniform \(1 0 0\)", "uniform (2 0 0)")
    case.append(f"startFrom startTime; writeInterval {interval};")
    assert "AP-IO" not in solve(case, "icoFoam", "-no-libs").stdout
    # As after a copy that does not keep modification times.
    for path in case.path.glob("processor*/.apio/**/*"):
        os.utime(path, (2**32, 2**32))
    before = [files(root) for root in roots(case)]
    case.call(case.command("checkMesh", "-constant"))
    case.call(["reconstructPar"])
    assert [files(root) for root in roots(case)] == before
    assert times(case.path) == times(roots(case)[0])
    good = times(case.path)
    case.append("startFrom latestTime; endTime 0.06; writeInterval 12;")
    assert "Create mesh for time = 0.03\n" in solve(case).stdout
    assert [times(root) for root in roots(case)] == [[*good, "0.06"]] * 2


@pytest.mark.parametrize(("victim", "purge"), [pytest.param(0, 0, marks=full), (1, 1)])
def test_half_a_time_is_passed_over(killed, make_case, victim, purge):
    settings = f"purgeWrite {purge};"
    case = killed("0.02", victim=victim, settings=settings)
    assert ["0.02" in times(root) for root in roots(case)] == [victim != 0, victim != 1]
    assert "passing over time 0.02" in case.call(["reconstructPar"]).stdout
    assert times(case.path) == ["0.01"]

    stock = make_case("cavity", "uncollated", f"{SETTINGS} endTime 0.01;", 2)
    solve(stock)
    stock.call(["reconstructPar"])
    assert_same_times(case.path, stock.path)
    for each in (case, stock):
        each.append("endTime 0.025; writeInterval 5;")
        assert "Create mesh for time = 0.01\n" in solve(each).stdout
    assert_same_results(case, stock)


@pytest.mark.parametrize(("handler", "ranks"), LAYOUTS)
def test_allclean_leaves_nothing(make_case, odd_disk, handler, ranks):
    case = make_case(handler=handler, ranks=ranks)
    solve(case, *odd_disk(kill=5), "icoFoam", check=False)
    assert hidden(case)
    case.call(["sh", "-c", '. "$WM_PROJECT_DIR/bin/tools/CleanFunctions" && cleanCase'])
    assert sorted(path.name for path in case.path.iterdir()) == ["0", "constant", "system"]
