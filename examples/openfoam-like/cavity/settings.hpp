#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

struct Settings {
  std::array<std::int64_t, 3> cells{32, 32, 32};
  double reynolds = 100;
  double lid_speed = 1;
  double dt = 0;
  std::int64_t steps = 500;
  double tolerance = 1e-6;
  std::string output = "cavity-results";
  std::string apio_options = "every=100";

  // The cavity's sides have length 1.
  double viscosity() const { return lid_speed / reynolds; }
};

// Gives nothing after --help, which it prints if `prints`. Throws fv::Error for a bad flag.
std::optional<Settings> parse_flags(int argc, char** argv, bool prints);
