/* Preloaded, it logs each call that changes the disk, and makes one go wrong.
 *
 * STUMBLE is "N kill", "N fail" or "N flip": the Nth call kills the process, finds the disk full,
 * or, if it is a write, stores a wrong bit. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int flipping;

static int fails(const char* call, const char* path) {
  static long calls;
  char* how = NULL;
  fprintf(stderr, "call: %s %s\n", call, path);
  if (++calls != strtol(getenv("STUMBLE"), &how, 10)) return flipping = 0;
  if (strcmp(how, " kill") == 0) raise(SIGKILL);
  flipping = strcmp(how, " flip") == 0;
  errno = ENOSPC;
  return !flipping;
}

static const char* path_of(int fd) {
  static char path[4096];
  char link[64];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  memset(path, 0, sizeof path);
  return readlink(link, path, sizeof path - 1) < 0 ? "" : path;
}

ssize_t pwritev(int fd, const struct iovec* iovec, int count, off_t offset) {
  if (fails(iovec->iov_len > 8192 ? "write-much" : "write", path_of(fd))) return -1;
  const ssize_t done = REAL(pwritev)(fd, iovec, count, offset);
  const char wrong = (char)(*(const char*)iovec->iov_base ^ 1);
  return flipping && pwrite(fd, &wrong, 1, offset) != 1 ? -1 : done;
}

int fsync(int fd) {
  return fails("sync", path_of(fd)) ? -1 : REAL(fsync)(fd);
}

static const char* path_at(int directory, const char* name) {
  static char path[8192];
  if (directory == AT_FDCWD || name[0] == '/') return name;
  snprintf(path, sizeof path, "%s/%s", path_of(directory), name);
  return path;
}

int renameat(int oldfd, const char* old, int newfd, const char* new) {
  return fails("rename", path_at(newfd, new)) ? -1 : REAL(renameat)(oldfd, old, newfd, new);
}

int unlinkat(int fd, const char* name, int flag) {
  return fails("remove", path_at(fd, name)) ? -1 : REAL(unlinkat)(fd, name, flag);
}
