"""A job beside its own children and readers."""

import contextlib
import json
import signal

import h5py
import pytest
from driven import BUSY, FOR_EVER, OK, check, hidden_files, snapshots, sound_steps
from waiting import wait_until


def assert_refused(job):
    job.do("open", expect=BUSY)
    job.exit()


@pytest.mark.parametrize("call", ["system", "fork"])
def test_a_child_made_while_a_write_is_in_flight_harms_nothing(launch, results, call):
    job = launch(odd_disk={})
    for _ in range(4):
        job.do(call)
        job.do("flush")
    # The children's exits have not taken the lock with them.
    assert_refused(launch(ranks=1, opened=False))
    job.finish()
    assert sound_steps(results) == [1, 2, 3, 4]
    assert not hidden_files(results)


def test_a_reader_sees_only_whole_snapshots_and_disturbs_nothing(launch, results):
    job = launch("keep=2,stop_signal=USR1")
    held = {}

    def open_new_snapshots():
        for step, path in snapshots(results).items():
            if step in held:
                continue
            try:
                held[step] = files.enter_context(h5py.File(path, "r"))
            except OSError as error:
                # Pruned since the listing, or between HDF5's open and its lstat.
                assert isinstance(error, FileNotFoundError) or "stat info" in str(error)
                assert not path.exists()
            else:
                check(held[step], step)
        return len(held) >= 30

    with contextlib.ExitStack() as files:
        job.send("steps", FOR_EVER)
        wait_until(open_new_snapshots)
        job.ranks[0].send(signal.SIGUSR1)
        assert job.answer() == OK
        job.finish()
        assert sound_steps(results) == [job.step - 1, job.step]
        for step, file in held.items():
            check(file, step)
    report = json.loads((results / "report.json").read_text())
    assert (report["snapshots"], report["lost"]) == (job.step, 0)
    assert "warning" not in job.log


def test_snapshots_that_a_reader_holds_can_be_branched(launch, results):
    job = launch()
    job.write(3)
    with h5py.File(snapshots(results)[2], "r") as file:
        job.do("restore", 1)
        job.write(1)
        job.finish()
        check(file, 2)
    assert sound_steps(results) == [1, 2]
    assert sound_steps(results / "branches/1") == [2, 3]
