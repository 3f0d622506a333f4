"""`apio steer` on a live job."""

import json
import os
import resource
import stat
import subprocess

import h5py
import pytest
from driven import hidden_files, snapshots
from steered import Steered
from waiting import wait_until


def values(directory, name):
    found = {}
    for step, path in snapshots(directory).items():
        with h5py.File(path) as file:
            found[step] = file["values"][name][...].item()
    return found


def record(job):
    return [json.loads(line) for line in (job.live / "steering.jsonl").read_text().splitlines()]


def test_orders_take_effect_in_the_step_that_they_name(build, tmp_path):
    with Steered(build, tmp_path, "steer=on,every=0", "every=1", ranks=3) as job:
        assert job.order("status")["controls"] == {"gain": 1}
        changed = job.order("SET", "gain", "=-2.5")["step"]
        asked = job.order("snapshot")["step"]
        regular = job.order("every", 2)["step"]
        last = job.stop()
    assert set(snapshots(job.live)) == {asked, last, *range(regular + regular % 2, last, 2)}
    # A snapshot commits only if its values are the same on every rank.
    gains = values(tmp_path / "twin", "gain")
    assert gains == {step: 1 if step < changed else -2.5 for step in range(1, last + 1)}
    assert values(job.live, "total")[last] == sum(gains.values())
    assert [(each["step"], each["order"]) for each in record(job)] == [
        (changed, "set"),
        (asked, "snapshot"),
        (regular, "every"),
        (last, "stop"),
    ]
    assert record(job)[0]["values"] == {"gain": -2.5}
    assert hidden_files(job.live) == []
    assert "no job is writing" in job.refusal("status")


@pytest.mark.parametrize("existing", ["branch", "replace", "refuse"])
def test_a_rewind_makes_a_branch_in_every_stream(build, tmp_path, existing):
    with Steered(build, tmp_path, f"steer=on,every=0,existing={existing}") as job:
        back = job.order("snapshot")["step"]
        job.order("set", "gain=3")
        job.window("wait", "--steps", f"{back + 12}:")
        future = job.order("snapshot")["step"]
        assert job.order("rewind", back)["rewinds_to"] == back
        assert job.order("status")["controls"] == {"gain": 1}
        last = job.stop()
    assert values(job.live, "total") == {step: step for step in (back, back + 1, last)}
    assert values(job.live / "branches/1", "gain") == {future: 3}
    assert set(values(tmp_path / "rough", "gain").values()) == {1}
    assert 3 in values(tmp_path / "rough/branches/1", "gain").values()
    job.tool("verify", "live", "rough")


def test_a_rewind_to_a_step_that_keep_would_remove(build, tmp_path):
    with Steered(build, tmp_path, "steer=on,every=0,keep=1") as job:
        back = job.order("snapshot")["step"]
        job.order("rewind", back)
        last = job.stop()
    assert values(job.live, "total") == {last: last}


def test_wrong_orders_leave_the_run_alone(build, tmp_path):
    wrong = {
        "set speed=1": "no control 'speed'; it has 'gain'",
        "set gain=2 total=1": "no control 'total'",
        "set gain=nan": "not finite",
        "set gain=1,5": "is not NAME=NUMBER",
        "set gain=": "is not NAME=NUMBER",
        "set gain=1 gain=2": "set twice",
        "set": "NAME=VALUE",
        "every 1.5": "whole number",
        "every": "one number",
        "stop now": "nothing more",
        "rewind 1": "step 1 is not stored; the nearest: ",
        "jump": "is no order",
    }
    with Steered(build, tmp_path, "steer=on,every=0") as job:
        for words, cause in wrong.items():
            assert cause in job.refusal(*words.split())
        damaged = job.order("snapshot")["step"]
        wait_until(lambda: damaged in snapshots(job.live))
        os.truncate(snapshots(job.live)[damaged], 5000)
        assert snapshots(job.live)[damaged].name in job.refusal("rewind", damaged)
        assert job.order("status")["controls"] == {"gain": 1}
        job.stop()
    assert [each["order"] for each in record(job)] == ["snapshot", "stop"]


