#pragma once

#include <cmath>
#include <string>

#include "core/error.hpp"

namespace fv {

// When an iterative solver stops.
struct Convergence {
  const char* equation;
  double tolerance;
  int max_iterations;

  // Throws once there is no hope. `mean_square` must be the same on every rank.
  bool reached(double mean_square, int iterations) const {
    if (std::sqrt(mean_square) <= tolerance) return true;
    if (std::isfinite(mean_square) && iterations < max_iterations) return false;
    throw Error(std::string("the ") + equation + " equation " +
                (std::isfinite(mean_square) ? "did not converge" : "diverged") +
                "; try a smaller --dt, more --cells or a looser --tolerance");
  }
};

}  // namespace fv
