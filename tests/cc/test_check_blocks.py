"""The check of directives that name the arrays of blocks. snippets.py explains the cases."""

import pytest
from snippets import cases, check

C = r"""
-- file
static void* block_of(void* blocks, int64_t i) { return ((double**)blocks)[i]; }
-- fields
double* rho[2] = {a, b};
const int64_t whole = 2 * shape;
const apio_block mine[] = {{0, {2 * start}, {count}}, {0, {2 * start + count}, {count}}};
apio_layout* blocks;
apio_block_layout(out, 1, &whole, 2, &ghost, 2, mine, &blocks);
apio_add_block_field(out, "rho", block_of, rho, APIO_F64, 1, blocks);
-- step
"""

CXX = r"""
-- fields
const auto blocks = out.block_layout({2 * shape}, 2, {ghost},
    {{0, {2 * start}, {count}}, {0, {2 * start + count}, {count}}});
out.add_block_field("rho", [&](std::int64_t i) { return i == 0 ? a.data() : b.data(); }, blocks);
-- step
"""

NAMED = "#FU a\nadvance(&a[0]);\n#LU a\n#FU b\nmix(&b[0], &a[0]);\n#LU b\n"
LOOP = "for (int i = 0; i < 2; ++i) {\n#FU rho[i]\nadvance(rho[i]);\n#LU rho[i]\n"

CASES = f"""
== each block by name
{C}{NAMED}
== write to a block that was lent
{C}{NAMED}advance(rho[0]); // unsafe
== loop over the blocks
{C}{LOOP}}} // correct
== write after the loop over the blocks
{C}{LOOP}}}
advance(b); // unsafe
"""
CXX_CASES = f"""
== found by a lambda
{CXX}{NAMED}
== write to a block that a lambda finds
{CXX}{NAMED}a[1] = 0; // error: a
"""


@pytest.mark.parametrize("case", [*cases(CASES), *cases(CXX_CASES, cxx=True)])
def test_case(project, case):
    check(project, case)
