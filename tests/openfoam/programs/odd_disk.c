/* Preloaded, it upsets the calls with which the writer's thread changes the disk, and the renames
 * with which any thread publishes a time:
 *
 *   ODD_KILL=n    SIGKILL, in place of the nth
 *   ODD_FAIL=n    the nth fails with ENOSPC
 *   ODD_DELAY=n   each file takes n milliseconds to sync
 *   ODD_STOP=t    SIGKILL, in place of publishing the time t, once other ranks have had a moment
 *   ODD_RANK=n    only on that rank
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static long setting(const char* name) {
  const char* text = getenv(name);
  return text != NULL ? strtol(text, NULL, 10) : -1;
}

/* When a rank dies, Open MPI sends the others SIGTERM first, and they would publish its time. */
__attribute__((constructor)) static void wait_for_sigkill(void) {
  if (getenv("ODD_STOP") != NULL) signal(SIGTERM, SIG_IGN);
}

static int is_chosen_rank(void) {
  const long rank = setting(getenv("PMI_RANK") != NULL ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
  return setting("ODD_RANK") < 0 || setting("ODD_RANK") == rank;
}

static int is_chosen(void) {
  char thread[16] = "";
  prctl(PR_GET_NAME, thread);
  return strcmp(thread, "apio-writer") == 0 && is_chosen_rank();
}

static int fails_if(int chosen) {
  static _Atomic long count;
  if (!chosen) return 0;
  const long calls = ++count;
  if (calls == setting("ODD_KILL")) raise(SIGKILL);
  if (calls != setting("ODD_FAIL")) return 0;
  fputs("odd_disk: failed a call\n", stderr);
  errno = ENOSPC;
  return 1;
}

static int fails(void) {
  return fails_if(is_chosen());
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
ssize_t pwritev(int fd, const struct iovec* parts, int count, off_t offset) {
  return fails() ? -1 : REAL(pwritev)(fd, parts, count, offset);
}

/* A kill loses nothing that the kernel has, so the tests need not wait for the disk. */
int fsync(int fd) {
  struct stat status;
  if (is_chosen() && setting("ODD_DELAY") > 0 && fstat(fd, &status) == 0 &&
      S_ISREG(status.st_mode)) {
    usleep(1000 * setting("ODD_DELAY"));
  }
  return fails() ? -1 : 0;
}

int renameat(int from_base, const char* from, int to_base, const char* to) {
  const int publishes = strstr(from, "/.apio/") && !strstr(to, "/.apio/") && is_chosen_rank();
  const char* last = getenv("ODD_STOP");
  if (publishes && last != NULL && strcmp(strrchr(to, '/') + 1, last) == 0) {
    usleep(500000);
    raise(SIGKILL);
  }
  return fails_if(publishes || is_chosen()) ? -1 : REAL(renameat)(from_base, from, to_base, to);
}

int unlinkat(int base, const char* path, int flags) {
  const int removes_file = flags == 0 && faccessat(base, path, F_OK, 0) == 0;
  return removes_file && fails() ? -1 : REAL(unlinkat)(base, path, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
