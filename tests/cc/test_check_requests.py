"""The check of nonblocking MPI. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

HEAD = r"""-- file
#define RECEIVE(x, request) MPI_Irecv(x, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, request)
#define SEND(x, request) MPI_Isend(x, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, request)
void begin_exchange(double* x, MPI_Request* requests);
static MPI_Request post(double* x, int right) {
  MPI_Request request;
  RECEIVE(x, &request);
  return request;
}
-- step
MPI_Request r[8];
int n = 0;
#FU a
"""

CASES = r"""
== loop of waits
for (int k = 0; k < steps; ++k) RECEIVE(a + k, &r[k]);
for (int k = 0; k < steps; ++k) MPI_Wait(&r[k], MPI_STATUS_IGNORE);
#LU a
== receive and wait under one condition
if (rank > 0) RECEIVE(a, r);
advance(b);
if (rank > 0) MPI_Wait(r, MPI_STATUS_IGNORE);
#LU a
== counted requests
if (rank > 0) RECEIVE(a, &r[n++]), SEND(a + 1, &r[n++]);
if (n > 0) MPI_Waitall(n, r, MPI_STATUSES_IGNORE);
#LU a
== loop of tests
RECEIVE(a, r);
while (!n) MPI_Test(r, &n, MPI_STATUS_IGNORE);
#LU a
== loop of waits for any
RECEIVE(a, &r[0]), RECEIVE(a + 1, &r[1]);
for (int k = 0; k < 2; ++k) MPI_Waitany(2, r, &n, MPI_STATUS_IGNORE);
#LU a
== request that is compared
RECEIVE(a, r);
if (r[0] != MPI_REQUEST_NULL) MPI_Wait(r, MPI_STATUS_IGNORE);
#LU a
SEND(b, r + 1);
MPI_Wait(r + 1, MPI_STATUS_IGNORE);
== one array of requests for two fields
RECEIVE(a, &r[0]), SEND(a + 1, &r[1]);
MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
#LU a
RECEIVE(b, &r[0]), SEND(b + 1, &r[1]);
MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
== wait for a later part of the array
RECEIVE(a, &r[0]), SEND(b, &r[1]); // unsafe
MPI_Waitall(1, &r[1], MPI_STATUSES_IGNORE);
#LU a
MPI_Waitall(1, &r[0], MPI_STATUSES_IGNORE); // unsafe
== wait for an earlier part of unknown length
SEND(b, &r[n++]), RECEIVE(a, &r[n]);
MPI_Waitall(n, r, MPI_STATUSES_IGNORE);
#LU a
MPI_Waitall(1, r + n, MPI_STATUSES_IGNORE); // unsafe
== one test
RECEIVE(a, r);
MPI_Test(r, &n, MPI_STATUS_IGNORE);
#LU a
MPI_Wait(r, MPI_STATUS_IGNORE); // unsafe
== returned request
r[0] = post(a, right);
#LU a
MPI_Wait(r, MPI_STATUS_IGNORE); // unsafe
== copied request that is waited for
RECEIVE(a, &r[1]);
r[0] = r[1];
MPI_Wait(r, MPI_STATUS_IGNORE);
#LU a
== request that unseen code begins
begin_exchange(a, r);
#LU a
MPI_Waitall(2, r, MPI_STATUSES_IGNORE); // cause
== collective
MPI_Iallgatherv(b, 1, MPI_DOUBLE, a, &n, &n, MPI_DOUBLE, MPI_COMM_WORLD, r); // unsafe
#LU a
MPI_Wait(r, MPI_STATUS_IGNORE); // unsafe
== address in a datatype
MPI_Aint address;
MPI_Datatype type;
MPI_Get_address(a, &address);
MPI_Type_create_struct(1, &n, &address, (MPI_Datatype[]){MPI_DOUBLE}, &type);
#LU a
MPI_Recv(MPI_BOTTOM, 1, type, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // cause
"""

CXX = r"""
== request in a vector
#FU a
std::vector<MPI_Request> requests;
for (int k = 0; k < steps; ++k) {
  MPI_Request request;
  MPI_Irecv(&a[k], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &request);
  requests.push_back(request);
}
#LU a
MPI_Waitall(steps, requests.data(), MPI_STATUSES_IGNORE); // unsafe
"""

HEADED = "".join(line + HEAD * line.startswith("== ") for line in CASES.splitlines(keepends=True))


@pytest.mark.parametrize("case", cases(HEADED) + cases(CXX, "step", cxx=True))
def test_case(project, case):
    check(project, case)
