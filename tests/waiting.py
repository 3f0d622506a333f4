"""Waits for what another process is about to do."""

import os
import time

# Seconds after which a job counts as hung. MooseFS keeps what a dead client was writing locked for
# 120, and NFS its lease for 90.
PATIENCE = 600 if "SHARED_FS" in os.environ else 120


def wait_until(condition, within=PATIENCE):
    deadline = time.monotonic() + within
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)
