"""Jobs whose last ranks write for the others."""

import errno
import os
import re
import signal
import time
from pathlib import Path

import pytest
from driven import FOR_EVER, IO, LATEST, OK, SNAPSHOT_BYTES, hidden_files, sound_steps


@pytest.mark.parametrize("options", ["", "files=2", "stage={}/stage"])
def test_a_servers_error_reaches_every_rank(launch, results, tmp_path, options):
    job = launch(f"io_ranks=2,{options.format(tmp_path)}", ranks=4, odd_disk={"ODD_DISK_RANK": 3})
    for call in ("allocate", "write", "sync"):
        fault = results.parent / f"fail-{call}"
        fault.touch()
        job.write(1, expect=IO)
        fault.unlink()
        job.write(1)
    job.finish(expect=IO)
    assert sound_steps(results) == [2, 4, 6]
    assert len(list(results.iterdir())) == 2 + 3 * (2 if "files" in options else 1)
    assert not hidden_files(results)
    assert re.search(f"on rank 1: cannot sync .*{os.strerror(errno.EIO)}", job.log)


def test_a_server_that_dies_ends_the_job_and_spoils_nothing(launch, results):
    job = launch("io_ranks=1,files=2", ranks=3, odd_disk={})
    job.write(2)
    (results.parent / "hold").touch()
    job.do("steps", 2)
    job.kill([job.ranks[2]])
    assert sound_steps(results) == [1, 2]

    job = launch()
    job.do("restore", LATEST)
    job.write(1)
    job.finish()
    assert sound_steps(results) == [1, 2, 3]
    assert not hidden_files(results)


def test_a_warning_signal_spares_the_servers(launch, results):
    job = launch("io_ranks=1,every=0,stop_signal=USR1", ranks=3)
    job.send("steps", FOR_EVER)
    for rank in job.ranks:
        rank.send(signal.SIGUSR1)
    assert job.answer() == OK
    last = job.step
    job.finish()
    assert sound_steps(results) == [last]


def resident_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", status)[1])


@pytest.mark.parametrize(("buffer", "bounded"), [("2MiB", True), ("1GiB", False)])
def test_a_server_holds_no_more_than_its_buffer(launch, results, buffer, bounded):
    job = launch(f"io_ranks=1,io_buffer={buffer},in_flight=64", ranks=3, odd_disk={})
    job.write(1)
    before = resident_bytes(job.ranks[2])
    (results.parent / "hold").touch()
    job.do("steps", 40)  # The rest waits in the clients' own pools.
    time.sleep(0.2)
    assert (resident_bytes(job.ranks[2]) - before < 10 * SNAPSHOT_BYTES) == bounded
    (results.parent / "hold").unlink()
    job.finish()
    assert sound_steps(results) == list(range(1, 42))


def test_a_server_takes_its_clients_in_turn(launch, results):
    job = launch("io_ranks=1,in_flight=64", ranks=3, odd_disk={})
    for name in ("hold", "log"):
        (results.parent / name).touch()
    job.do("steps", 20)
    time.sleep(0.2)
    (results.parent / "hold").unlink()
    job.finish()
    # A client's two blocks are adjacent, and may share a write. So only the first's offset is seen
    # in every snapshot. Only series.xmf is written from 0.
    offsets = [int(line) for line in (results.parent / "log").read_text().split() if line != "0"]
    places = sorted(set(offsets), key=offsets.count)[-2:]
    assert [offsets.count(place) for place in places] == [20, 20]
    lead = 0
    for offset in offsets:
        lead += (offset == places[0]) - (offset == places[1])
        assert abs(lead) <= 3
