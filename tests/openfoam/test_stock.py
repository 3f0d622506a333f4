"""A stock solver leaves the same files with the adapter as without."""

import re
import tempfile
from pathlib import Path

import pytest
from results import (
    LAYOUTS,
    STOCK,
    assert_same_results,
    assert_same_times,
    files,
    roots,
    solve,
    times,
)
from trial import FORMATS as STYLES
from trial import report_rows

FORMATS = {**STYLES, "gzip": STYLES["gzip"] + "writePrecision 12;"}
full = pytest.mark.full
# OpenFOAM's own test of whether a list is uniform would trap on its NaNs.
NO_TRAPS = {"FOAM_SIGFPE": "false"}


@pytest.fixture
def both(make_case):
    """Runs a case with each handler, and compares them. Returns both, and our log."""

    def run(name="cavity", settings="", handler="apio", ranks=1, env=None):
        ours = make_case(name, handler, settings, ranks)
        theirs = make_case(name, STOCK[handler], settings, ranks)
        log = solve(ours, env=env).stdout
        solve(theirs)
        assert "AP-IO wrote" in log
        assert_same_results(ours, theirs)
        return ours, theirs, log

    return run


def last_time(case):
    root = roots(case)[0]
    return files(root / times(root)[-1])


def grid():
    """The short form has each case with each format and each layout once."""
    for i, name in enumerate(["cavity", "damBreak", "pitzDaily", "movingCone"]):
        for j, style in enumerate(FORMATS):
            for k, layout in enumerate(LAYOUTS):
                yield pytest.param(name, style, *layout, marks=[full] if (i + j + k) % 3 else [])


@pytest.mark.parametrize(("name", "style", "handler", "ranks"), list(grid()))
def test_same_bytes(both, name, style, handler, ranks):
    ours, _, _ = both(name, FORMATS[style], handler, ranks)
    written = {file.removesuffix(".gz") for file in last_time(ours)}
    special = {
        "cavity": set(),
        "damBreak": {"alpha.water"},
        "pitzDaily": {"U_0", "phi_0", "UPrime2Mean", "s", "uniform/functionObjects"},
        "movingCone": {"polyMesh/points", "pointMotionUx", "meshPhi"},
    }
    assert written >= {"U", "p", "phi", "uniform/time"} | special[name]


@pytest.mark.parametrize(("handler", "ranks"), LAYOUTS)
def test_purge_write(both, handler, ranks):
    ours, _, _ = both(settings="writeInterval 1; purgeWrite 2;", handler=handler, ranks=ranks)
    assert times(roots(ours)[0]) == ["0.025", "0.03"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_write_now_from_a_function_object(both, ranks):
    stop = """writeInterval 100; functions { stop {
        type runTimeControl; libs (utilityFunctionObjects);
        conditions { late { type maxDuration; duration 0.012; } } } }"""
    ours, _, _ = both(settings=stop, ranks=ranks)
    assert len(times(roots(ours)[0])) == 1
    assert float(times(roots(ours)[0])[0]) < 0.03


def test_stop_at_write_now(both):
    ours, _, _ = both(settings="stopAt writeNow;")
    assert times(ours.path) == ["0.005"]


@pytest.mark.parametrize(("handler", "ranks"), LAYOUTS)
def test_function_objects_between_write_times(both, handler, ranks):
    objects = """writeInterval 4; functions {
        curl { type vorticity; libs (fieldFunctionObjects); }
        again { type writeObjects; libs (utilityFunctionObjects); objects (U); writeInterval 2; }
        }"""
    ours, _, _ = both(settings=objects, handler=handler, ranks=ranks)
    assert "vorticity" in last_time(ours)
    assert "p" not in last_time(ours)


@pytest.mark.parametrize(("handler", "ranks"), LAYOUTS[1:])
def test_restart_and_reconstruct(both, handler, ranks):
    ours, theirs, _ = both("pitzDaily", FORMATS["binary"], handler, ranks)
    for case in (ours, theirs):
        case.append("startFrom latestTime; endTime 1e-4;")
        assert "Time = 1e-05" not in solve(case).stdout
        case.call(["reconstructPar"])
    assert_same_results(ours, theirs)
    assert_same_times(ours.path, theirs.path)
    assert len(times(ours.path)) == 5


def test_serial_restart(both):
    ours, theirs, _ = both()
    for case in (ours, theirs):
        case.append("startFrom latestTime; endTime 0.05;")
        assert "Create mesh for time = 0.03\n" in solve(case).stdout
    assert_same_results(ours, theirs)
    assert times(ours.path)[-1] == "0.05"


def test_a_second_run_writes_over_the_first(both):
    ours, theirs, _ = both()
    for case in (ours, theirs):
        (case.path / "0.01/notes").write_text("kept")
        case.append(FORMATS["gzip"])
        solve(case)
    assert_same_results(ours, theirs)
    assert {"notes", "U.gz"} <= set(files(ours.path / "0.01"))


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=full)])
@pytest.mark.parametrize("handler", STOCK)
def test_an_empty_cloud(make_case, restless, handler, ranks):
    ours, theirs = (make_case("cavity", name, "", ranks) for name in (handler, STOCK[handler]))
    for case in (ours, theirs):
        solve(case, restless, "-trick", "empty_cloud")
    assert_same_results(ours, theirs)
    assert ("lagrangian/cloud/d" in last_time(ours)) == (handler == "apioCollated")


