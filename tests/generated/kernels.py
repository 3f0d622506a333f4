"""Routines that a solver may call from many places, each time on other arrays.

An array has the cells 1 to N, and the ghosts 0 and N + 1.
"""

from model import Function

CELLS = "for (int i = 1; i <= N; ++i)"
WRAP = ["a[0] = a[N];", "a[N + 1] = a[1];"]

KERNELS = {
    "fill": Function(
        "void fill(double* a, int seed)",
        ["for (int i = 0; i < N + 2; ++i) a[i] = ((seed * 7 + i * 13) % 29 + 1) / 31.0;"],
    ),
    "make_array": Function(
        "double* make_array(int seed)",
        ["double* a = (double*)malloc(BYTES);", "fill(a, seed);", "return a;"],
    ),
    "mean": Function(
        "double mean(const double* a)",
        ["double sum = 0;", f"{CELLS} sum += a[i];", "return sum / N;"],
    ),
    "tally": Function("double tally(void)", ["static int calls;", "return (++calls % 17) / 17.0;"]),
    "blend": Function(
        "void blend(double* to, const double* from, double w)",
        [f"{CELLS} to[i] = 0.4 * to[i] + 0.3 * from[i - 1] + 0.1 * from[i + 1] + 0.2 * w;"],
    ),
    "walk": Function(
        "void walk(double* to, const double* from, double w)",
        ["double* end = to + N;", "while (to != end) *++to = 0.7 * *from++ + 0.3 * w;"],
    ),
    "relax": Function(
        "void relax(double* to, const double* from, double w)",
        ["double* same = to;", "const double level = mean(from);", "blend(same, from, w * level);"],
    ),
    "spread": Function(
        "void spread(double* to, const double* from, double w)",
        ["#pragma omp parallel for", f"{CELLS} to[i] = 0.5 * to[i] + 0.3 * from[i] + 0.2 * w;"],
    ),
    "despite_const": Function(
        "void despite_const(const double* a, double w)",
        ["double* b = (double*)a;", "b[2] = 0.5 * b[3] + 0.5 * w;"],
    ),
    "descend": Function(
        "void descend(double* a, double* b, int depth)",
        ["if (depth == 0) return;", "blend(a, b, 0.5);", "descend(b, a, depth - 1);"],
    ),
    "damp": Function(
        "void damp(double* a, int n, double w)",
        ["for (int i = 0; i < n; ++i) a[i] = 0.6 * a[i] + 0.3 * w;"],
    ),
    "team": Function(
        "int team(void)",
        ["int n = 0;", "#pragma omp parallel reduction(+ : n)", "n += 1;", "return n;"],
    ),
    "pick": Function("double* pick(double* a, double* b, int first)", ["return first ? a : b;"]),
    "cell": Function("double* cell(double* a, int i)", ["return &a[i];"]),
    "apply": Function(
        "void apply(Kernel kernel, double* to, const double* from)", ["kernel(to, from, 0.25);"]
    ),
    "through": Function("void through(View view, double w)", ["view.cells[1] += 0.1 * w;"]),
    "wrap": Function("void wrap(double* a)", WRAP, "#pragma apio ghosts(a)"),
    "wrap_unmarked": Function("void wrap_unmarked(double* a)", WRAP),
    "exchange": Function(
        "void exchange(double* a)",
        [
            f"MPI_Sendrecv(a + {source}, 1, MPI_DOUBLE, 0, 0, a + {ghost}, 1, MPI_DOUBLE, 0, 0, "
            "MPI_COMM_WORLD, MPI_STATUS_IGNORE);"
            for source, ghost in (("N", "0"), ("1", "N + 1"))
        ],
        "#pragma apio ghosts(a)",
    ),
    "stage": Function(
        "void stage(double* base, double* forcing, double* result)",
        [
            "wrap(forcing);",
            f"{CELLS} result[i] = 0.6 * base[i] + 0.2 * forcing[i - 1] + 0.15 * forcing[i + 1];",
        ],
    ),
    "swap_arrays": Function(
        "void swap_arrays(double** a, double** b)",
        ["double* was = *a;", "*a = *b;", "*b = was;"],
    ),
}

# What a C++ solver has besides.
TEMPLATES = [
    "template <class Array> auto& at(Array& array, int i) { return array[i]; }",
    f"template <class Body> void each_cell(Body body) {{ {CELLS} body(i); }}",
    "class Cursor {",
    "public:",
    "explicit Cursor(double* cells) : cells_(cells) {}",
    "double& operator()(int i) const { return cells_[i]; }",
    "private:",
    "double* cells_;",
    "};",
]
