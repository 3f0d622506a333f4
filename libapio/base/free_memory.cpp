#include "base/free_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace apio::base {
namespace {

using std::filesystem::path;
using Table = std::map<std::string, std::uint64_t>;

constexpr std::uint64_t unlimited = UINT64_MAX;
constexpr std::uint64_t kib = 1024;

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
  return limit - std::min(limit, used);
}

std::uint64_t number_in(const path& file, std::uint64_t otherwise) {
  std::uint64_t number = 0;
  return std::ifstream(file) >> number ? number : otherwise;
}

// The lines that start with a name and a number.
Table table_in(const path& file) {
  Table table;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
    table[line.substr(0, end)] = std::strtoull(line.c_str() + end, nullptr, 10);
  }
  return table;
}

bool lists_memory(const std::string& controllers) {
  return ("," + controllers + ",").find(",memory,") != std::string::npos;
}

// The directories of this process's memory cgroup and of those above it, in both versions.
std::vector<path> cgroups_above(const path& root) {
  std::map<std::string, path> own;  // By the type of their file system.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) own["cgroup2"] = group;
    if (lists_memory(controllers)) own["cgroup"] = group;
  }
  std::vector<path> directories;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::string unused, top, mount, type, options;
    std::istringstream(line) >> unused >> unused >> unused >> top >> mount;
    std::istringstream(line.substr(line.find(" - ") + 1)) >> unused >> type >> unused >> options;
    if (own.count(type) == 0 || (type == "cgroup" && !lists_memory(options))) continue;
    // A container may see only its own part of the hierarchy.
    directories.push_back(root / path(mount).relative_path());
    for (const path& name : own[type].lexically_relative(top)) {
      if (name == "." || name == "..") break;
      directories.push_back(directories.back() / name);
    }
  }
  return directories;
}

std::uint64_t free_in_cgroup(const path& group, std::uint64_t total) {
  std::uint64_t limit = unlimited;
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    limit = std::min(limit, number_in(group / name, unlimited));
  }
  if (limit >= total) return unlimited;
  Table stat = table_in(group / "memory.stat");
  // Version 1 gives the sums over a group's descendants under other names.
  const std::string prefix = stat.count("total_inactive_file") != 0 ? "total_" : "";
  const std::uint64_t cache = stat[prefix + "inactive_file"] + stat[prefix + "active_file"];
  const std::uint64_t used =
      number_in(group / "memory.current", number_in(group / "memory.usage_in_bytes", 0));
  return left_of(limit, left_of(used, cache));
}

std::uint64_t free_under(int resource, const char* usage, const path& root) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return left_of(limit.rlim_cur, table_in(root / "proc/self/status")[usage] * kib);
}

}  // namespace

FreeMemory free_memory(const path& root) {
  constexpr std::uint64_t never_overcommit = 2;
  Table node = table_in(root / "proc/meminfo");
  const bool known = node.count("MemAvailable:") != 0;
  std::uint64_t shared = known ? node["MemAvailable:"] * kib : unlimited;
  if (number_in(root / "proc/sys/vm/overcommit_memory", 0) == never_overcommit) {
    shared = std::min(shared, left_of(node["CommitLimit:"], node["Committed_AS:"]) * kib);
  }
  for (const path& group : cgroups_above(root)) {
    shared = std::min(shared, free_in_cgroup(group, known ? node["MemTotal:"] * kib : unlimited));
  }
  return {shared, std::min(free_under(RLIMIT_AS, "VmSize:", root),
                           free_under(RLIMIT_DATA, "VmData:", root))};
}

// Open MPI, MPICH and Intel MPI, Cray's launchers, and Slurm, whose list starts with its first
// node's count.
int launched_on_node() {
  long most = 1;
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PMI_LOCAL_SIZE",
                           "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"}) {
    if (const char* text = std::getenv(name)) most = std::max(most, std::strtol(text, nullptr, 10));
  }
  return static_cast<int>(std::min(most, 1L << 20));
}

}  // namespace apio::base
