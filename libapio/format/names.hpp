// The names of snapshots in a stream's directory.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace apio::format {

inline std::string snapshot_name(std::int64_t step) {
  return fmt::format("step-{:010}.h5", step);
}

}  // namespace apio::format
