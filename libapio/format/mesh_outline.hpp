// Compares the points of two unstructured meshes, however their ranks ordered and shared them.
//
// A lattice of probes is laid over the bounding box, and each probe keeps its distance to the
// nearest point. Neither a point's order nor its copies change that, and rounding changes it only
// by as much as it moves the point. The lattice has up to 2^21 probes, so in a larger mesh, or a
// much finer part of one, a single moved point can pass unseen.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "format/reader.hpp"

namespace apio::format {

// Receives `count` points, of three coordinates each.
using PointSink = std::function<void(const double* points, std::size_t count)>;

// Passes on a stored mesh's points, in bounded memory.
void read_points(Reader& mesh, const PointSink& sink);

struct Bounds {
  std::array<double, 3> least{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  std::array<double, 3> greatest{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void add(const double* points, std::size_t count);
  // The largest difference in any of the six numbers.
  double gap(const Bounds& other) const;
  double longest_side() const;
  double largest_coordinate() const;
};

class MeshOutline {
 public:
  // Two outlines can be compared if they were made with the same arguments.
  MeshOutline(const Bounds& bounds, std::int64_t points);

  void add(const double* points, std::size_t count);
  // Some point of one mesh is at least this far from every point of the other.
  double gap(const MeshOutline& other) const;

  // To merge the outlines of several ranks' points, take the minimum of each entry.
  std::vector<double>& distances() { return distances_; }

 private:
  std::array<double, 3> origin_{};
  std::array<double, 3> spacing_{};
  std::array<std::size_t, 3> probes_{};  // Along each axis.
  std::vector<double> distances_;        // In spacings, up to 1.
};

}  // namespace apio::format
