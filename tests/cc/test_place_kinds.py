"""Constructs that once cost a field its window, and the advice where one is still short."""

import json

import pytest
from snippets import Builder, assert_same, by_name, cases, report, solver

READ = "for (int k = 0; k < 9; ++k) total += sum({});\n"
READ_A = READ.format("a")

# In each, most of the step only reads a.
C = rf"""
== constant indices outside the box
a[0] = a[1], a[N - 1] = a[N - 2];
{READ_A}advance(a);
== a ghost row
-- setup
static double grid[6][N];
-- fields
apio_box_layout(out, 2, (int64_t[]){{4, N}}, (int64_t[]){{0, 0}}, (int64_t[]){{4, N}},
                (int64_t[]){{6, N}}, (int64_t[]){{1, 0}}, &cells);
FIELD("a", grid);
-- step
for (int i = 0; i < N; ++i) grid[0][i] = grid[5][i] = step;
{READ.format("grid[1]")}advance(grid[2]);
== a cast to the first member, and back
-- file
struct Rule {{ int order; double (*apply)(struct Rule*, const double*); }};
struct Weighted {{ struct Rule rule; double* weights; }};
static double weighted(struct Rule* rule, const double* x) {{
  advance(((struct Weighted*)rule)->weights);
  return sum(x) + sum(x) + sum(x);
}}
-- setup
struct Weighted* made = malloc(sizeof *made);
made->rule.apply = weighted, made->weights = c;
struct Rule* rule = (struct Rule*)made;
-- step
advance(a);
total += rule->apply(rule, a);
== a struct that repeats the members of another
-- file
struct Rule {{ double* scratch; double (*apply)(const double*); }};
struct Wide {{ double* scratch; double (*apply)(const double*); double* more; }};
-- setup
struct Wide* made = malloc(sizeof *made);
made->scratch = c, made->apply = sum, made->more = a;
struct Rule* rule = (struct Rule*)made;
-- step
advance(a);
advance(rule->scratch);
for (int k = 0; k < 9; ++k) total += rule->apply(a);
== a function of the C library that the program declares
-- file
int getppid(void);
struct {{ double *u, *v; }} state;
-- setup
state.u = a, state.v = c;
getppid();
-- step
advance(state.u);
for (int k = 0; k < 9; ++k) mix(state.v, state.u);
== arrays from a loop of unknown length
-- setup
double** all = malloc(9 * sizeof *all);
for (int k = 0; k < argc; ++k) all[k] = numbers(k);
-- fields
FIELD("a", all[0]);
-- step
for (int k = 0; k < argc; ++k) advance(all[k]);
{READ.format("all[0]")}
"""

CXX = r"""
== a std::function that holds a lambda
-- file
#include <functional>
-- setup
std::function<double(const Field&)> norm =
    [&c](const Field& x) { return advance(c.data()), sum(x.data()); };
-- step
advance(a.data());
for (int k = 0; k < 9; ++k) total += norm(a);
== std::functions in a vector, one of which writes
-- file
#include <functional>
-- setup
std::vector<std::function<double(const double*)>> norms;
norms.push_back(sum);
std::function<void()> update;
update = [&] { advance(a.data()); };
-- step
for (int k = 0; k < 9; ++k) total += norms[0](a.data());
update();
== blocks in a vector
-- file
struct Block { double *u, *v; };
-- setup
std::vector<Block> blocks;
for (int k = 0; k < argc; ++k) blocks.push_back({numbers(1), numbers(2)});
-- fields
out.add_field("a", blocks[0].u, cells);
-- step
for (Block& block : blocks) advance(block.u);
for (int k = 0; k < 9; ++k) for (Block& block : blocks) mix(block.v, block.u);
"""


def build_both(project, build, mpirun, case, *flags):
    builder = Builder(project, build, mpirun)
    plain = builder.plain(case, case.text, *flags)
    result, placed = builder.wrapped(case, case.text, ["--apio-auto", "--apio-report=json"], *flags)
    assert_same(placed, plain)
    assert by_name(placed.report)["a"]["taken_at_end"] == 0
    return by_name(json.loads(result.stdout))["a"]


