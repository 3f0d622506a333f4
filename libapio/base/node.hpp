// Which compute node this process runs on.
#pragma once

#include <sys/utsname.h>

#include <cstdint>
#include <fstream>
#include <string>

#include "base/checksum.hpp"

namespace apio::base {

// Equal on all processes of one node. It hashes both the host name and the boot id, since
// containers on two nodes may share the name, and cloned machines the id.
inline std::uint64_t node_id() {
  static const std::uint64_t id = [] {
    utsname names{};
    uname(&names);
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    const std::string both = boot + names.nodename;
    return checksum(both.data(), both.size());
  }();
  return id;
}

}  // namespace apio::base
