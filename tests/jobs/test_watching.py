"""`apio watch` on a live job."""

import random
import signal
import subprocess

import h5py
import pytest
from driven import snapshots
from steered import Steered
from waiting import wait_until


def selections(seed):
    chance = random.Random(seed)
    yield []
    yield ["--points", 1]
    yield ["--field", "grid", "--field", "levels", "--region", "1:4,2:"]
    for _ in range(6):
        x, y = chance.uniform(0, 0.9), chance.uniform(0, 1.5)
        bounds = f"{x}:{x + chance.uniform(0.3, 4)},{y}:"
        yield ["--bounds", bounds, "--points", chance.choice([3, 10, 30, 1000])]


@pytest.mark.parametrize(("ranks", "every"), [(1, 0), (3, 0), (2, 1)])
def test_a_window_is_the_extract_of_its_step(build, tmp_path, ranks, every):
    with Steered(build, tmp_path, f"steer=on,every={every}", "every=1", ranks) as job:
        taken = [(flags, job.window(f"w{i}", *flags)) for i, flags in enumerate(selections(ranks))]
        last = job.stop()
    assert every or list(snapshots(job.live)) == [last]
    for i, (flags, step) in enumerate(taken):
        job.tool("extract", "twin", f"e{i}", "--steps", step, *flags)
        job.tool("diff", f"w{i}", f"e{i}")
        job.tool("verify", f"w{i}")
        assert (tmp_path / f"w{i}/series.xmf").read_text() == (
            tmp_path / f"e{i}/series.xmf"
        ).read_text()
    with h5py.File(snapshots(tmp_path / "w0")[taken[0][1]]) as file:
        assert set(file["fields"]) == {"grid", "device", "levels", "list", "places"}
        assert file["fields/grid"][0, 0, 0] == pytest.approx(52 + 1.001 * taken[0][1])


def test_a_wrong_window_leaves_no_trace(build, tmp_path):
    wrong = {
        "--field nothing": "has no field 'nothing'",
        "--field grid --bounds 99:": "outside the bounds",
        "--points 1G": "from 1 to 16000000 points",
        "--interval -1": "must not be negative",
    }
    with Steered(build, tmp_path, "steer=on,every=0") as job:
        for flags, cause in wrong.items():
            assert cause in job.tool("watch", "live", "out", *flags.split(), status=2).stderr
        assert "past those" in job.tool("watch", "live", "out", "--steps", 1, status=1).stderr
        assert "their own" in job.tool("watch", "live", "live", status=2).stderr
        job.stop()
    assert not (tmp_path / "out").exists()


def test_a_watch_moves_follows_a_rewind_and_ends_with_the_job(build, tmp_path):
    out = tmp_path / "out"

    def watch(*flags):
        command = [*job.apio, "watch", "live", out, "--interval", "0", *flags]
        return subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)

    with Steered(build, tmp_path, "steer=on,every=2") as job:
        with watch("--field", "grid", "--keep", "2") as first:
            printed = [first.stdout.readline() for _ in range(6)]
            first.send_signal(signal.SIGINT)
            first.communicate()
        assert first.returncode == 0 and all(line.startswith("step ") for line in printed)
        assert len(snapshots(out)) == 2
        before = job.window(out, "--steps", "400:", "--field", "grid")
        with watch("--field", "grid", "--region", "0:2,0:3") as second:
            job.order("rewind", 2)
            wait_until(lambda: before in snapshots(out / "branches/1"))
            job.stop()
            second.communicate()
    assert second.returncode == 0
    with h5py.File(max(snapshots(out).values())) as file:
        assert file["fields/grid"].shape == (2, 3, 2)
    job.tool("verify", out)


def test_ctrl_c_withdraws_an_order_that_waits(build, tmp_path):
    with Steered(build, tmp_path, "steer=on,every=0") as job:
        command = [*job.apio, "watch", "live", "out", "--steps", "1000000000"]
        with subprocess.Popen(command, cwd=tmp_path) as waiting:
            wait_until(lambda: list(job.live.glob(".apio.*.steer/*.order")))
            job.order("status")
            waiting.send_signal(signal.SIGINT)
        assert waiting.returncode == 1
        assert not list(job.live.glob(".apio.*.steer/*"))
        job.window("out")
        job.stop()
