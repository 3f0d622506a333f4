/* A solver that times its segments. Its work only sets the clock forward by whole hours, so the
 * figures do not depend on the machine. Usage: timed_solver DIRECTORY SCENE */
#define _GNU_SOURCE
#include <apio/apio.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { steps = 4, cells = 8, threads = 4 };

static double p[cells];
static long hours;
static int fu_hours;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_MONOTONIC) time->tv_sec += 3600 * __atomic_load_n(&hours, __ATOMIC_SEQ_CST);
  return result;
}

static void work(long duration) {
  __atomic_add_fetch(&hours, duration, __ATOMIC_SEQ_CST);
}

/* apio_iwait calls this, so it stands for a slow writer. */
static void* locate(void* array) {
  work(fu_hours);
  return array;
}

static void* slow_fu(void* array) {
  fu_hours = 100;
  apio_iwait(array);
  fu_hours = 0;
  return NULL;
}

static void* switch_often(void* name) {
  for (int i = 0; i < 10000; ++i) apio_segment(i % 2 ? name : "common");
  apio_segment(NULL);
  return NULL;
}

static void means(int step) {
  static const char same_text[] = "src/a.c:1:3";
  apio_segment(NULL);
  apio_segment(step == 1 ? same_text : "src/a.c:1:3");
  work(2L * step);
  apio_segment("src/a.c:2:3");
  work(3);
  if (step == 2) {
    apio_segment("r\xffre");
    work(8);
  }
  apio_segment(NULL);
  work(50);
}

static void waits(void) {
  pthread_t other;
  apio_segment("own FU");
  work(1);
  slow_fu(p);
  work(1);
  apio_segment("another thread's FU");
  work(3);
  pthread_create(&other, NULL, slow_fu, p);
  pthread_join(other, NULL);
  apio_segment("hundreds of hours so far");
  work(hours / 100);
  apio_segment(NULL);
}

static void team(void) {
  static char names[threads][2] = {"0", "1", "2", "3"};
  pthread_t members[threads];
  apio_segment("main");
  for (int i = 0; i < threads; ++i) pthread_create(&members[i], NULL, switch_often, names[i]);
  for (int i = 0; i < threads; ++i) pthread_join(members[i], NULL);
  work(2);
  apio_segment(NULL);
}

int main(int argc, char** argv) {
  apio_stream* out;
  apio_layout* layout;
  int provided;
  if (argc != 3) return 2;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  apio_open(MPI_COMM_WORLD, argv[1], "on_error=abort", &out);
  apio_list_layout(out, cells, NULL, &layout);
  apio_add_moving_field(out, "p", locate, p, APIO_F64, 1, layout);
  for (int step = 1; step <= steps; ++step) {
    apio_begin_step(out, step, step);
    if (strcmp(argv[2], "means") == 0) means(step);
    if (strcmp(argv[2], "waits") == 0) waits();
    if (strcmp(argv[2], "team") == 0) team();
    work(-hours); /* The kernel's timeouts are on the true clock. */
    apio_end_step(out);
    apio_flush(out);
  }
  if (strcmp(argv[2], "unfinished") == 0) apio_segment("never ended");
  const int code = apio_close(out);
  MPI_Finalize();
  return code;
}
