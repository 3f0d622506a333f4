"""Directives run where they stand, however they are spelt.

`// runs: FU1 LU2` is the program's trace, where a number is an array's first element.
"""

import random
import re

import pytest
from snippets import in_main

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

# Each kind of declaration that can hold a block.
BODIES = r"""
double a[] = {1}, b[] = {2}, c[] = {3}, d[] = {4}, e[] = {5}, f[] = {6}, g[] = {7};
int global = [] {
#FU a
  return 0;
}();
template <class T> auto variable = [] {
#FU b
};
template <class T> struct Holder {
  int first = [] {
#FU c
    return 0;
  }();
  int second;
  Holder() : second([] {
#FU d
    return 0;
  }()) {}
  template <class U> void generic(U) {
#FU e
  }
  friend void befriended(Holder) {
#FU f
  }
};
int main() {
  struct Local {
    void method() {
#FU g
    }
  };
  variable<int>();
  Holder<int> holder;
  holder.generic(0);
  befriended(holder);
  Local().method();
}
// runs: FU1 FU2 FU3 FU4 FU5 FU6 FU7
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
    "every kind of body": ("g++", "s.cpp", BODIES),
    "openmp": ("gcc -fopenmp", "s.c", OPENMP),
    "the real compiler's arms": ("gcc -fopenmp", "s.c", ARMS),
    "gcc's dialect elsewhere": ("gcc -fno-tree-pre -fipa-pta", "s.c", GCC_ONLY),
}


@pytest.mark.parametrize("case", RUNS)
def test_runs(project, case):
    command, name, text = RUNS[case]
    project.write({name: text})
    assert project.trace(*command.split(), name) == re.search(r"// runs: ([\w ]*)", text)[1]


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
