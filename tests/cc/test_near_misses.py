"""A misspelt pragma is refused, since a compiler would drop it in silence. Other tools' pass."""

import re

import pytest
from snippets import in_main

NEAR_MISSES = """\
#pragma APIO
#pragma apoi
#pragma Apio Fu(a)
#pragma appio FU(a)
#pragma api FU(a)
#pragma ap-io FU(a)
#pragma Ap-Io lu(a)
#pragma ap_io FU(a)
#pragma ap io FU(a)
#pragma apio_FU(a)
#pragma apioLU(a)
#pragma apio::FU(a)
#pragma apio-cc FU(a)
#pragma oipa ghosts(a)
#pragma omp FU(a)
#pragma fu(a)
#pragma UL a
#pragma #FU a
#pragma ghosts(a)
#pragma segment reads(a)
#pragma apio fu(a)
#pragma apio FU_(a)
#pragam apio FU(a)
#PRAGMA apio FU(a)
#pragmaapio FU(a)
#apio FU(a)
_Pragma("APIO FU(a)")
_Pragma("ap_io LU(a)")
"""

OTHERS = """\
#pragma omp flush(a)
#pragma acc update host(a)
#pragma GCC diagnostic ignored "-Wapio"
#pragma mark LU (lower and upper)
#pragma region LU
#pragma message("apio FU(a)")
#pragma api version 2
#pragma asio_no_deprecated
#pragma gpio port
#pragma ipa inline
#pragma segment="DATA"
#pragma full
#pragma
"""


@pytest.mark.parametrize("file", ["s.c", "f.h"])
@pytest.mark.parametrize("line", NEAR_MISSES.splitlines())
def test_a_near_miss_is_refused_where_it_is_the_only_directive(project, line, file):
    body = line if file == "s.c" else '#include "f.h"'
    project.write({"s.c": in_main(body), "f.h": f"\n{line}\n"})
    result = project.cc("gcc", "-c", "s.c", check=False)
    assert result.returncode == 1
    assert re.search(rf"{file}:2:\d+: error: .*(did you mean|expected|_Pragma)", result.stderr)


def test_the_pragmas_of_other_tools_pass(project):
    project.write({"s.c": in_main(f"{OTHERS}#FU a")})
    assert project.trace("gcc", "s.c") == "FU1"
