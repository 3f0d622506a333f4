"""One live job for each directory, whatever the file system makes of locks."""

import errno
import json
import os
import signal

import pytest
from driven import BUSY, LATEST, hidden_files, sound_steps, temporaries, writers
from waiting import wait_until

OTHER_NODE = ["unshare", "-u" if os.geteuid() == 0 else "-ru", "sh", "-c"]
OTHER_NODE += ['hostname node17 && SLURM_JOB_ID=4711 exec "$@"', "sh"]
GRANTS_ALL, ENOTSUPP = 0, 524


def locks(error):
    return {"ODD_DISK_LOCK_ERROR": error}


def test_a_second_live_job_is_refused_and_the_first_goes_on(launch, results):
    first = launch()
    first.write(2)
    first.do("begin")
    wait_until(lambda: temporaries(results))
    before = set(results.iterdir())

    second = launch("existing=replace,keep=1", ranks=3, opened=False)
    # Twice, since a refusal must not remove the lock.
    second.do("open", expect=BUSY)
    second.do("open", expect=BUSY)
    assert set(results.iterdir()) == before

    first.do("end")
    first.write(1)
    first.finish()
    assert writers(results) == dict.fromkeys([1, 2, 3, 4], first.ranks[0].pid)
    second.do("open")
    second.finish()
    assert second.log.count(str(results)) == 2, second.log
    assert f"process {first.ranks[0].pid} " in second.log


@pytest.mark.parametrize("error", [GRANTS_ALL, ENOTSUPP, errno.ENOLCK, errno.ENOSYS])
def test_without_working_locks_a_live_job_keeps_others_out_and_a_dead_one_does_not(
    launch, results, error
):
    first = launch(ranks=1, odd_disk=locks(error))
    first.write(1)
    first.do("begin")
    wait_until(lambda: temporaries(results))
    second = launch(odd_disk=locks(error), opened=False)
    second.do("open", expect=BUSY)
    assert temporaries(results)

    first.kill()
    second.do("open")
    second.do("restore", LATEST)
    second.write(1)
    second.finish()
    assert f"process {first.ranks[0].pid} " in second.log
    assert "warning" not in first.log + second.log
    assert sound_steps(results) == [1, 2]
    assert not hidden_files(results)


def test_a_live_job_on_another_node_is_named_where_locks_hold_on_one_node_only(launch, results):
    first = launch(ranks=1, odd_disk=locks(GRANTS_ALL), wrapper=OTHER_NODE)
    first.do("begin")
    second = launch(ranks=1, odd_disk=locks(GRANTS_ALL), opened=False)
    second.do("open", expect=BUSY)
    second.exit()
    assert "on node17, job 4711" in second.log
    first.do("end")
    first.finish()
    assert sound_steps(results) == [1]


def test_a_lock_that_outlives_its_job_blocks_nothing(launch, results):
    dead = launch(ranks=1, wrapper=OTHER_NODE)
    dead.write(1)
    dead.kill()
    lock = results / ".apio.lock"
    holder = json.loads(lock.read_text())
    lock.write_text(json.dumps({**holder, "time": holder["time"] - 3600}))

    job = launch(ranks=1, odd_disk=locks(errno.EAGAIN))
    job.do("restore", LATEST)
    job.write(1)
    job.finish()
    assert sound_steps(results) == [1, 2]


@pytest.mark.parametrize("late_heartbeat", [False, True])
def test_a_stalled_job_spares_the_snapshots_of_one_that_took_over(launch, results, late_heartbeat):
    asleep = launch("keep=1,files=2", wrapper=OTHER_NODE)
    asleep.write(1)
    asleep.ranks[0].send(signal.SIGSTOP)
    lock = results / ".apio.lock"
    its_record = json.loads(lock.read_text())
    if not late_heartbeat:  # Its descriptor then shows nothing of the next job, as on NFS.
        lock.unlink()
        lock.write_text(json.dumps(its_record))

    job = launch(ranks=1)
    job.do("restore", LATEST)
    job.write(2)
    if late_heartbeat:
        with lock.open("r+") as file:
            file.write(json.dumps({**its_record, "beat": its_record["beat"] + 1}).ljust(4096))
    else:
        job.finish()
    asleep.ranks[0].send(signal.SIGCONT)
    asleep.write(3, expect=BUSY)
    asleep.finish(expect=BUSY)
    assert "this job has lost its lock" in asleep.log
    if late_heartbeat:
        job.finish()
    assert "to see whether the job that locked" in job.log
    assert writers(results) == {1: asleep.ranks[0].pid} | dict.fromkeys([2, 3], job.ranks[0].pid)
    assert not hidden_files(results)
