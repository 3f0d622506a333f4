#include "base/machine.hpp"

#include <dirent.h>
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <ctime>
#include <fstream>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace bench {
namespace {

double number_after(const std::string& key, const std::string& path) {
  std::ifstream file(path);
  double number = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> number) return number;
  }
  throw std::runtime_error(path + " has no " + key);
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

int this_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

void require(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

double over_ranks(MPI_Op operation, double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}

MPI_Comm node_comm() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return node;
}

bool pin_ranks() {
  MPI_Comm node = node_comm();
  int rank_on_node = 0;
  MPI_Comm_rank(node, &rank_on_node);
  cpu_set_t set;
  require(sched_getaffinity(0, sizeof set, &set) == 0, "sched_getaffinity");
  std::vector<int> allowed;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) allowed.push_back(cpu);
  }
  const int cpu = allowed[rank_on_node % allowed.size()];
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  require(sched_setaffinity(0, sizeof set, &set) == 0, "sched_setaffinity");
  MPI_Comm sharers = MPI_COMM_NULL;
  MPI_Comm_split(node, cpu, 0, &sharers);
  int count = 0;
  MPI_Comm_size(sharers, &count);
  MPI_Comm_free(&sharers);
  MPI_Comm_free(&node);
  return over_ranks(MPI_MAX, count) == 1;
}

double thread_seconds() {
  return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

double background_seconds() {
  const double thread = thread_seconds();
  return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - thread;
}

double stolen_seconds() {
  std::ifstream stat("/proc/stat");
  std::string ticks;
  for (int column = 0; column <= 8; ++column) stat >> ticks;
  return std::stod(ticks) / sysconf(_SC_CLK_TCK) / sysconf(_SC_NPROCESSORS_ONLN);
}

void reset_peak_resident() {
  malloc_trim(0);
  require((std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good(), "clear_refs");
}

double peak_resident_bytes() {
  return number_after("VmHWM:", "/proc/self/status") * 1024;
}

double resident_bytes() {
  return number_after("VmRSS:", "/proc/self/status") * 1024;
}

std::int64_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

double written_bytes() {
  return number_after("wchar:", "/proc/self/io");
}

void keep_freed_memory(bool keep) {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_MAX, keep ? 0 : 65536);
  mallopt(M_TRIM_THRESHOLD, keep ? std::numeric_limits<int>::max() : 64 << 20);
}

std::uintmax_t stored_bytes(const std::filesystem::path& directory) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

void sync_file_system(const std::filesystem::path& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> open(opendir(directory.c_str()), closedir);
  require(open && syncfs(dirfd(open.get())) == 0, "syncfs");
}

void remove_and_settle(const std::filesystem::path& directory) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (this_rank() == 0) {
    std::filesystem::remove_all(directory);
    sync_file_system(directory.parent_path());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  // Another node's client may remember the directory for a second, and the next run makes it anew.
  MPI_Comm node = node_comm();
  int neighbours = 0;
  MPI_Comm_size(node, &neighbours);
  MPI_Comm_free(&node);
  if (neighbours < rank_count()) std::this_thread::sleep_for(std::chrono::milliseconds(1200));
}

}  // namespace bench
