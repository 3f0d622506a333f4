// What every rank knows of a stream's directory.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace apio::stream {

struct Paths {
  std::string directory;  // Absolute, since the solver may change its working directory.
  std::string run;        // Random, so that no two runs' temporary names collide.

  std::string file(std::string_view name) const { return fmt::format("{}/{}", directory, name); }
  std::string temporary(std::string_view what) const {
    return file(fmt::format(".apio-{}-{}.tmp", run, what));
  }

  // Whether `name` is a temporary's: of the given run, or with none, of any.
  static bool is_temporary(std::string_view name, std::string_view of_run = "") {
    const std::string prefix = fmt::format(".apio-{}", of_run);
    return name.substr(0, prefix.size()) == prefix && name.substr(name.size() - 4) == ".tmp";
  }
};

}  // namespace apio::stream
