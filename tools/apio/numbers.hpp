// Stored numbers of any type, and when two of them differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "format/schema.hpp"

namespace apio::tool {

struct Number {
  format::Type type = format::Type::f64;
  long double value = 0;  // Holds every i64 and every f64 exactly.
};

bool is_float(format::Type type);
Number load(format::Type type, const std::byte* at);
// The shortest text that reads back the same.
std::string show(const Number& number);
// A total order of bit patterns that agrees with the numbers' own, and has NaNs last.
bool precedes(format::Type type, const std::byte* a, const std::byte* b);

// Two numbers agree if |a - b| <= absolute + relative * max(|a|, |b|), or if both are NaN.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

// Counts the differences between two arrays, and keeps the largest.
class Differences {
 public:
  struct Largest {
    Number a;
    Number b;
    long double gap = 0;  // Infinite where only one is a NaN.
    std::vector<std::int64_t> where;
  };
  // The place of the number that has this index in a run. It must rise with the index.
  using Locate = std::function<std::vector<std::int64_t>(std::uint64_t)>;

  // With no tolerance the bits are compared, and the types must be the same.
  Differences(format::Type a, format::Type b, std::optional<Tolerance> tolerance);

  // How far apart two numbers are, or nothing if they agree.
  std::optional<long double> gap(const std::byte* a, const std::byte* b) const;
  // Compares a run of numbers. Of equal gaps, the first place counts, whatever the order of runs.
  void add(const std::byte* a, const std::byte* b, std::uint64_t count, const Locate& locate);

  std::uint64_t compared() const { return compared_; }
  std::uint64_t count() const { return count_; }
  const std::optional<Largest>& largest() const { return largest_; }

 private:
  format::Type type_a_;
  format::Type type_b_;
  std::size_t size_a_;
  std::size_t size_b_;
  std::optional<Tolerance> tolerance_;
  std::uint64_t compared_ = 0;
  std::uint64_t count_ = 0;
  std::optional<Largest> largest_;
};

}  // namespace apio::tool
