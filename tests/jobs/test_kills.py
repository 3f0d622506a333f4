"""Jobs that die of SIGKILL, and the jobs that come after them."""

import random
import time

import pytest
from driven import (
    FOR_EVER,
    LATEST,
    NO_SNAPSHOT,
    OK,
    hidden_files,
    snapshots,
    sound_steps,
    temporaries,
    writers,
)
from waiting import wait_until


def kill_at_random(job, choose, longest):
    time.sleep(choose.uniform(0, longest))
    job.kill(choose.choice([None, [choose.choice(job.ranks)]]))


@pytest.mark.parametrize(
    ("seed", "keep", "mode"),
    [(1, 1, "pipeline"), (2, 3, "sync"), (3, 2, "pipeline,files=2,stage={}/stage")],
)
def test_a_chain_of_killed_jobs_never_loses_its_newest_snapshot(
    launch, results, tmp_path, seed, keep, mode
):
    choose = random.Random(seed)
    options = f"keep={keep},mode={mode.format(tmp_path)}"
    steps = [0]
    for link in range(8):
        job = launch(options, ranks=choose.randint(1, 3))
        assert not temporaries(results)
        job.do("restore", LATEST, expect=OK if link else NO_SNAPSHOT)
        assert job.step == max(snapshots(results), default=0) >= steps[-1]
        # The snapshots that it has finished for the dead job are pruned only by its first commit.
        most = max(keep, len(snapshots(results))) + 1
        job.send("steps", FOR_EVER)
        # Each link gets somewhere, however slow the machine.
        goal = job.step + keep
        wait_until(lambda goal=goal: max(snapshots(results), default=0) >= goal)
        kill_at_random(job, choose, longest=0.05)

        steps = sound_steps(results)
        assert steps[-1] >= goal
        assert steps == list(range(steps[0], steps[-1] + 1))
        assert keep <= len(steps) <= most

    job = launch(options)
    job.do("restore", LATEST)
    assert job.step >= steps[-1]
    job.write(1)
    job.finish()
    assert sound_steps(results) == list(range(job.step - keep + 1, job.step + 1))
    assert not hidden_files(results)
    assert not (results / "branches").exists()


def test_jobs_killed_as_they_go_back_in_time_lose_no_snapshot(launch, results):
    def everything():
        places = [results, *results.glob("branches/*")]
        return {snapshot for place in places for snapshot in writers(place).items()}

    choose = random.Random(3)
    known, order = set(), []
    journal = results / ".apio-fork.json"
    for _ in range(8):
        job = launch(ranks=choose.randint(1, 3))
        order.append(job.ranks[0].pid)
        # Opening has settled any fork: the series is one history, without gaps.
        series = writers(results)
        assert list(series) == list(range(1, len(series) + 1))
        assert list(series.values()) == sorted(series.values(), key=order.index)
        assert not journal.exists()

        job.do("restore", LATEST, expect=OK if series else NO_SNAPSHOT)
        job.write(4)
        before, known = known, everything()
        assert before < known
        last = snapshots(results)[job.step]
        job.do("restore", job.step - 3)
        job.send("steps", 2)
        job.send("flush")
        # A fork is short, so aim for it.
        wait_until(lambda last=last: journal.exists() or not last.exists())
        kill_at_random(job, choose, longest=0.002)
        assert known <= everything()


@pytest.mark.parametrize("orphan", [False, True])
def test_a_dead_jobs_leftovers_do_not_block_a_restart(launch, results, orphan):
    dead = launch()
    dead.write(2)
    dead.do("begin")
    wait_until(lambda: temporaries(results))
    if orphan:
        dead.leave_orphan()
    dead.kill()
    assert temporaries(results)
    assert (results / ".apio.lock").exists()
    (results / "notes.tmp").write_text("mine")

    job = launch(ranks=3)
    assert not temporaries(results)
    job.do("restore", LATEST)
    job.write(2)
    job.finish()
    assert [child.has_ended() for child in dead.orphans] == [False] * orphan
    assert sound_steps(results) == [1, 2, 3, 4]
    assert not hidden_files(results)
    assert (results / "notes.tmp").read_text() == "mine"
