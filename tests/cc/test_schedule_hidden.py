"""Dependences that no name shows. snippets.py explains the holes.

A case's step is two lines. The first joins an update of `b`, and the second an update of `a`,
which gains a window if it moves ahead. A third line, if there is one, ends the step. The solver
must print and store what its plain build does.
"""

import json

import pytest
from snippets import Builder, assert_same, cases

STEP = """
advance(a);
{{ advance(b); {0} }}
advance(b);
{{ {1} advance(a); }}
{2}
"""

TYPES = """
#include <stddef.h>
typedef struct { double x, y, z; } Knobs;
typedef struct { double first, second, third; } Triple;
static Knobs g;
static struct { double u[8], v[8]; } rows;
"""

OVERRUNS = r"""
== memset
-- step
memset(&g.x, 0, sizeof g);
a[1] += g.z++;
== memcpy of a length that is not known
-- step
memcpy(&g.x, b + 1, (steps - 1) * sizeof(double));
a[1] += g.z;
== memcpy from members
-- step
g.z = b[1];
memcpy(a + 1, &g.x, 3 * sizeof(double));
== fread
-- setup
FILE* file = tmpfile();
fwrite(c, sizeof *c, N, file), rewind(file);
-- step
if (fread(rows.u, sizeof(double), 16, file) != 16) abort();
a[1] += rows.v[1];
== count of a message
-- step
MPI_Allreduce(b + 1, &g.x, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
a[1] += g.z;
== derived datatype
-- setup
MPI_Datatype strided;
MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &strided), MPI_Type_commit(&strided);
-- step
MPI_Sendrecv(b + 1, 2, MPI_DOUBLE, 0, 0, &g.x, 1, strided, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
a[1] += g.z;
== receive that a wait completes
-- setup
MPI_Request in;
MPI_Recv_init(&g.x, 3, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &in);
-- step
MPI_Start(&in), MPI_Send(b + 1, 3, MPI_DOUBLE, 0, 0, MPI_COMM_SELF), MPI_Wait(&in, MPI_STATUS_IGNORE);
a[1] += g.z;
== array parameter of a library
-- setup
struct { int x, y; } grid = {0};
-- step
grid.x = 0, MPI_Dims_create(2 * step, 1, &grid.x), MPI_Dims_create(2 * step, 2, &grid.x);
a[1] += grid.y;
== index from a scalar
-- step
(&g.x)[step % 3] = b[1];
a[1] += g.z;
== index past an array, to a bound that is not known
-- step
for (int i = 0; i < 4 * steps; ++i) ((double*)rows.u)[i] += b[1];
a[1] += rows.v[1];
== walk past an array
-- step
for (double* x = rows.u; x != rows.v + 8;) *x++ += b[1];
a[1] += rows.v[1];
== index out of a nested struct
-- file
static struct { Knobs inner; double after; } outer;
-- step
(&outer.inner.x)[3] = b[1];
a[1] += outer.after;
== struct of the same layout
-- step
((Triple*)&g)->third = b[1];
a[1] += g.z;
== struct that starts at a member
-- step
*(Triple*)(void*)&g.x = (Triple){0, 0, b[1]};
a[1] += g.z;
== array in a union with a struct
-- file
static union { Knobs knobs; double all[3]; } both;
-- step
both.all[2] = b[1];
a[1] += both.knobs.z;
== struct as an array
-- step
((double*)&g)[2] = b[1];
a[1] += g.z;
== index before an array
-- step
{ double* x = rows.v; x[-step] = b[1]; }
a[1] += rows.u[7];
== index from data
-- setup
int map[2] = {9, 9};
-- step
{ double* x = rows.u; x[map[step % 2]] = b[1]; }
a[1] += rows.v[1];
== array of one that ends a struct
-- setup
struct Row { int n; double x[1]; }* row = (struct Row*)calloc(1, 64);
double* tail = (double*)(row + 1);
-- step
row->x[row->n + 1] = b[1];
a[1] += *tail;
== string that runs into the next member
-- file
static struct { char head[4], tail[12]; } name;
-- step
sprintf((char*)&name + 1, "abc%d", step);
a[1] += name.tail[0];
== struct that lies over an array
-- step
((Knobs*)(c + 1))->z = b[1];
a[1] += c[3];
== large structs of the same layout
-- setup
struct Flow { double u[N], v[N]; }* flow = (struct Flow*)calloc(1, sizeof *flow);
struct Twin { double first[N], second[N]; };
void* opaque = flow;
-- step
((struct Twin*)opaque)->second[1] = b[1];
a[1] += flow->v[1];
== structs of pointers with the same layout
-- setup
struct Flow { double *u, *v; } flow = {b, c};
struct Twin { double *first, *second; };
void* opaque = &flow;
-- step
((struct Twin*)opaque)->second[1] += b[1];
a[1] += c[1];
== member of the next struct in an array
-- file
static struct Block { double* cells; double weight; } blocks[2];
-- step
memset(&blocks[0].weight, 0, sizeof(double) + sizeof *blocks);
a[1] += blocks[1].weight++;
== gather
-- step
MPI_Allgather(b + 1, 3, MPI_DOUBLE, &g.x, 3, MPI_DOUBLE, MPI_COMM_SELF);
a[1] += g.z;
== structs in a union
-- file
static union { Knobs knobs; Triple triple; } both;
-- step
both.triple.third = b[1];
a[1] += both.knobs.z;
== container_of
-- file
static struct Outer { double before; struct { Knobs knobs; } middle; } outer;
static void set(double* y, double value) {
  ((struct Outer*)((char*)y - offsetof(struct Outer, middle.knobs.y)))->before = value;
}
-- step
set(&outer.middle.knobs.y, b[1]);
a[1] += outer.before;
== callback that takes its first member for the whole
-- file
static struct Law { Knobs base; double stiffness; } law;
static void stiffen(struct Law* whole) { whole->stiffness += 1; }
-- step
((void (*)(Knobs*))stiffen)(&law.base);
a[1] += law.stiffness;
== pointers as an array
-- setup
struct { double *first, *second; } arrays = {b, c};
-- step
(&arrays.first)[step % 2][1] += 1;
a[1] += c[1];
== pointers that memcpy copies together
-- setup
struct { double *first, *second; } from = {b, c}, to = {0};
memcpy(&to.first, &from.first, sizeof to);
-- step
to.second[1] += 1;
a[1] += c[1];
== pointer at an offset in bytes
-- setup
struct Arrays { double *first, *second; }* arrays = (struct Arrays*)malloc(sizeof *arrays);
arrays->first = b, arrays->second = c;
-- step
(*(double**)((char*)arrays + offsetof(struct Arrays, second)))[1] += 1;
a[1] += c[1];
== atomic pointer
-- setup
_Atomic(double*) shared = c;
-- step
{ double* x = shared; x[1] += 1; }
a[1] += c[1];
"""

