"""Scenes on several ranks. The first argument names one."""

import sys
import threading
import time

import apio
import numpy as np
import pytest
from mpi4py import MPI

comm = MPI.COMM_WORLD


def add_p(out, comm=comm):
    p = np.zeros(4)
    out.add_field("p", p, out.box_layout([4 * comm.size], [4 * comm.rank], [4]))
    return p


def run_to(out, last, failing=()):
    p = add_p(out)
    for step in range(1, last + 1):
        with out.step(step, step):
            p[:] = step
            if step == 3 and comm.rank in failing:
                raise ZeroDivisionError("it diverged")


def retry():
    """Every rank retries the written steps, and rank 1 also the others."""
    with apio.Stream(comm, "out", every=2) as out:
        p = add_p(out)
        for step in (1, 2, 3, 4):
            if comm.rank == 1 or step % 2 == 0:
                with pytest.raises(ZeroDivisionError), out.step(step, step):
                    apio.iwait(p)
                    p[:] = -1
                    apio.iwrite(p)
                    raise ZeroDivisionError
            with out.step(step, step):
                p[:] = step


def one_leaves():
    expected = ZeroDivisionError if comm.rank == 1 else apio.MismatchError
    with pytest.raises(expected, match="it diverged"), apio.Stream(comm, "out", every=2) as out:
        run_to(out, 3, failing=[1])
    comm.Barrier()


def all_leave():
    with pytest.raises(ZeroDivisionError), apio.Stream(comm, "out", every=1) as out:
        run_to(out, 3, failing=[0, 1])


def others_go_on():
    with apio.Stream(comm, "out", every=1) as out:
        run_to(out, 50, failing=[1])


def one_skips_a_step():
    with apio.Stream(comm, "out", every=1) as out:
        p = add_p(out)
        for step in range(1, 10):
            try:
                with out.step(step, step):
                    p[:] = step
                    if (step, comm.rank) == (3, 1):
                        raise ZeroDivisionError
            except ZeroDivisionError:
                pass


def never_closed():
    run_to(apio.Stream(comm, "out", every=1), 2)


def finalized_first():
    with apio.Stream(comm, "out", every=1) as out:
        run_to(out, 2)
        MPI.Finalize()


def one_bad_argument():
    with apio.Stream(comm, "out", every=1) as out:
        layout = out.box_layout([8], [4 * comm.rank], [4])
        with pytest.raises(apio.ArgumentError, match=r"'q' has the shape \(5,\).*needs \(4,\)"):
            out.add_field("q", np.zeros(4 + comm.rank), layout)
        run_to(out, 2)


def gil():
    """Rank 1 comes to each call only after another thread of rank 0 has run during it."""

    def during(call):
        if comm.rank == 1:
            comm.recv(source=0)
            return call()
        helper = threading.Thread(target=lambda: (time.sleep(0.1), comm.send(None, 1)))
        helper.start()
        result = call()
        helper.join()
        return result

    out = during(lambda: apio.Stream(comm, "out", every=1))
    during(lambda: run_to(out, 2))
    during(out.flush)
    during(out.restore)
    during(lambda: apio.Reader.open(comm, "out")).close()
    during(out.close)


def io_rank():
    solver = apio.split(comm, io_ranks=1)
    if solver is None:
        return
    assert isinstance(solver, MPI.Comm) and solver.size == 2
    with apio.Stream(solver, "out", every=1) as out:
        p = add_p(out, solver)
        for step in (1, 2):
            with out.step(step, step):
                p[:] = step


def subfiles():
    with apio.Stream(comm, "out", every=1, files=2) as out:
        run_to(out, 2)


globals()[sys.argv[1]]()
