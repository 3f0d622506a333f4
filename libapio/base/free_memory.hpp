// How much more memory a job may use before the kernel, or its batch system's cgroup, ends it.
#pragma once

#include <cstdint>
#include <filesystem>

namespace apio::base {

struct FreeMemory {
  // For all of the job's processes on this node: the least that the node and each cgroup above this
  // process allow. The page cache counts as free, since the kernel can drop it.
  std::uint64_t shared;
  // What this process alone may still map, under `ulimit -v` and `ulimit -d`.
  std::uint64_t own;
};

// What cannot be read sets no limit. `root` holds proc/ and the mounted cgroups.
FreeMemory free_memory(const std::filesystem::path& root = "/");

// How many processes the launcher says that it has started on this node, or 1.
int launched_on_node();

}  // namespace apio::base
