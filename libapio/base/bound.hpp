// How far a field's floating-point numbers may be rounded.
#pragma once

namespace apio::base {

// Where both are set, both hold.
struct Bound {
  static constexpr int all_bits = 52;

  int bits = all_bits;   // Of the mantissa.
  double tolerance = 0;  // The greatest absolute error, or 0 for no such bound.

  bool exact() const { return bits == all_bits && tolerance == 0; }
};

}  // namespace apio::base
