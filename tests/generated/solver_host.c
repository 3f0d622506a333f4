/* Runs many solvers after one start of MPI, which takes far longer than any of them.
 *
 * Each request is four lines on standard input: a directory, $APIO_OPTIONS, $SWITCHES, and "slow"
 * or "fast" for the disk. The host calls main in the directory's solver.so, with its output going
 * to the files stdout and stderr there, and answers with main's result. Nothing is ever synced. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Debian cannot install clang-tidy's omp.h beside that of the Clang that apio-cc uses. */
void omp_set_num_threads(int count);

enum { seconds_per_solver = 60, microseconds_per_write = 200 };

static atomic_int slow;

int MPI_Init(int* argc, char*** argv) {
  (void)argc;
  (void)argv;
  return MPI_SUCCESS;
}

int MPI_Finalize(void) {
  return MPI_SUCCESS;
}

/* The names of the parameters are glibc's. */
ssize_t pwritev(int fd, const struct iovec* iovec, int count, off_t offset) {
  if (slow) usleep(microseconds_per_write);
  return syscall(SYS_pwritev, fd, iovec, count, offset, 0);
}

int fsync(int fd) {
  (void)fd;
  return 0;
}

/* For solvers to call, as code that apio-cc cannot see into. */
void host_round(int upward) {
  fesetround(upward ? FE_UPWARD : FE_TONEAREST);
}

/* Each solver starts with the libraries in the same state. */
static void reset_libraries(void) {
  host_round(0);
  srand(1); /* NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp) */
  srand48(1);
  setenv("KNOB", "0.5", 1);
  omp_set_num_threads(2); /* This also keeps the OpenMP library loaded under its threads. */
}

static const char* read_line(void) {
  static char line[PATH_MAX];
  if (!fgets(line, sizeof line, stdin)) return NULL;
  line[strcspn(line, "\n")] = '\0';
  return line;
}

static void read_variable(const char* name) {
  const char* value = read_line();
  if (!value || setenv(name, value, 1) != 0) errx(2, "the request has no %s", name);
}

static void redirect(int fd, const char* name) {
  const int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (file < 0 || dup2(file, fd) < 0) err(2, "%s", name);
  close(file);
}

static int run_solver(int argc, char** argv) {
  const char* path = "./solver.so";
  void* library = dlopen(path, RTLD_NOW);
  if (!library) errx(2, "%s", dlerror());
  int (*solver)(int, char**) = (int (*)(int, char**))dlsym(library, "main");
  if (!solver) errx(2, "%s", dlerror());
  alarm(seconds_per_solver);
  const int status = solver(argc, argv);
  alarm(0);
  fflush(NULL);
  dlclose(library);
  if (dlopen(path, RTLD_NOW | RTLD_NOLOAD)) errx(2, "the solver stayed loaded");
  return status;
}

int main(int argc, char** argv) {
  const int answers = dup(STDOUT_FILENO);
  PMPI_Init(&argc, &argv);
  for (const char* directory = read_line(); directory; directory = read_line()) {
    if (chdir(directory) != 0) err(2, "%s", directory);
    read_variable("APIO_OPTIONS");
    read_variable("SWITCHES");
    const char* disk = read_line();
    slow = disk && strcmp(disk, "slow") == 0;
    redirect(STDOUT_FILENO, "stdout");
    redirect(STDERR_FILENO, "stderr");
    reset_libraries();
    dprintf(answers, "%d\n", run_solver(argc, argv));
  }
  return PMPI_Finalize();
}