@pytest.mark.parametrize(
    "words", ["diff --atol", "diff --rtol", "diff --memory", "watch --interval", "watch --keep"]
)
def test_a_decimal_comma_is_refused_whichever_cli11_reads_it(build, words):
    command = [build / "bin/apio", *words.split(), "1,5", "a", "b"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "write a decimal point" in result.stderr) == (2, True)


def test_files_that_are_no_sound_orders_get_an_error(build, tmp_path):
    with Steered(build, tmp_path, "steer=on,every=0") as job:
        (channel,) = job.live.glob(".apio.*.steer")
        assert stat.S_IMODE(channel.stat().st_mode) & 0o077 == 0
        sound = json.dumps({"run": channel.name.split(".")[2], "order": "stop"})
        never = {"order": "window", "fields": [], "points": 9, "region": [], "bounds": []}
        texts = {
            "half": (sound[:-9], "incomplete"),
            "empty": ("", "incomplete"),
            "deep": ("[" * 50000, "nested"),
            "long": (" " * 70000 + sound, "more than"),
            "other": (json.dumps({"run": "0", "order": "stop"}), "another job"),
            "left": (json.dumps(json.loads(sound) | never | {"steps": [[10**9] * 2]}), "stale"),
        }
        for name, (text, _) in texts.items():
            (tmp_path / name).write_text(text)
            (tmp_path / name).rename(channel / f"{name}.order")
        (tmp_path / "elsewhere").write_text(sound)
        (channel / "link.order").symlink_to(tmp_path / "elsewhere")
        os.mkfifo(channel / "pipe.order")
        causes = {name: cause for name, (_, cause) in texts.items()}
        for name, cause in (causes | {"link": "link.order", "pipe": "plain file"}).items():
            wait_until((channel / f"{name}.answer").exists)
            assert cause in json.loads((channel / f"{name}.answer").read_text())["refusal"]
        job.stop()
    assert len(record(job)) == 1
    assert hidden_files(job.live) == []


@pytest.mark.parametrize("limit", [300, 3000, 20000])
def test_what_cannot_be_written_is_refused_and_the_run_goes_on(build, tmp_path, limit):
    quiet = {"APIO_OPTIONS": "every=0"}
    # On several ranks MPICH makes a file for each new communicator, and would die of the limit.
    launcher = subprocess.run([os.environ["MPIEXEC"], "--version"], capture_output=True, text=True)
    ranks = 1 if "HYDRA" in launcher.stdout else 2
    with Steered(build, tmp_path, "steer=on,on_error=abort", ranks=ranks, env=quiet) as job:
        root = json.loads((job.live / ".apio.lock").read_text())["pid"]
        (job.live / "steering.jsonl").write_text(" " * limit + "\n")
        before = resource.prlimit(root, resource.RLIMIT_FSIZE)
        resource.prlimit(root, resource.RLIMIT_FSIZE, (limit, before[1]))
        assert "too large" in job.refusal("set", "gain=2")
        for _ in ("the mesh", "the window itself"):
            resource.prlimit(root, resource.RLIMIT_FSIZE, (limit, before[1]))
            assert "too large" in job.tool("watch", "live", "out", status=1).stderr
            resource.prlimit(root, resource.RLIMIT_FSIZE, before)
            job.window("out")
        assert job.order("status")["controls"] == {"gain": 1}
        last = job.stop()
    assert values(job.live, "total") == {last: last}
    assert hidden_files(job.live) == []


def test_a_job_that_cannot_obey_says_why(build, tmp_path):
    with Steered(build, tmp_path, "steer=on,every=1", words=["deaf"]) as job:
        assert "never calls apio_rewind_requested" in job.refusal("rewind", 1)
        assert "needs the option steer=on" in job.tool("steer", "twin", "stop", status=2).stderr
        assert not list((tmp_path / "twin").glob("*.steer"))
        assert "no job is writing" in job.tool("steer", "absent", "stop", status=2).stderr
        job.stop()


def test_a_dead_jobs_channel_takes_no_order_and_is_removed(build, tmp_path):
    with Steered(build, tmp_path, "steer=on,every=0") as job:
        pass
    assert list(job.live.glob(".apio.*.steer"))
    wait_until(lambda: "no job is writing" in job.tool("watch", "live", "live", status=2).stderr)
    with Steered(build, tmp_path, "steer=on,every=0") as job:
        job.stop()
    assert hidden_files(job.live) == []