@pytest.mark.parametrize("case", cases(C, "step") + cases(CXX, "step", cxx=True))
def test_the_window_is_proved(project, build, mpirun, case):
    field = build_both(project, build, mpirun, case)
    assert field["verdict"] == "proved" and field["window_after"] > 0.5


def test_an_array_library_is_followed_in_system_headers(project, build, mpirun):
    header = """namespace lin {
inline void* room(int bytes) { return calloc(bytes, 1); }
template <class T> class Vec {
  T* at = static_cast<T*>(room(512 * sizeof(T)));
 public:
  T* data() const { return at; }
  void add(const Vec& other) { for (int i = 0; i < 512; ++i) at[i] += other.at[i] + 1; }
};
}"""
    project.write({"system/lin.h": header})
    snippet = (
        "-- file\n#include <lin.h>\n-- setup\nlin::Vec<double> u, v;\n"
        '-- fields\nout.add_field("a", u, cells);\n-- step\nu.add(v);\nv.add(u);\nv.add(u);'
    )
    field = build_both(project, build, mpirun, solver(snippet, cxx=True), "-isystem", "system")
    assert field["verdict"] == "proved" and field["window_after"] > 0.5


def test_the_fu_goes_inside_a_loop_over_strips(project):
    step = "for (int at = 0; at < N; at += N / argc) {\ntotal += sum(a) + sum(a);\nadvance(a);\n}"
    project.write({"solver.c": solver(step, "step").text})
    assert (
        "sum(a); apio_iwait(a);"
        in project.cc("--apio-emit", "--apio-auto", "mpicc", "solver.c").stdout
    )


def test_unseen_code_before_the_loop_leaves_a_window_to_the_guard(project, build, mpirun):
    snippet = (
        "-- file\nvoid greet(void);\nstruct { double *u, *v; } state;\n"
        "-- unseen\nvoid greet(void) {}\n"
        "-- setup\nstate.u = a, state.v = c;\ngreet();\n"
        "-- step\nadvance(state.u);\nfor (int k = 0; k < 9; ++k) mix(state.v, state.u);"
    )
    field = build_both(project, build, mpirun, solver(snippet))
    assert field["verdict"] == "guarded" and field["window_after"] > 0.5


def line_of(case, text):
    return f"{case.name}:{case.text[: case.text.rindex(text)].count(chr(10)) + 1}"


ADVICE = {
    "a ghost write": (
        f"a[argc - 1] = 0;\n{READ_A}{READ_A}advance(a);",
        "a[argc - 1] = 0",
        "ghosts",
    ),
    "an unseen call": (
        f"-- file\nvoid plot(double*);\n-- step\nplot(a);\n{READ_A}{READ_A}advance(a);",
        "plot(a)",
        "--apio-compdb",
    ),
    "a constant index inside the box": (
        f"a[1] = 0;\n{READ_A}{READ_A}advance(a);",
        "a[1] = 0",
        "ghosts",
    ),
}


@pytest.mark.parametrize(("step", "obstacle", "advice"), ADVICE.values(), ids=ADVICE)
def test_a_window_near_zero_names_its_obstacle_and_a_change(project, step, obstacle, advice):
    case = solver(step, "step")
    field = by_name(report(project, case, "--apio-auto"))["a"]
    assert "near zero" in field["reason"] and line_of(case, obstacle) in field["reason"]
    assert advice in field["advice"]


def test_a_warning_blames_no_counter_and_no_timer(project):
    text = """struct Run { double* u; long step; double seconds; };
void solve(struct Run* run);
void advance(struct Run* run) {
#FU run->u
  run->u[1] += 1;
#LU run->u
  run->step += 1;
  run->seconds = 0.5;
  solve(run);
#FU run->u
}
"""
    project.write({"step.c": text})
    warning = project.cc("gcc", "-c", "step.c").stderr
    assert (
        "'solve', called at step.c:9" in warning
        and "step.c:7" not in warning
        and "step.c:8" not in warning
    )
