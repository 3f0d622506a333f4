// What `apio extract` or `apio watch` is to take. Text that makes no sense is a wrong call.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace apio::sample {

template <class Number>
struct Interval {
  Number first;
  Number last;
};

// A number, or a range such as 10:50 that includes both ends.
Interval<std::int64_t> read_range(const std::string& item);

struct Selection {
  std::vector<Interval<std::int64_t>> steps;   // None is all.
  std::set<std::string> fields;                // None is all.
  std::vector<Interval<std::int64_t>> region;  // For each axis, or for none. `last` is left out.
  std::vector<Interval<double>> bounds;        // For x, y and z, as far as they go.
  std::uint64_t points = 1000000;              // For each field.

  void set_region(const std::string& text);
  void set_bounds(const std::string& text);
  void set_points(const std::string& text);

  bool has_step(std::int64_t step) const;
  // Whether the bounds are one place.
  bool is_probe() const;

  // As options, but for the steps. Equal selections give equal text.
  std::string describe() const;
};

}  // namespace apio::sample
