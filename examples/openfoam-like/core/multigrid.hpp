// A multigrid preconditioner for the pressure. Each rank joins its own cells in pairs until one is
// left, so any number of cells and ranks will do.
#pragma once

#include <deque>

#include "core/field.hpp"

namespace fv {

// The system: sum over a cell's faces of coupling * (x - x_neighbour) = b.
struct Level {
  explicit Level(Mesh grid);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  double neighbour_sum(const Field<double>& field, Cell cell) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      sum += coupling[cell][axis] * field.above(cell, axis) +
             coupling.below(cell, axis)[axis] * field.below(cell, axis);
    }
    return sum;
  }

  Mesh mesh;
  Index3 joined{};  // 1 on each axis along which the next level joins pairs, else 0.
  FaceField coupling;
  PackedField<double> diagonal;
  Field<double> x;
  PackedField<double> b;
};

class Multigrid {
 public:
  explicit Multigrid(const Mesh& mesh);

  Level& finest() { return levels_.front(); }

  // Collective. Builds every level's matrix from the finest couplings. Beyond the boundary, x is 0.
  void update_matrices();

  // Collective. One V-cycle from the finest b to the finest x. As a map it is linear, symmetric
  // and positive, which is what conjugate gradients need.
  void cycle();

 private:
  std::deque<Level> levels_;
};

}  // namespace fv
