"""Jobs for 64-bit Arm under QEMU, beside this machine's own tool. `./dev arm` runs these."""

import json
import os
import subprocess

import pytest
from driven import LATEST, snapshots, sound_steps

KIB = 1024
LARGE = 16 * KIB  # With pages of 64 KiB, UCX crashes under QEMU 7.2 before main.


def qemu(page, *more):
    return ["qemu-aarch64", "-L", os.environ["ARM_SYSTEM"], "-p", str(page), *more]


def succeeds(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", [4 * KIB, LARGE])
def test_the_unit_tests_pass(build, page):
    succeeds(*qemu(page), build / "tests/bin/unit_tests", "--gtest_brief=1")


@pytest.mark.parametrize("options", ["direct=on", "compress=on", "files=2,mode=copy,check=off"])
def test_files_cross_between_page_sizes_and_processors(launch, results, build, options):
    native = os.environ["NATIVE_APIO"]
    for page in (LARGE, 4 * KIB, LARGE):
        disk = [f"LD_PRELOAD={build}/tests/bin/libodd_disk.so", f"ODD_DISK={results}"]
        strict = ["-E", ",".join([*disk, "ODD_DISK_WHOLE_PAGES=1"])]
        job = launch(options, prefix=qemu(page, *strict))
        if snapshots(results):
            job.do("restore", LATEST)
        job.write(2)
        job.finish()
        assert json.loads((results / "report.json").read_text())["direct"]
    assert sound_steps(results) == [1, 2, 3, 4, 5, 6]
    succeeds(native, "verify", results)
    succeeds(native, "repack", results, results.with_name("repacked"))
    succeeds(*qemu(LARGE), build / "bin/apio", "diff", results, results.with_name("repacked"))


def test_large_blocks_are_written_directly_where_that_needs_whole_pages(launch, results, build):
    (log := results.parent / "log").touch()
    disk = f"LD_PRELOAD={build}/tests/bin/libodd_disk.so,ODD_DISK={results},ODD_DISK_WHOLE_PAGES=1"
    job = launch(ranks=1, prefix=qemu(LARGE, "-E", disk))
    job.write(1)
    job.finish()
    assert sound_steps(results) == [1]
    offsets = [int(word) for word in log.read_text().split()]
    assert len(offsets) == 2  # One large write for each field.
    assert not any(offset % LARGE for offset in offsets)
