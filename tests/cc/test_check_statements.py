"""The check of plain statements in C. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
== an empty window
== reads of the field and writes of others
total += sum(a) + a[1];
mix(b, a);
memcpy(c, a, N * sizeof *a);
printf("%g %p\n", sqrt(fabs(a[2])), (void*)a);
== assignment
a[1] = 0; // error: a
== increment through arithmetic
++*(a + 3); // error: a
== compound assignment in a loop
for (int i = 1; i < N - 1; ++i)
  a[i] *= 2; // error: a
== write inside a condition
if ((a[1] -= 1) > 0) total += 1; // error: a
== write from a macro
-- file
#define AT(x, i, j) (x)[(i) * 8 + (j)]
-- window
AT(a, 1, 2) = 0; // error: a
== operand of sizeof
total += sizeof(a[1] = 0);
== dead preprocessor arm
#if 0
a[1] = 0;
#endif
== memset
memset(a, 0, N * sizeof *a); // error: a
== memcpy into the field
memcpy(a + 1, c, 8 * sizeof *a); // error: a
== result of a library call
total += modf(2.5, &a[1]); // error: a
== reading a file into the field
total += sscanf("7", "%lf", &a[1]); // error: a
== writing the field to a file
FILE* file = fopen("dump", "wb");
fwrite(a, sizeof *a, N, file);
fclose(file);
== sorting
-- file
static int order(const void* x, const void* y) { return *(double*)x < *(double*)y ? 1 : -1; }
-- window
qsort(a, N, sizeof *a, order); // unsafe
== openmp loop that writes
#pragma omp parallel for
for (int i = 1; i < N - 1; ++i)
  a[i] += 1; // error: a
== openmp reduction that reads
#pragma omp parallel for reduction(+ : total)
for (int i = 1; i < N - 1; ++i) total += a[i];
== openmp sections
#pragma omp parallel sections
{
#pragma omp section
  advance(b);
#pragma omp section
  a[1] = 0; // error: a
}
== inline assembly
__asm__ volatile("" : "+m"(a[1])); // unsafe
"""


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
