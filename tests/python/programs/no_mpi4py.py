"""The package starts and ends MPI."""

import sys

import apio
import numpy as np

world = apio.split(None)
with apio.Stream(None, "out", every=1) as out:
    assert (out.rank, out.size) == (world.rank, world.size) == (apio.world().rank, 2)
    out.add_field("rank", np.full(1, out.rank), out.list_layout(1))
    with out.step(1, 0.5):
        pass
assert "mpi4py" not in sys.modules
