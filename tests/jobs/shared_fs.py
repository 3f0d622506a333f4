"""What only a real shared file system shows. These need nodes/shared_fs.sh."""

import contextlib
import json
import shutil
import signal
import subprocess

import pytest
from driven import BUSY, FOR_EVER, LATEST, hidden_files, snapshots, sound_steps, writers
from placing import OTHER, on
from waiting import PATIENCE, wait_until


def run_on(node, *command):
    result = subprocess.run([*on(node), *command], capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def verify(build, results):
    for node in OTHER:
        status, text = run_on(node, build / "bin/apio", "verify", results)
        assert status == 0, text


def look_for(*paths):
    """Puts the answers in both clients' caches."""
    for node in OTHER:
        run_on(node, "stat", *paths)


@pytest.mark.parametrize(
    "options",
    ["", "files=node", "direct=off", "compress=on", "compress=on,direct=off", "io_ranks=1"],
)
def test_each_node_restarts_from_what_both_wrote(launch, results, build, options):
    for last in (20, 40):
        job = launch(f"keep=30,{options}", ranks=4)
        if last > 20:
            job.do("restore", LATEST)
        job.do("steps", 20)
        job.finish()
        assert job.step == last
        assert "warning" not in job.log
    assert sound_steps(results) == list(range(11, 41))
    assert not hidden_files(results)
    verify(build, results)


def test_1000_snapshots_from_two_nodes_lose_none(launch, results):
    job = launch()
    job.do("steps", 1000)
    job.finish()
    assert sound_steps(results) == list(range(1, 1001))
    report = json.loads((results / "report.json").read_text())
    assert [report[key] for key in ("nodes", "files", "lost")] == [2, 1, 0]


def test_a_directory_that_a_client_has_cached_as_absent(launch, results):
    job = launch(opened=False)
    look_for(results)
    job.do("open")
    job.write(2)
    job.finish()
    assert sound_steps(results) == [1, 2]


@pytest.mark.parametrize("moved", [False, True])
def test_a_directory_that_has_been_replaced_since_a_client_saw_it(launch, results, moved):
    for _ in range(2):
        job = launch()
        job.write(2)
        job.finish()
        assert writers(results) == dict.fromkeys([1, 2], job.ranks[0].pid)
        look_for(*snapshots(results).values())
        if moved:
            results.rename(results.with_name(f"old{job.ranks[0].pid}"))
        else:
            shutil.rmtree(results)


@pytest.mark.parametrize("options", ["", "files=node"])
def test_a_restore_gets_the_snapshot_that_has_the_name_now(launch, results, options):
    job = launch(options)
    job.write(1)
    for _ in range(3):
        look_for(results / "step-0000000002.h5")
        job.write(1)
        job.do("restore", 2)
        job.do("restore", 1)
    job.finish()
    assert sound_steps(results) == [1, 2]


def test_a_job_that_starts_as_another_ends(launch, results, build):
    results.mkdir()
    look_for(results / ".apio.lock")
    first = launch(only_on="node1")
    first.write(1)
    status, text = run_on("node2", build / "bin/apio", "rm", results, "--steps", "1")
    assert status != 0 and "is in use" in text, text
    second = launch(only_on="node2", opened=False)
    second.do("open", expect=BUSY)
    second.send("open")
    first.finish()
    if second.answer() == BUSY:
        second.do("open")
    second.do("restore", LATEST)
    second.write(1)
    second.finish()
    assert sound_steps(results) == [1, 2]


@contextlib.contextmanager
def node2_cut_off():
    link = ["ip", "-n", "node2", "link", "set", "storage"]
    subprocess.run([*link, "down"], check=True)
    try:
        yield
    finally:
        subprocess.run([*link, "up"], check=True)


def test_a_client_that_was_cut_off_spares_a_job_that_came_and_went(launch, results):
    cut_off = launch("keep=1", only_on="node2")
    cut_off.write(1)
    with node2_cut_off():
        job = launch(only_on="node1")
        job.do("restore", LATEST)
        job.write(2)
        job.finish()
    cut_off.write(2, expect=BUSY)
    cut_off.finish(expect=BUSY)
    assert writers(results) == {1: cut_off.ranks[0].pid} | dict.fromkeys([2, 3], job.ranks[0].pid)
    assert not hidden_files(results)


@pytest.mark.parametrize("killed", [True, False])
def test_a_dead_client_blocks_nothing_and_harms_nothing_if_it_returns(
    launch, results, build, killed
):
    dead = launch("keep=3,stop_signal=USR1", only_on="node2")
    dead.send("steps", FOR_EVER)
    wait_until(lambda: max(snapshots(results), default=0) > 5)
    with node2_cut_off():
        # They may not end before the client has its server again.
        for process in dead.ranks:
            process.send(signal.SIGKILL if killed else signal.SIGUSR1)
        newest = max(snapshots(results))
        job = launch("keep=100", only_on="node1")
        job.do("restore", LATEST)
        assert job.step >= newest
        job.write(4)
        # The old job may be deleting one that its own `keep` has given up.
        stored = {step: who for step, who in writers(results).items() if step > newest - 3}
    if killed:
        assert all(process.has_ended(within=PATIENCE) for process in dead.ranks)
    else:
        dead.answer()
        dead.send("close")
        assert dead.answer() != 0
    job.write(1)
    job.finish()
    assert writers(results).items() >= (stored | {job.step: job.ranks[0].pid}).items()
    assert max(snapshots(results)) == job.step
    verify(build, results)
