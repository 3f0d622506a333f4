#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "run/setup.hpp"

namespace fv {

// The command line. What is optional is empty unless its flag was given.
struct Settings {
  std::optional<std::array<std::int64_t, 3>> cells;
  std::optional<double> dt;
  std::optional<double> tolerance;
  FlagValues case_flags;                // Those that were given.
  std::optional<std::int64_t> restart;  // A step, or APIO_LATEST.
  std::int64_t steps = 0;
  std::string output;
  std::string apio_options;
  bool no_pictures = false;

  // Both set what the flags give. The rest gets its default, or stays as a snapshot left it.
  void apply_over_defaults(Setup& setup) const;
  void apply(Setup& setup) const;
};

// Gives nothing after --help, which it prints if `prints`. Throws Error for a bad flag.
std::optional<Settings> parse_flags(int argc, char** argv, const Usage& usage, bool prints);

}  // namespace fv