STATE = r"""
== number of threads
-- file
#include <omp.h>
static int team(void) {
  int size = 0;
#pragma omp parallel reduction(+ : size)
  size += 1;
  return size;
}
-- step
omp_set_num_threads(step);
a[1] += team();
== getter of a setting
-- file
#include <omp.h>
-- step
omp_set_dynamic(0), omp_set_max_active_levels(step), omp_set_num_threads(step);
a[1] += omp_get_max_threads();
== rounding mode that unseen code sets
-- unseen
#include <fenv.h>
void library(int step) { fesetround(step % 2 ? FE_UPWARD : FE_DOWNWARD); }
-- file
void library(int step);
-- step
library(step);
a[1] /= 3;
== seed
-- step
srand48(step);
a[1] += drand48();
== environment
-- setup
setenv("KNOB", "0", 1);
-- step
setenv("KNOB", step % 2 ? "1" : "2", 1);
a[1] += atoi(getenv("KNOB"));
== result in the library's memory
-- file
#include <time.h>
-- setup
time_t when = 0;
const struct tm* parts = gmtime(&when);
-- step
when = step, gmtime(&when);
a[1] += parts->tm_sec;
== global of the library
-- step
b[1] += lgamma(-0.5 - step);
a[1] += signgam;
== memory behind a file
-- setup
char text[64] = "";
FILE* file = fmemopen(text, sizeof text, "w");
-- step
fprintf(file, "%d", step), fflush(file);
a[1] += atof(text);
== operation that MPI calls back
-- file
static double calls;
static void count(void* in, void* out, int* length, MPI_Datatype* type) { calls += 1; }
-- setup
MPI_Op op;
MPI_Op_create(count, 1, &op);
-- step
MPI_Reduce_local(&g.x, &g.y, 1, MPI_DOUBLE, op);
a[1] += calls;
== window that a barrier hands over
-- setup
double* shared;
MPI_Win win;
MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, MPI_COMM_SELF, &shared, &win);
*shared = 0;
-- step
MPI_Barrier(MPI_COMM_SELF);
a[1] += *shared;
== signal handler
-- file
#include <signal.h>
static double caught;
static void catch_signal(int number) { caught += 1; }
-- setup
signal(SIGUSR2, catch_signal);
-- step
raise(SIGUSR2);
a[1] += caught;
== volatile objects
-- file
static volatile int ready, data;
-- step
data = step;
ready = 1;
== atomic objects
-- file
#include <stdatomic.h>
static atomic_int ready, data;
-- step
atomic_store(&data, step);
ready = 1;
== assembly
-- step
__asm__ volatile("" ::: "memory");
a[1] += 1;
== last call to set errno
-- file
#include <errno.h>
-- after
total += errno == EDOM;
-- step
b[2] = isinf(exp(1000 + b[1]));
a[2] = isnan(sqrt(-a[1]));
== errno that unseen code reads
-- unseen
#include <errno.h>
int last_error(void) { return errno; }
-- file
int last_error(void);
-- step
b[2] = isinf(exp(1000 + b[1]));
a[2] = isnan(sqrt(-a[1]));
total += last_error();
== errno that a format prints
-- step
b[2] = isinf(exp(1000 + b[1]));
a[2] = isnan(sqrt(-a[1]));
printf("%m\n");
== count that a format stores
-- setup
char text[64];
int length = 0;
-- step
snprintf(text, sizeof text, "%*d%n", step, 1, &length);
a[1] += length;
== place of strtok
-- setup
char text[] = "1 2 3 4 5 6 7 8 9 10";
strtok(text, " ");
-- step
b[1] += atoi(strtok(NULL, " "));
a[1] += atoi(strtok(NULL, " "));
== position in a file
-- setup
FILE* file = tmpfile();
fputs("some letters", file), rewind(file);
-- step
b[1] += fgetc(file);
a[1] += ftell(file);
== time zone
-- file
#include <time.h>
-- setup
const time_t when = 0;
const struct tm parts = *gmtime(&when);
char text[32];
-- step
setenv("TZ", step % 2 ? "A-1" : "B-2", 1);
strftime(text, sizeof text, "%s", &parts), a[1] += atof(text);
== flag of an exception
-- file
#include <fenv.h>
-- step
b[2] = isinf(1e308 * b[1] * b[1] * step);
a[1] += fetestexcept(FE_OVERFLOW), feclearexcept(FE_ALL_EXCEPT);
== random numbers under a segment directive
-- file
static void stir(double* x) {
#pragma apio segment writes(x)
  x[1] += rand();
}
-- step
stir(b);
stir(a);
== write that a segment directive does not cover
-- file
static void stir(double* x, int step) {
#pragma apio segment writes(x)
  *(step % 2 ? &g.y : &g.z) += x[1];
}
-- step
stir(b, step);
a[1] += g.z;
"""

