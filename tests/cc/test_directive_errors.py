"""Directives that are refused.

`// error: text` is an error on that line, and no other line may have one.
"""

import re

import pytest
from snippets import in_main

MISSPELT = in_main("""
#fu a // error: did you mean '#FU'?
#Lu a // error: did you mean '#LU'?
#UF a // error: did you mean '#FU'?
#LUU a // error: did you mean '#LU'?
#FU // error: expected a field's array
#FU a, // error: expected a field's array
#FU a; // error: unexpected ';'
#FU a[0 // error: expected ']'
#pragma apio // error: expected FU, LU, ghosts or segment
#pragma apio lu(a) // error: did you mean '#pragma apio LU'?
#pragma apio FU a // error: expected '('
#pragma apio FU() // error: expected a field's array
#pragma apio FU(a) when(1) // error: unexpected 'when'
#pragma apio LU(a) if() // error: expected '(condition)'
#pragma APIO FU(a) // error: did you mean '#pragma apio FU
#pragma apoi FU(a) // error: did you mean '#pragma apio FU
#pragma FU(a) // error: did you mean '#pragma apio FU
""")

OPERANDS = in_main("""
int n = 0; double *p = a, **rows = &p; struct Field { double* data; } field, *handle = &field;
struct Vec { double x, y; } vectors[2]; double matrix[2][2]; void* raw = a;
#FU vectors, matrix, raw, handle->data, rows[0], p + 1
#FU a, nothing // error: undeclared identifier 'nothing'
#FU a b // error: expected
#pragma apio LU(a) if(never) // error: undeclared identifier 'never'
#FU n // error: 'n' is not a field's array
#FU 0 // error: '0' is not a field's array
#FU a[0] // error: 'a[0]' is not a field's array
#FU field // error: 'field' is not a field's array
#FU handle // error: 'handle' is not a field's array
#FU rows // error: 'rows' is not a field's array
#FU p++ // error: side effect
""")

CXX_OPERANDS = """
#include <vector>
template <class T> void step(T& field) {
#FU field // error: 'field' is not a field's array
}
template <class T> struct Solver { void step(T field); };
template <class T> void Solver<T>::step(T field) {
#FU field // error: 'field' is not a field's array
}
struct Member {
#FU x // error: inside a function
  int x;
};
void run(std::vector<double>* pointer, std::vector<std::vector<double>>& nested, int n) {
#FU *pointer, nested[0]
#FU pointer // error: 'pointer' is not a field's array
#FU nested // error: 'nested' is not a field's array
  step(n);
  Solver<std::vector<double>*>().step(pointer);
  [](auto field) {
#LU field // error: 'field' is not a field's array
  }(pointer);
}
"""

PLACES = """double a[2];
#FU a // error: inside a function
double table[] = {1,
#FU a // error: inside a function
};
void step(int n) {
  if (n)
#FU a // error: unbraced
    a[0] = 1;
  if (n) {} else
#FU a // error: unbraced
    a[0] = 1;
  while (n--)
#pragma apio FU(a) // error: unbraced
    a[0] = 1;
  for (;;) again:
#FU a // error: unbraced
    break;
  switch (n) {
#FU a // error: never run
    case 1: break;
  }
  ({ n;
#FU a // error: statement expression
  });
#pragma omp parallel
  {
#FU a // error: OpenMP
  }
#pragma omp parallel for
  for (int i = 0; i < 2; ++i) {
#LU a // error: OpenMP
  }
#pragma omp parallel for
#FU a // error: OpenMP
  for (int i = 0; i < 2; ++i) {}
}
"""

UNSEEN = in_main("""
#if !__has_builtin(__builtin_assume)
#pragma apio FU(a) // error: Clang does not take this #if arm
#FU a // error: Clang does not take this #if arm
#endif
""")

ERRORS = {
    "misspelt": ("gcc", MISSPELT),
    "operands": ("gcc", OPERANDS),
    "operands in c++": ("g++", OPERANDS),
    "containers": ("g++", CXX_OPERANDS),
    "places": ("gcc -fopenmp", PLACES),
    "places in c++": ("g++ -fopenmp", PLACES),
    "before else": ("gcc", in_main("if (a[0]) {}\n#FU a // error: 'else'\nelse {}")),
    "arms that clang skips": ("gcc", UNSEEN),
    "_Pragma": ("gcc", in_main('_Pragma("apio FU(a)") // error: _Pragma')),
    "macro": ("gcc", "#define P(x) _Pragma(#x)\n" + in_main("P(apio FU(a)) // error: _Pragma")),
    "nested function": (
        "gcc",
        in_main("void inner(void) {\n#FU a // error: Clang cannot parse\n}"),
    ),
    "the user's own error": ("gcc", in_main("#FU a\nnothing = 1; // error: undeclared")),
}


@pytest.mark.parametrize("case", ERRORS)
def test_errors(project, case):
    command, text = ERRORS[case]
    project.write({"src/s.c": text})
    result = project.cc(*command.split(), "-c", "src/s.c", check=False)
    assert result.returncode == 1
    assert not (project.root / "s.o").exists()
    found = re.findall(r"^src/s\.c:(\d+):\d+: error: (.*)", result.stderr, re.MULTILINE)
    wanted = {
        str(number): line.split("// error: ")[1]
        for number, line in enumerate(text.splitlines(), 1)
        if "// error: " in line
    }
    assert {line for line, _ in found} == set(wanted), result.stderr
    for line, part in wanted.items():
        assert any(at == line and part in message for at, message in found), result.stderr


def test_an_error_shows_the_line_and_points_at_the_operand(project):
    project.write({"s.c": in_main("#FU a, 7")})
    lines = project.cc("gcc", "-c", "s.c", check=False).stderr.splitlines()
    assert lines[0].startswith("s.c:2:8: error: ")
    assert lines[1:] == ["  2 | #FU a, 7", "    |        ^"]
