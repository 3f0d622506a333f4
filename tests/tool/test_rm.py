"""apio rm"""

import re
import shutil

import pytest


def listed(directory):
    found = re.findall(r'xml:id="s(\d+)-', (directory / "series.xmf").read_text())
    return sorted(set(map(int, found)))


def stored(directory):
    return sorted(int(path.stem[5:]) for path in directory.glob("step-*.h5"))


def names(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*"))


@pytest.fixture(scope="module")
def forked(mesh_solver, tmp_path_factory):
    """Steps 1 to 6 with parts. Branches 1 and 2 have steps 7 and 8, each on a mesh of its own."""
    directory = tmp_path_factory.mktemp("forked") / "results"
    for shift in (1, 2):
        mesh_solver(directory, "w7 w8", options="files=2", side=4, shift=shift)
    return mesh_solver(directory, "w1 w2 w3 w4 w5 w6", options="files=2", side=4)


@pytest.fixture
def run(forked, tmp_path):
    return shutil.copytree(forked, tmp_path / "run")


@pytest.mark.parametrize(
    ("words", "left"),
    [
        (["--steps", "2"], [1, 3, 4, 5, 6]),
        (["--steps", "2:4,6"], [1, 5]),
        (["--steps", "2, 0000000003", "--steps=5:"], [1, 4]),
        (["--steps", ":2"], [3, 4, 5, 6]),
        (["--steps", ":"], []),
    ],
)
def test_steps_go_with_their_parts(apio, run, words, left):
    assert apio.json("rm", *words, run)["steps"] == sorted({1, 2, 3, 4, 5, 6} - set(left))
    assert stored(run) == listed(run) == left
    assert len(list(run.glob("*.parts"))) == len(left)
    assert list(run.glob(".*")) == []
    apio("verify", run)


def test_a_branch_goes_with_the_meshes_that_only_it_needs(apio, run):
    meshes = len(list(run.glob("meshes/*")))
    assert apio.json("rm", run, "--branch", "1")["branches"] == [1]
    assert [path.name for path in run.glob("branches/*")] == ["2"]
    assert 0 < len(list(run.glob("meshes/*"))) < meshes
    apio("verify", run)
    apio("rm", run, "--branch", "2", "--steps", ":")
    assert names(run) == ["meshes", "report.json", "series.xmf"]


def test_the_series_file_is_mended_after_deletions_by_hand(apio, run):
    (run / "step-0000000002.h5").unlink()
    (run / "branches/1/step-0000000007.h5").unlink()
    before = names(run)
    apio("rm", run)
    assert listed(run) == [1, 3, 4, 5, 6]
    assert listed(run / "branches/1") == [8]
    assert names(run) == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--steps", "2,9"], "has no step 9"),
        (["--steps", "5:3"], "has no step 5:3"),
        (["--steps", "2", "--branch", "3"], "has no branch 3"),
        (["--steps", "2-4"], "'2-4' is no number"),
        (["--steps", "1:6:2"], "'1:6:2' is no number"),
        (["--steps", "9" * 30], "is no number"),
        (["--steps", "2", "3"], "one directory, and got 2"),
    ],
)
def test_a_mistake_deletes_nothing(apio, run, words, cause):
    before = names(run)
    assert cause in apio("rm", run, *words, status=2)
    assert names(run) == before


def test_other_paths_are_refused(apio, run):
    assert "give its directory" in apio("rm", run / "step-0000000001.h5", status=2)
    assert "no stream's directory" in apio("rm", run.parent, status=2)
    assert [path.name for path in run.parent.iterdir()] == ["run"]


def test_links_and_a_users_files_are_spared(apio, run, tmp_path):
    elsewhere = shutil.move(run / "branches/1", tmp_path / "elsewhere")
    (run / "branches/1").symlink_to(elsewhere)
    (run / "branches/2/notes.txt").write_text("mine")
    before = names(elsewhere)
    assert "stays" in apio("rm", run, "--branch", "1,2")
    assert names(run / "branches") == ["2", "2/notes.txt"]
    assert names(elsewhere) == before


@pytest.mark.parametrize("place", ["", "branches/1"])
def test_a_live_job_is_left_alone(apio, paused_job, run, place):
    job = paused_job(run / place, "p")
    job.paused()
    assert "in use" in apio("rm", run, "--steps", "1", "--branch", "1", status=2)
    job.go()
    assert job.wait() == 0
    assert stored(run)[0] == 1
    assert stored(run / "branches/1") == [7, 8]


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_the_rest_stays_sound_after_a_fault_at_any_call(apio, stumble, forked, tmp_path, fault):
    words = ["--steps", "2", "--branch", "1"]
    status, calls = stumble("0", "rm", shutil.copytree(forked, tmp_path / "0"), *words)
    assert status == 0
    for n in range(1, len(calls) + 1):
        run = shutil.copytree(forked, tmp_path / str(n))
        stumble(f"{n} {fault}", "rm", run, *words)
        apio("verify", run)
        assert set(listed(run)) <= set(stored(run))
        again = words[:2] * (2 in stored(run)) + words[2:] * (run / "branches/1").exists()
        apio("rm", run, *again)
        wanted = [name for name in names(tmp_path / "0") if not name.startswith("meshes")]
        assert [name for name in names(run) if not name.startswith("meshes")] == wanted, n
        shutil.rmtree(run)
