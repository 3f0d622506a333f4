"""Snippets with the expected result marked in them.

`// runs: FU1 LU2` is the program's trace, where a number is an array's first element.
`// error: text` is an error on that line, and no other line may have one.
"""

import random
import re

import pytest

FIELDS = "double a[2] = {1}, b[2] = {2}, c[2] = {3};"


def in_main(body):
    return f"{FIELDS} int main(void) {{\n{body}\nreturn 0; }}\n"


SPELLINGS = in_main(r"""
#FU a, b
#LU a
#pragma apio FU(c)
#pragma apio LU(b, c) if(a[0] > 0)
#pragma apio LU(a) if(a[0] < 0)
  #  FU   (a, b) // a comment, with a comma
#/* here */LU/* and
here */c if (a[0] == 1) /* and
there */
#F\
U a, \
  &b[0]
if (__LINE__ != 15) return 1;
/*
#FU b
*/
// \
#FU b
(void)"\
#FU b";
#if 0
#FU nothing's here
#fu
#endif
switch ((int)a[0]) {
  case 1:
#LU a
    break;
  default:
#LU b
    break;
}
goto end;
end:
#LU c
// runs: FU1 FU2 LU1 FU3 LU2 LU3 FU1 FU2 LU3 FU1 FU2 LU1 LU3
""")

CXX = r"""
#include <apio/directives.h>
#include <array>
#include <memory>
#include <vector>
struct Grid { double* cells; };
template <> struct apio::FieldTraits<Grid> {
  static const double* data(const Grid& grid) { return grid.cells; }
};
template <int, int> double* pick(double* p) { return p; }
template <class T> struct Solver {
  T u{4.0};
  void step();
};
template <class T> void Solver<T>::step() {
#FU u
#pragma apio LU(this->u)
}
const char* text = R"x(
#FU text
)x";
int main() {
  double raw[1'0] = {1};
  std::vector<std::array<double, 3>> vectors{{2, 0, 0}};
  std::unique_ptr<double[]> owned(new double[1]{3});
  Grid grid{raw};
#FU raw, vectors, owned, grid, pick<1, 2>(raw)
  Solver<std::vector<double>>().step();
  [](auto& field) {
#LU field
  }(vectors);
  return text[1] != '#';
}
// runs: FU1 FU2 FU3 FU1 FU1 FU4 LU4 LU2
"""

OPENMP = "#include <omp.h>\n" + in_main("""
#FU a
#pragma omp parallel for
for (int i = 0; i < 2; ++i) a[i] += omp_get_num_threads() > 0 ? 4 : 0;
#LU a
// runs: FU1 LU5
""")

ARMS = in_main("""
#if defined(__clang__) || __GNUC__ < 5
#FU b
#else
#FU a
#endif
#if _OPENMP < 201800
#pragma apio LU(a)
#endif
#if __has_builtin(__builtin_assume)
#FU only_clang_sees_this
#endif
// runs: FU1 LU1
""")

GCC_ONLY = "int outer(void) { int inner(void) { return 1; } return inner(); }\n" + in_main(
    "#FU a\n// runs: FU1"
)

RUNS = {
    "gcc": ("gcc -Wall -Wextra -Wno-comment", "s.c", SPELLINGS),
    "g++": ("g++", "s.c", SPELLINGS),
    "c++98": ("g++ -std=c++98", "s.cpp", SPELLINGS),
    "clang": ("clang-19", "s.c", SPELLINGS),
    "mpicc": ("mpicc", "s.c", "/**/" + SPELLINGS),
    "crlf and bom": ("gcc", "s.c", "\ufeff" + SPELLINGS.replace("\n", "\r\n")),
    "c89": ("gcc -ansi -pedantic-errors", "s.c", in_main("#FU a\n/* // runs: FU1\n*/")),
    "c++": ("mpicxx -Wall -Wextra -Werror", "s.cpp", CXX),
    "openmp": ("gcc -fopenmp", "s.c", OPENMP),
    "the real compiler's arms": ("gcc -fopenmp", "s.c", ARMS),
    "gcc's dialect elsewhere": ("gcc -fno-tree-pre -fipa-pta", "s.c", GCC_ONLY),
}


@pytest.mark.parametrize("case", RUNS)
def test_runs(project, case):
    command, name, text = RUNS[case]
    project.write({name: text})
    assert project.trace(*command.split(), name) == re.search(r"// runs: ([\w ]*)", text)[1]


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


def test_an_error_shows_the_line_and_points_at_the_operand(project):
    project.write({"s.c": in_main("#FU a, 7")})
    lines = project.cc("gcc", "-c", "s.c", check=False).stderr.splitlines()
    assert lines[0].startswith("s.c:2:8: error: ")
    assert lines[1:] == ["  2 | #FU a, 7", "    |        ^"]


@pytest.mark.parametrize("seed", range(4))
def test_random_layouts_of_text_run_exactly_the_live_directives(project, seed):
    rng = random.Random(seed)
    files, expected = {}, []

    def gap():
        return rng.choice(["", " ", "\t", "/* #LU c */", "\\\n", "/*\n*/"])

    def lines(depth):
        text = ""
        for _ in range(8):
            kind, number = rng.choice(["FU", "LU"]), rng.randrange(3)
            name = "abc"[number]
            directive = rng.choice(
                [f"#{gap()}{kind} {gap()}{name}{gap()}", f"#pragma apio {kind}{gap()}({name})"]
            )
            choice = rng.randrange(6)
            if choice == 0:
                text += f"#ifdef NEVER\n{directive}\n#endif\n"
            elif choice == 1:
                text += f'(void)\'"\'; /*\n#{kind} {name}\n*/ (void)"/*";\n'
            elif choice == 2 and depth < 2:
                inner = lines(depth + 1)
                fragment = f"f{len(files)}.h"
                files[fragment] = inner
                text += f'#include "{fragment}"\n'
            else:
                text += f"{directive}\n"
                expected.append(f"{kind}{number + 1}")
        return text

    files["s.c"] = in_main(lines(0))
    project.write({n: t.replace("\n", rng.choice(["\n", "\r\n"])) for n, t in files.items()})
    assert project.trace(rng.choice(["gcc", "clang-19"]), "s.c") == " ".join(expected)
