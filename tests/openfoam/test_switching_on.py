"""`libs (apioFoam);` alone turns the adapter on, and the case still runs without it."""

import re

import pytest
from results import STOCK, assert_same_results, roots, solve, times

full = pytest.mark.full


@pytest.mark.parametrize(
    ("stock", "words", "env", "settings"),
    [
        ("collated", "-fileHandler collated", {}, ""),
        pytest.param("collated", "", {"FOAM_FILEHANDLER": "collated"}, "", marks=full),
        pytest.param("collated", "-fileHandler hostCollated", {}, "", marks=full),
        pytest.param(
            "uncollated",
            "-fileHandler collated",
            {},
            "OptimisationSwitches { fileHandler uncollated; }",
            marks=full,
        ),
    ],
)
def test_it_follows_the_choice_of_handler(meshed, tmp_path, stock, words, env, settings):
    ours, theirs = (meshed("cavity", 2, stock).copy(tmp_path / name) for name in "ab")
    ours.append("libs (apioFoam);")
    for case in (ours, theirs):
        case.append(f"{settings} runTimeModifiable yes;")
        log = solve(case, "icoFoam", *words.split(), env=env).stdout
        assert ("AP-IO wrote 3 times" in log) == (case is ours)
    assert_same_results(ours, theirs)
    assert roots(ours)[0].name == ("processors2" if stock == "collated" else "processor0")


@full
def test_collating_in_groups(meshed, tmp_path):
    env = {"FOAM_IORANKS": "(0 1)", "FOAM_FILEHANDLER": "collated"}
    ours, theirs = (meshed("cavity", 2, "uncollated").copy(tmp_path / name) for name in "ab")
    ours.append("libs (apioFoam);")
    for case in (ours, theirs):
        case.call(["decomposePar", "-force"], env)
        assert ("AP-IO wrote 3 times" in solve(case, env=env).stdout) == (case is ours)
    assert [root.name for root in roots(ours)] == ["processors2_0-0", "processors2_1-1"]
    assert_same_results(ours, theirs)


@pytest.mark.parametrize("handler", STOCK)
def test_the_handler_can_be_named(make_case, handler):
    ours, stock = (make_case(handler=STOCK[handler], ranks=2) for _ in range(2))
    ours.append(f"libs (apioFoam); OptimisationSwitches {{ fileHandler {handler}; }}")
    assert "AP-IO wrote 3 times" in solve(ours).stdout
    solve(stock)
    assert_same_results(ours, stock)


def test_from_the_command_line(make_case):
    log = solve(make_case(handler="uncollated"), "icoFoam", "-lib", "apioFoam").stdout
    assert "AP-IO wrote 3 times" in log


@pytest.mark.parametrize("handler", STOCK)
def test_the_case_runs_where_the_library_is_not_loaded(make_case, handler):
    case = make_case(handler=handler)
    (case.path / "constant/regionProperties").write_text(
        "FoamFile { version 2.0; format ascii; class dictionary; object regionProperties; }\n"
        "regions (fluid (air) solid (wall));"
    )
    assert re.search(r"(?m)^air$", case.call(["foamListRegions", "fluid"]).stdout)
    case.append("libs (notInstalled);")
    assert "AP-IO" not in solve(case).stdout
    assert times(case.path) == ["0.01", "0.02", "0.03"]


def test_a_changed_control_dict_is_still_read(make_case):
    case = make_case(settings="runTimeModifiable yes;")
    shorter = (case.path / "system/controlDict").read_text() + "endTime 0.02;"
    (case.path / "system/shorter").write_text(shorter)
    case.append("""OptimisationSwitches { fileModificationSkew 0; }
        functions { change { type timeActivatedFileUpdate; libs (utilityFunctionObjects);
        fileToUpdate "<system>/controlDict"; timeVsFile ((0.012 "<system>/shorter")); } }""")
    assert "AP-IO wrote 2 times" in solve(case).stdout
    assert times(case.path) == ["0.01", "0.02"]