CXX = r"""
== stream that reads into members
-- file
#include <sstream>
-- setup
std::istringstream in(std::string(reinterpret_cast<const char*>(c.data()), N * sizeof(double)));
-- step
in.read(reinterpret_cast<char*>(&g.x), sizeof g), g.x += 1;
a[1] += g.z++;
== copy into members
-- step
std::copy(b.begin(), b.begin() + 16, rows.u);
a[1] += rows.v[1];
== class that is indexed from its first member
-- file
struct Vector { double x, y, z; double& operator[](int i) { return (&x)[i]; } };
-- setup
Vector v{};
-- step
v[2] = b[1];
a[1] += v.z;
== fill of two arrays
-- file
#include <array>
static struct { std::array<double, 8> u, v; } pair;
-- step
std::fill_n(pair.u.data(), 16, b[1]);
a[1] += pair.v[1];
== random engine
-- file
#include <random>
-- setup
std::mt19937 engine;
std::uniform_real_distribution<double> first, second;
-- step
b[1] += first(engine);
a[1] += second(engine);
== format of a stream
-- file
#include <iostream>
-- step
std::cout.precision(step);
std::cout << a[1] / 3 << '\n';
== static that a global initializes
-- file
static double first_knob() { static const double first = g.z; return first; }
-- step
g.z += 1;
a[1] += first_knob();
== static whose constructor counts
-- file
struct Counted { Counted() { g.z += 1; } };
static void once() { static Counted counted; }
-- step
once();
a[1] += g.z;
== constructor that a vector runs
-- file
struct Particle { double mass; explicit Particle(double m) : mass(m) { g.z += m; } };
-- setup
std::vector<Particle> particles;
-- step
particles.emplace_back(1.0);
a[1] += g.z;
== constructor that a map runs
-- file
#include <map>
struct Counted { Counted() { g.z += 1; } };
-- setup
std::map<int, Counted> seen;
-- step
seen[step];
a[1] += g.z;
== destructor that a shared pointer runs
-- file
#include <memory>
struct Counted { ~Counted() { g.z += 1; } };
-- step
std::make_shared<Counted>();
a[1] += g.z;
== exception that ends the loop
-- loop
apio::Loop loop(out);
try {
  for (int step = 1; step <= steps; ++step) {
    loop.begin_step(step, step);
@step
    loop.end_step();
  }
} catch (int) {
  total += sum(a.data());
}
-- step
if (step == 3) throw 3;
a[1] += 1;
"""

