"""Uses of the hidden state of C's libraries. test_schedule_hidden.py runs these."""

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
