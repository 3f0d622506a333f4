"""What AP-IO leaves alone: the solver's core, and the kernel."""

import os
import re
from pathlib import Path

import pytest
from driven import sound_steps
from waiting import wait_until

ARGUMENT = 2


def writers_of(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return [task for task in tasks if (task / "comm").read_text() == "apio-writer\n"]


def asleep(tasks, traces):
    texts = [trace.read_text() for trace in traces]
    return (
        all(re.search(r"FUTEX_WAIT_BITSET.*\Z", text) for text in texts)
        and all("(sleeping)" in (task / "status").read_text() for task in tasks)
        and texts == [trace.read_text() for trace in traces]
    )


@pytest.mark.parametrize(("options", "ranks"), [("", 2), ("io_ranks=1", 2), ("stage={}/s", 1)])
def test_steps_with_nothing_in_flight_make_no_system_call(launch, tmp_path, options, ranks):
    trace = ["strace", "-ff", "-ttt", "-o", tmp_path / "trace"]
    job = launch(f"every=500,{options.format(tmp_path)}", ranks=ranks, prefix=trace)
    job.do("steps", 500)
    job.do("flush")
    writers = writers_of(job.ranks[0])
    traces = [tmp_path / f"trace.{task.name}" for task in writers]
    # A flush returns a moment before the writers make the call in which they sleep.
    wait_until(lambda: asleep(writers, traces), within=60)
    job.do("marked-steps", 499)
    job.finish()

    lines = (tmp_path / f"trace.{job.ranks[0].pid}").read_text().splitlines()
    first, last = (i for i, line in enumerate(lines) if re.search('"(first|last) step"', line))
    assert lines[first + 1 : last] == []
    begin, end = (float(lines[i].split()[0]) for i in (first, last))
    assert len(writers) == 2  # One writes, and one syncs.
    for path in traces:
        calls = path.read_text().splitlines()
        assert [call for call in calls if begin < float(call.split()[0]) < end] == []


def test_the_writer_is_pinned_where_it_is_told(launch, results):
    cpu = max(os.sched_getaffinity(0))
    job = launch(f"writer_cpus={cpu}")
    job.write(1)
    pinned = [
        os.sched_getaffinity(int(task.name)) for rank in job.ranks for task in writers_of(rank)
    ]
    assert pinned == [{cpu}] * 4
    job.finish()
    assert sound_steps(results) == [1]

    job = launch("writer_cpus=60000", opened=False)
    job.do("open", expect=ARGUMENT)
    job.exit()
    assert "cannot be pinned to writer_cpus=60000" in job.log


@pytest.mark.parametrize("runtime", ["libgomp.so.1", "libomp.so.5"])
def test_in_an_openmp_rank_the_writer_may_use_all_of_the_ranks_cpus(launch, runtime):
    cpus = os.sched_getaffinity(0)
    assert len(cpus) > 1
    prefix = ["env", f"LD_PRELOAD={runtime}", "OMP_PROC_BIND=true", "OMP_PLACES=threads"]
    for options, allowed in (("", cpus), (f"writer_cpus={max(cpus)}", {max(cpus)})):
        job = launch(options, ranks=1, prefix=prefix)
        job.write(1)
        (rank,) = job.ranks
        assert len(os.sched_getaffinity(rank.pid)) == 1
        assert [os.sched_getaffinity(int(task.name)) for task in writers_of(rank)] == [allowed] * 2
        job.finish()