# These show that the cases above keep their order for a reason, and not always.
INDEPENDENT = r"""
== other members
-- step
g.x = b[1];
a[1] += g.z;
== lengths that fit
-- step
memset(rows.u, 0, sizeof rows.u), MPI_Allreduce(b, rows.u + 4, 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
a[1] += rows.v[1];
== indices in bounds
-- file
static void add(double* x, int n) { for (int i = 1; i < n; ++i) x[i - 1] += x[i]; }
-- step
add(rows.u, 8);
a[1] += rows.v[1];
== arithmetic whose errno is not used
-- step
b[2] = sqrt(b[1]);
a[2] = exp(-a[1]);
== output beside a parallel loop
-- file
static void spread(double* x) {
#pragma omp parallel for
  for (int i = 1; i < N - 1; ++i) x[i] += 1;
}
-- step
printf("%a\n", b[1]);
spread(a);
"""


def pairs(text, cxx=False):
    """Gives each case the types, and puts its two lines in the step."""
    step = STEP.replace("(a)", "(a.data())").replace("(b)", "(b.data())") if cxx else STEP
    whole = ""
    for case in text.split("\n== ")[1:]:
        head, lines = case.split("-- step\n")
        name, holes = head.split("\n", 1)
        if "-- file\n" not in holes:
            holes += "-- file\n"
        holes = holes.replace("-- file\n", "-- file" + TYPES)
        whole += f"== {name}\n{holes}-- step{step.format(*lines.splitlines(), '')}"
    return cases(whole, cxx=cxx)


@pytest.fixture
def is_reordered(project, build, mpirun):
    def run(case):
        builder = Builder(project, build, mpirun)
        flags = ["--apio-auto", "--apio-schedule", "--apio-report=json"]
        result, scheduled = builder.wrapped(case, case.text, flags)
        assert_same(scheduled, builder.plain(case, case.text))
        return json.loads(result.stdout)["reordered"]

    return run


@pytest.mark.parametrize("case", pairs(OVERRUNS + STATE) + pairs(CXX, cxx=True))
def test_the_second_line_stays_behind_the_first(project, is_reordered, case):
    if is_reordered(case):
        flags = ["--apio-emit", "--apio-auto", "--apio-schedule"]
        text = project.cc(*flags, *case.compiler, case.name).stdout
        first = next(line for line in case.text.splitlines() if line.startswith("{ advance(b"))
        second = case.text.split(first + "\n")[1].splitlines()[1]
        assert text.index(first) < text.index(second), text


@pytest.mark.parametrize("case", pairs(INDEPENDENT))
def test_what_is_known_to_be_independent_moves(is_reordered, case):
    assert is_reordered(case)