@pytest.mark.parametrize(
    ("link", "purge", "ranks"),
    [
        ("0.01", 0, 1),
        ("0.01", 1, 1),
        ("0.03/uniform", 0, 1),
        pytest.param("0.02", 1, 2, marks=full),
    ],
)
def test_a_link_to_another_file_system(make_case, tmp_path, link, purge, ranks):
    settings = f"purgeWrite {purge};"
    ours, theirs = (make_case("cavity", name, settings, ranks) for name in ("apio", "uncollated"))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as far:
        assert Path(far).stat().st_dev != tmp_path.stat().st_dev
        targets = [Path(far, name) for name in ("ours", "theirs")]
        for case, target in zip((ours, theirs), targets, strict=True):
            target.mkdir()
            path = roots(case)[-1] / link
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(target)
            solve(case)
            assert path.is_symlink() == (purge == 0)
        assert_same_results(ours, theirs)
        assert files(targets[0]) == files(targets[1])
        assert bool(files(targets[0])) == (purge == 0)


@pytest.mark.parametrize("buffer", ["0", "1MiB"])
def test_a_small_buffer_bounds_the_copy(make_case, restless, odd_disk, buffer):
    ours, theirs = (make_case(handler=handler) for handler in ("apio", "uncollated"))
    words = [*odd_disk(delay=2), restless, "-seed", "1"]
    log = solve(ours, *words, env={"APIO_OPTIONS": f"buffer={buffer}", **NO_TRAPS}).stdout
    solve(theirs, *words, env=NO_TRAPS)
    assert_same_results(ours, theirs)
    used = float(re.search(r"its buffer (\S+) MiB", log)[1])
    assert int(buffer[0]) / 2 <= used <= int(buffer[0])


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        *enumerate(f"writePrecision {digits};" for digits in (6, 1, 9, 12, 17)),
        (5, FORMATS["binary"]),
        (6, FORMATS["gzip"]),
        *(pytest.param(n + 10, f"writePrecision {n};", marks=full) for n in (*range(2, 19), 40)),
    ],
)
def test_any_numbers_in_any_class(make_case, restless, seed, settings):
    settings += "endTime 0.01;"
    ours, theirs = (make_case(handler=name, settings=settings) for name in ("apio", "uncollated"))
    for case in (ours, theirs):
        solve(case, restless, "-seed", str(seed), env=NO_TRAPS)
    assert_same_results(ours, theirs)


def test_a_solver_reads_back_what_it_wrote(make_case, restless, odd_disk):
    case = make_case(settings=FORMATS["binary"])
    log = solve(case, *odd_disk(delay=20), restless, "-trick", "read_back").stdout
    assert log.count("read back 400") == 3


def test_the_report_adds_up_the_ranks(make_case, restless):
    case = make_case(ranks=2, settings=FORMATS["binary"])
    log = solve(case, restless, "-seed", "1", env=NO_TRAPS).stdout
    assert "AP-IO wrote 3 times" in log
    stored = sum(path.stat().st_size for path in case.path.glob("processor*/*/list200000"))
    row = report_rows(log)["list200000"]
    assert (row["files"], row["stored MiB"]) == ("3", f"{stored / 2**20:.1f}")


def test_options(make_case):
    assert "AP-IO wrote" not in solve(make_case(), env={"APIO_OPTIONS": "report=off"}).stdout
    for options, cause in [("bufer=1", "buffer"), ("mode=sync", "pipeline or copy")]:
        result = solve(make_case(), env={"APIO_OPTIONS": options}, check=False)
        assert result.returncode != 0
        assert cause in result.stdout
