#include "base/simulated_calls.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <thread>

// The C library's own function of that name.
#define REAL(name)                                                                          \
  [] {                                                                                      \
    static auto* const real = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
    return real;                                                                            \
  }()

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Smaller writes are always stored: a library may read its own metadata back.
constexpr std::size_t smallest_hole = 16 << 10;

std::atomic<bool> active{false};

bool simulated(int fd) {
  struct stat status{};
  return active && fstat(fd, &status) == 0 && status.st_dev == simulation().device;
}

bool simulated(const char* path) {
  return active &&
         std::strncmp(path, simulation().directory.c_str(), simulation().directory.size()) == 0;
}

bool simulated(int base, const char* path) {
  return base == AT_FDCWD || *path == '/' ? simulated(path) : simulated(base);
}

mode_t mode_for(int flags, va_list rest) {
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return creates ? va_arg(rest, mode_t) : 0;
}

template <class... File>
bool delayed(File... file) {
  if (!simulated(file...)) return false;
  std::this_thread::sleep_for(simulation().latency);
  return true;
}

// Takes the link's next free time, and returns when the answer will be back.
Clock::time_point book(std::size_t size) {
  const auto sending = std::chrono::duration_cast<Clock::duration>(
      Seconds(static_cast<double>(size) / simulation().bytes_per_second) + simulation().seek);
  Clock::time_point free = simulation().link_free->load();
  Clock::time_point through;
  do {
    through = std::max(free, Clock::now()) + sending;
  } while (!simulation().link_free->compare_exchange_weak(free, through));
  if (const double cap = simulation().bytes_per_second_of_a_write; cap > 0) {
    const Seconds alone(static_cast<double>(size) / cap);
    through = std::max(through, Clock::now() + std::chrono::duration_cast<Clock::duration>(alone));
  }
  return through + std::chrono::duration_cast<Clock::duration>(simulation().latency);
}

ssize_t write_at(int fd, const iovec* parts, int count, off_t offset) {
  std::size_t size = 0;
  for (int i = 0; i < count; ++i) size += parts[i].iov_len;
  const Clock::time_point answered = book(size);
  const bool stores = simulation().stores || size < smallest_hole;
  // A hole's last byte still gives the file its length.
  const ssize_t stored = stores ? REAL(pwritev)(fd, parts, count, offset)
                                : REAL(pwrite)(fd, "", 1, offset + static_cast<off_t>(size) - 1);
  if (stored < 0) return stored;
  const ssize_t done = stores ? stored : static_cast<ssize_t>(size);
  simulation().stored += stored;
  simulation().seen += done;
  std::this_thread::sleep_until(answered);
  return done;
}

ssize_t write_on(int fd, const iovec* parts, int count) {
  const ssize_t done = write_at(fd, parts, count, lseek(fd, 0, SEEK_CUR));
  if (done > 0) lseek(fd, done, SEEK_CUR);
  return done;
}

}  // namespace

Simulation& simulation() {
  static Simulation& only = *new Simulation;
  return only;
}

bool start_simulation(const std::string& directory, double bytes_per_second, double latency_seconds,
                      Link* link) {
  struct stat status{};
  if (stat(directory.c_str(), &status) != 0) return false;
  Simulation& now = simulation();
  now.directory = directory;
  now.device = status.st_dev;
  now.bytes_per_second = bytes_per_second;
  now.latency = Seconds(latency_seconds);
  now.link_free = link;
  now.stores = false;
  now.seen = now.stored = 0;
  prctl(PR_SET_TIMERSLACK, 1);  // Each sleep would be 50 µs late. Later threads inherit this.
  return active = true;
}

void stop_simulation() {
  active = false;
}

}  // namespace bench

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" {

ssize_t pwritev(int fd, const iovec* parts, int count, off_t offset) {
  return bench::simulated(fd) ? bench::write_at(fd, parts, count, offset)
                              : REAL(pwritev)(fd, parts, count, offset);
}

ssize_t pwrite(int fd, const void* data, size_t size, off_t offset) {
  const iovec part{const_cast<void*>(data), size};
  return bench::simulated(fd) ? bench::write_at(fd, &part, 1, offset)
                              : REAL(pwrite)(fd, data, size, offset);
}

ssize_t writev(int fd, const iovec* parts, int count) {
  return bench::simulated(fd) ? bench::write_on(fd, parts, count) : REAL(writev)(fd, parts, count);
}

ssize_t write(int fd, const void* data, size_t size) {
  const iovec part{const_cast<void*>(data), size};
  return bench::simulated(fd) ? bench::write_on(fd, &part, 1) : REAL(write)(fd, data, size);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = bench::mode_for(flags, rest);
  va_end(rest);
  return REAL(open)(path, bench::delayed(path) ? flags & ~O_DIRECT : flags, mode);
}

int openat(int base, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = bench::mode_for(flags, rest);
  va_end(rest);
  return REAL(openat)(base, path, bench::delayed(base, path) ? flags & ~O_DIRECT : flags, mode);
}

// What std::ofstream opens with.
FILE* fopen64(const char* path, const char* mode) {
  bench::delayed(path);
  return REAL(fopen64)(path, mode);
}

int mkdir(const char* path, mode_t mode) noexcept {
  bench::delayed(path);
  return REAL(mkdir)(path, mode);
}

int mkdirat(int base, const char* path, mode_t mode) noexcept {
  bench::delayed(base, path);
  return REAL(mkdirat)(base, path, mode);
}

int fallocate(int fd, int mode, off_t offset, off_t size) {
  return bench::delayed(fd) ? 0 : REAL(fallocate)(fd, mode, offset, size);
}

int ftruncate(int fd, off_t size) noexcept {
  bench::delayed(fd);
  return REAL(ftruncate)(fd, size);
}

int fsync(int fd) {
  return bench::delayed(fd) ? 0 : REAL(fsync)(fd);
}

int fdatasync(int fd) {
  return bench::delayed(fd) ? 0 : REAL(fdatasync)(fd);
}

int rename(const char* from, const char* to) noexcept {
  bench::delayed(to);
  return REAL(rename)(from, to);
}

int renameat(int from_base, const char* from, int to_base, const char* to) noexcept {
  bench::delayed(to_base, to);
  return REAL(renameat)(from_base, from, to_base, to);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
