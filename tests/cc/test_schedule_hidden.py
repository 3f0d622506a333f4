"""Dependences that no name shows. snippets.py explains the holes.

A case's step is two lines. The first joins an update of `b`, and the second an update of `a`,
which gains a window if it moves ahead. A third line, if there is one, ends the step.
"""

import pytest
from snippets import Builder, assert_same, cases

FLAGS = ["--apio-auto", "--apio-schedule"]

STEP = """
advance(a);
{{ /* first */ advance(b); {0} }}
advance(b);
{{ /* second */ {1} advance(a); }}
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
== structs of the same name
-- file
static void* opaque;
static void set(double value) { struct Pair { double x, y; }* pair = opaque; pair->y = value; }
static double get(void) { struct Pair { double u, v; }* pair = opaque; return pair->v; }
-- setup
struct { double first, second; } original = {0};
opaque = &original;
-- step
set(b[1]);
a[1] += get();
== struct at an offset in numbers
-- setup
struct Flow { double u[N], v[N]; }* flows = (struct Flow*)calloc(2, sizeof *flows);
void* second = (double*)flows + 2 * N;
-- step
((struct Flow*)second)->u[1] = b[1];
a[1] += flows[1].u[1];
== structs that overlap
-- setup
double* slab = (double*)calloc(3 * N, sizeof(double));
struct Flow { double u[N], v[N]; } *now = (struct Flow*)slab, *next = (struct Flow*)(slab + N);
-- step
next->u[1] = b[1];
a[1] += now->v[1];
== pointer at an offset that a void pointer keeps
-- setup
struct Arrays { double *first, *second; }* arrays = (struct Arrays*)malloc(sizeof *arrays);
arrays->first = b, arrays->second = c;
void* slot = (char*)arrays + offsetof(struct Arrays, second);
-- step
(*(double**)slot)[1] += 1;
a[1] += c[1];
== pointer that is packed into bytes
-- setup
char packet[16];
double* unpacked = b;
memcpy(packet, &c, sizeof c), memcpy(&unpacked, packet, sizeof c);
-- step
unpacked[1] += 1;
a[1] += c[1];
== pointer that is copied as a number
-- setup
union { double* pointer; size_t bits; } from = {c}, to = {0};
to.bits = from.bits;
-- step
to.pointer[1] += 1;
a[1] += c[1];
== pointer that is copied byte by byte
-- setup
double* copy = b;
for (size_t i = 0; i < sizeof c; ++i) ((char*)&copy)[i] = ((char*)&c)[i];
-- step
copy[1] += 1;
a[1] += c[1];
== pointer that a message carries
-- setup
double* copy = NULL;
MPI_Allgather(&c, sizeof c, MPI_BYTE, &copy, sizeof c, MPI_BYTE, MPI_COMM_SELF);
-- step
copy[1] += 1;
a[1] += c[1];
== datatype from a difference of addresses
-- file
static double far;
-- setup
MPI_Datatype both;
MPI_Aint places[2] = {0, (char*)&far - (char*)&g.x};
MPI_Type_create_struct(2, (int[]){1, 1}, places, (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE}, &both);
MPI_Type_commit(&both);
-- step
MPI_Sendrecv(b + 1, 2, MPI_DOUBLE, 0, 0, &g.x, 1, both, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
a[1] += far;
== alias of a variable
-- file
double knob;
extern double other_name __attribute__((alias("knob")));
-- step
knob = b[1];
a[1] += other_name;
== row of a matrix that runs into the next member
-- file
static struct { double stress[2][2], heat; } cell;
-- step
memcpy(cell.stress[1], b + 1, 3 * sizeof(double));
a[1] += cell.heat;
== vector store
-- file
typedef double Lanes __attribute__((vector_size(16), aligned(8)));
-- step
*(Lanes*)&g.y = (Lanes){b[1], b[2]};
a[1] += g.z;
== complex number over two members
-- step
*(_Complex double*)&g.y += __builtin_complex(b[1], b[2]);
a[1] += g.z;
== length of a variable array
-- setup
int width = 1;
-- step
width += 1;
{ double(*grid)[width] = (void*)a; grid[1][0] += 1; }
== length of a variable array in a parameter
-- file
static int width = 1;
static void bump(double grid[][width]) { grid[1][0] += 1; }
-- step
width += 1;
bump((void*)a);
== length of a variable array in sizeof
-- setup
int width = 1;
-- step
width += 1;
a[1] += sizeof(double[2][width]);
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
static void tally(void* in, void* out, int* length, MPI_Datatype* type) { calls += 1; }
-- setup
MPI_Op op;
MPI_Op_create(tally, 1, &op);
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
== rest of a text that strtod leaves
-- setup
char text[] = "1 2", *rest;
strtod(text, &rest);
-- step
text[2] = '0' + step;
a[1] += atof(rest);
== text among variable arguments
-- file
#include <stdarg.h>
static double parse(const char* format, ...) {
  char line[32];
  va_list arguments;
  va_start(arguments, format), vsnprintf(line, sizeof line, format, arguments), va_end(arguments);
  return atof(line);
}
-- setup
char text[] = "0";
-- step
text[0] = '0' + step;
a[1] += parse("%s", text);
== copies that threads keep
-- file
static double own;
#pragma omp threadprivate(own)
static void share(void) {
#pragma omp parallel copyin(own)
  ;
}
static double add_up(void) {
  double all = 0;
#pragma omp parallel reduction(+ : all)
  all += own;
  return all;
}
-- step
share();
a[1] += add_up();
own = step;
== exit that ends the run
-- file
static double* last;
__attribute__((destructor)) static void farewell(void) { printf("%a\n", sum(last)); }
static void finish(void) { exit(0); }
-- setup
last = a;
-- step
if (step > 1000 * steps) finish();
a[1] += 1;
== counter of the preprocessor
-- step
b[1] += __COUNTER__;
a[1] += __COUNTER__;
== table of a search
-- file
#include <search.h>
-- setup
hcreate(8), hsearch((ENTRY){"knob", c}, ENTER);
-- step
((double*)hsearch((ENTRY){"knob", NULL}, FIND)->data)[1] += 1;
a[1] += c[1];
== state that random was given
-- setup
char state[64];
initstate(1, state, sizeof state);
-- step
b[1] += random() % 8;
a[1] += state[20] + state[24];
== flush to zero
-- file
#ifdef __x86_64__
#include <xmmintrin.h>
#define FLUSH(on) _MM_SET_FLUSH_ZERO_MODE((on) ? _MM_FLUSH_ZERO_ON : 0)
#else
#define FLUSH(on) __builtin_aarch64_set_fpcr((on) << 24)
#endif
-- step
FLUSH(step % 2);
a[2] = a[1] * 1e-300 * 1e-10;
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
== exception from a checked index
-- loop
apio::Loop loop(out);
try {
  for (int step = 1; step <= steps; ++step) {
    loop.begin_step(step, step);
@step
    loop.end_step();
  }
} catch (const std::exception&) {
  total += sum(a.data());
}
-- step
b[1] += c.at(step * N / 3);
a[1] += 1;
== exception from a conversion
-- setup
const std::string words[] = {"0", "1", "2", "three", "4"};
-- loop
apio::Loop loop(out);
try {
  for (int step = 1; step <= steps; ++step) {
    loop.begin_step(step, step);
@step
    loop.end_step();
  }
} catch (const std::exception&) {
  total += sum(a.data());
}
-- step
b[1] += std::stod(words[step]);
a[1] += 1;
== classes of one name in two namespaces
-- file
namespace ours { struct Vector { double x, y; }; }
namespace theirs { struct Vector { double first, second; }; }
-- setup
ours::Vector v{};
-- step
reinterpret_cast<theirs::Vector&>(v).second = b[1];
a[1] += v.y;
== container that is filled from iterators
-- file
#include <set>
-- step
c[1] = -step;
a[1] += *std::set<double>(c.begin(), c.end()).begin();
== view of a text
-- setup
char text[] = "0";
const std::string_view view(text);
-- step
text[0] = '0' + step;
a[1] += view[0];
== pointer from a view of a text
-- setup
char text[] = "0";
const char& letter = std::string_view(text).front();
-- step
text[0] = '0' + step;
a[1] += letter;
== engine that a distribution calls
-- file
#include <random>
struct Engine {
  using result_type = unsigned;
  static constexpr unsigned min() { return 0; }
  static constexpr unsigned max() { return 0xffffffff; }
  unsigned operator()() { return static_cast<unsigned>(g.z += 1); }
};
-- setup
Engine engine;
std::uniform_real_distribution<double> uniform;
-- step
b[1] += uniform(engine);
a[1] += g.z;
== predicate that a list calls
-- file
#include <list>
-- setup
std::list<int> items{1, 2};
-- step
items.remove_if([](int) { return (g.z += 1) < 0; });
a[1] += g.z;
== comparison that a set calls
-- file
#include <set>
struct Key { int value; bool operator<(const Key& other) const { return g.z += 1, value < other.value; } };
-- setup
std::set<Key> keys{{0}};
-- step
keys.insert({step});
a[1] += g.z;
== manipulator that a stream calls
-- file
#include <iostream>
static std::ostream& tally(std::ostream& stream) { return g.z += 1, stream; }
-- step
std::cout << tally;
a[1] += g.z;
== buffer that a stream calls
-- file
#include <ostream>
struct Counter : std::streambuf { int overflow(int letter) override { return g.z += 1, letter; } };
-- setup
Counter counter;
std::ostream log(&counter);
-- step
log << step;
a[1] += g.z;
== function that a unique pointer calls
-- file
#include <memory>
static void retire(double*) { g.z += 1; }
-- step
std::unique_ptr<double, void (*)(double*)>(new double, retire).reset();
a[1] += g.z;
== deleter that a shared pointer calls
-- file
#include <memory>
-- setup
std::vector<std::shared_ptr<double>> owners;
for (int i = 0; i < steps; ++i) owners.push_back(std::shared_ptr<double>(new double, [](double*) { g.z += 1; }));
-- step
owners.pop_back();
a[1] += g.z;
== count of a shared pointer
-- file
#include <memory>
-- setup
const auto owner = std::make_shared<double>();
std::vector<std::shared_ptr<double>> copies;
-- step
copies.push_back(owner);
a[1] += owner.use_count();
== initializers of a new array
-- step
g.z += 1;
{ double* x = new double[2]{g.z, 0}; a[1] += x[0]; delete[] x; }
== constructors of a new array
-- file
struct Counted { Counted() { g.z += 1; } };
-- step
delete[] new Counted[step];
a[1] += g.z;
== placement of an array
-- step
new (c.data()) double[N]();
a[1] += c[1];
c[1] = step;
== allocator of a class
-- file
struct Pooled {
  double x;
  static void* operator new(size_t size) { return g.z += 1, malloc(size); }
  static void operator delete(void* memory) { free(memory); }
};
-- step
delete new Pooled;
a[1] += g.z;
== allocator of a vector
-- file
template <class T> struct Counting : std::allocator<T> {
  template <class U> struct rebind { using other = Counting<U>; };
  T* allocate(size_t n) { return g.z += 1, std::allocator<T>::allocate(n); }
};
-- step
std::vector<double, Counting<double>>(8).clear();
a[1] += g.z;
== function that a valarray applies
-- file
#include <valarray>
static double scaled(double x) { return g.z * x; }
-- setup
const std::valarray<double> ones(1.0, 4);
-- step
g.z += 1;
{ const std::valarray<double> x = ones.apply(scaled); a[1] += x[0]; }
== complex numbers as an array
-- file
#include <complex>
static struct { std::complex<double> first, second; } waves;
-- step
reinterpret_cast<double*>(&waves.first)[3] = b[1];
a[1] += waves.second.imag();
== base that runs into its derived class
-- file
struct Body : Knobs { double mass; };
static void clear(Knobs* knobs, size_t size) { memset(&knobs->z, 0, size); }
-- setup
Body body{};
-- step
clear(&body, 2 * sizeof(double));
a[1] += body.mass++;
== pair as a struct
-- setup
std::pair<double, double> range;
-- step
reinterpret_cast<Knobs*>(&range)->y = b[1];
a[1] += range.second;
== operand of typeid
-- file
#include <typeinfo>
struct Shape { virtual ~Shape() = default; };
static Shape& counted() { static Shape shape; return g.z += 1, shape; }
-- step
b[1] += typeid(counted()) == typeid(Shape);
a[1] += g.z;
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
-- unseen
void finish(void) {}
-- file
void finish(void);
-- after
finish();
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
== check that ends a run as a failure
-- step
if (isnan(b[1])) exit(1);
a[1] += 1;
== other structs of one array
-- setup
struct Flow { double u[N], v[N]; }* flows = (struct Flow*)calloc(2, sizeof *flows);
-- step
flows[0].u[1] = b[1];
a[1] += flows[1].u[1];
"""

