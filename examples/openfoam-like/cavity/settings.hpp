#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

// What shapes the flow. Every snapshot stores it.
struct Parameters {
  std::array<std::int64_t, 3> cells{32, 32, 32};
  double lid_speed = 1;
  double nu = 0;
  double dt = 0;
  double tolerance = 1e-6;
};

// The command line. What is optional is empty unless its flag was given.
struct Settings {
  std::optional<std::array<std::int64_t, 3>> cells;
  std::optional<double> reynolds;
  std::optional<double> lid_speed;
  std::optional<double> dt;
  std::optional<double> tolerance;
  std::optional<std::int64_t> restart;  // A step, or APIO_LATEST.
  std::int64_t steps = 500;
  std::string output = "cavity-results";
  std::string apio_options;

  // The flags that were given, and for the rest the defaults or a snapshot's values.
  Parameters over_defaults() const;
  Parameters over(Parameters stored) const;
};

// Gives nothing after --help, which it prints if `prints`. Throws fv::Error for a bad flag.
std::optional<Settings> parse_flags(int argc, char** argv, bool prints);
