"""Heat spreads in a plate. Run it again with more steps, on any number of ranks, and it goes on.

mpiexec -n 2 python heat.py results 100
"""

import sys

import apio
import numpy as np
from mpi4py import MPI

N = 64
DX = 1 / N
DT = 0.2 * DX**2

comm = MPI.COMM_WORLD
first, end = (N * rank // comm.size for rank in (comm.rank, comm.rank + 1))
below = comm.rank - 1 if first > 0 else MPI.PROC_NULL
above = comm.rank + 1 if end < N else MPI.PROC_NULL

padded = np.zeros((end - first + 2, N + 2))
T = padded[1:-1, 1:-1]
y, x = (np.mgrid[first:end, 0:N] + 0.5) * DX
T[:] = np.exp(-100 * ((x - 0.5) ** 2 + (y - 0.4) ** 2))


def advance() -> None:
    comm.Sendrecv(padded[1], below, recvbuf=padded[-1], source=above)
    comm.Sendrecv(padded[-2], above, recvbuf=padded[0], source=below)
    around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    T[:] += DT / DX**2 * (around - 4 * T)


with apio.Stream(comm, sys.argv[1], every=10) as out:
    cells = out.box_layout((N, N), (first, 0), T.shape)
    out.uniform_mesh(cells, "cells", origin=(0, 0), spacing=(DX, DX))
    out.add_field("T", T, cells)
    out.set_attribute("T", "units", "K")
    restored = out.restore()
    for step in range(restored.step + 1 if restored else 1, int(sys.argv[2]) + 1):
        with out.step(step, step * DT):
            advance()