INDEPENDENT_CXX = r"""
== containers and output
-- file
#include <iostream>
#include <map>
-- setup
std::map<std::string, double> options{{"gain", 2.0}};
-- step
std::cout << "b is " << b[1] << std::endl;
a[1] += options["gain"] * *std::max_element(c.begin(), c.end());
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


@pytest.mark.parametrize("case", pairs(OVERRUNS + STATE) + pairs(CXX, cxx=True))
def test_the_second_line_stays_behind_the_first(project, case):
    project.write({case.name: case.text})
    result = project.cc("--apio-emit", "--apio-report", *FLAGS, *case.compiler, case.name)
    assert "cannot parse" not in result.stderr
    assert result.stdout.index("/* first */") < result.stdout.index("/* second */"), result.stderr


@pytest.mark.parametrize("case", pairs(INDEPENDENT) + pairs(INDEPENDENT_CXX, cxx=True))
def test_what_is_known_to_be_independent_moves(project, build, mpirun, case):
    builder = Builder(project, build, mpirun)
    _, scheduled = builder.wrapped(case, case.text, FLAGS)
    assert_same(scheduled, builder.plain(case, case.text))
    text = project.cc("--apio-emit", *FLAGS, *case.compiler, case.name).stdout
    assert text.index("/* second */") < text.index("/* first */"), text
