"""The check of MPI calls. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
== send from the field
MPI_Sendrecv(a + 1, 1, MPI_DOUBLE, left, 0, c, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
MPI_Allreduce(a + 1, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
== receive into the field
MPI_Sendrecv(c, 1, MPI_DOUBLE, left, 0, a + 1, 1, MPI_DOUBLE, right, 0, // error: a
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
== reduction in place
MPI_Allreduce(MPI_IN_PLACE, a, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // error: a
== broadcast
MPI_Bcast(a, N, MPI_DOUBLE, 0, MPI_COMM_WORLD); // error: a
== send that is pending at the LU
-- step
MPI_Request request;
#FU a
advance(a);
MPI_Isend(a + 1, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &request);
#LU a
MPI_Recv(c, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
MPI_Wait(&request, MPI_STATUS_IGNORE);
== receive that is pending at the LU
-- step
MPI_Request request;
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &request); // unsafe
#LU a
MPI_Send(&total, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD); // unsafe
MPI_Wait(&request, MPI_STATUS_IGNORE); // unsafe
== receives that end before the LU
-- step
MPI_Request requests[2];
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[0]);
MPI_Isend(c + step, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[1]);
MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#LU a
MPI_Barrier(MPI_COMM_WORLD);
== wait for another request
-- step
MPI_Request in, sent;
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &in); // unsafe
MPI_Isend(c + step, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &sent);
MPI_Wait(&sent, MPI_STATUS_IGNORE);
#LU a
MPI_Wait(&in, MPI_STATUS_IGNORE); // unsafe
== persistent receive
-- setup
MPI_Request request;
MPI_Recv_init(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &request); // unsafe
-- window
MPI_Start(&request); // unsafe
MPI_Send(c, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD);
MPI_Wait(&request, MPI_STATUS_IGNORE); // unsafe
== field open to remote writes
-- setup
MPI_Win win;
MPI_Win_create(a, N * 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &win); // unsafe
-- window
MPI_Win_fence(0, win); // unsafe
MPI_Put(c, 1, MPI_DOUBLE, left, 1, 1, MPI_DOUBLE, win); // unsafe
MPI_Win_fence(0, win); // unsafe
"""


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
