// The matrix of a transport equation, such as that of momentum, and its Gauss-Seidel solver.
#pragma once

#include <cstddef>
#include <vector>

#include "core/convergence.hpp"
#include "core/field.hpp"
#include "core/fvm.hpp"

namespace fv {

template <class T>
class TransportEquation {
 public:
  // For fields on the mesh and with the boundary of `field`. A solve ends when a sweep changes the
  // field by less than `tolerance`, as a root mean square.
  TransportEquation(const char* name, const Field<T>& field, double tolerance)
      : mesh_(field.mesh()),
        boundary_(field.boundary()),
        convergence_{name, tolerance, 1000},
        rows_(mesh_.packed_size()),
        right_side_(mesh_) {}

  template <class AtCell>
  TransportEquation& operator=(const Formula<AtCell>& terms) {
    for (const Row& row : mesh_.rows) {
      for (const Cell cell : row) rows_[cell.packed] = terms[cell];
    }
    eliminate_boundary_ghosts();
    return *this;
  }

  // The equation is A * x = H(x): the diagonal, and all the rest.
  auto A() const {
    return Formula{[this](Cell cell) { return rows_[cell.packed].centre; }};
  }
  auto H(const Field<T>& x) const {
    return Formula{[this, &x](Cell cell) { return rows_[cell.packed].source - coupled(x, cell); }};
  }

  // Collective. Solves terms = forcing, starting from x.
  template <class AtCell>
  void solve(Field<T>& x, const Formula<AtCell>& forcing) {
    right_side_ = forcing + Formula{[this](Cell cell) { return rows_[cell.packed].source; }};
    int sweeps = 1;
    while (!convergence_.reached(sweep(x), sweeps)) ++sweeps;
    x.update_ghosts();
  }

  void set_boundary(const Boundary<T>& boundary) { boundary_ = boundary; }

 private:
  // Puts each boundary condition in the place of its ghost.
  void eliminate_boundary_ghosts() {
    for (int name = 0; name < side_count; ++name) {
      const Side& side = mesh_.sides[name];
      if (!side.on_boundary()) continue;
      for (std::size_t i = 0; i < side.cells.size(); ++i) {
        Stencil<T>& row = rows_[side.cells[i].packed];
        double& weight = (side.outward < 0 ? row.below : row.above)[name / 2];
        row.centre += weight * boundary_[name].factor;
        row.source = row.source - weight * boundary_[name].offset(i);
        weight = 0;
      }
    }
  }

  // The cell that a sweep has just changed comes last, so that the other terms need not wait.
  T coupled(const Field<T>& x, Cell cell) const {
    const Stencil<T>& row = rows_[cell.packed];
    return row.above[2] * x.above(cell, 2) + row.below[2] * x.below(cell, 2) +
           row.above[1] * x.above(cell, 1) + row.below[1] * x.below(cell, 1) +
           row.above[0] * x.above(cell, 0) + row.below[0] * x.below(cell, 0);
  }

  // Returns the mean square of the change.
  double sweep(Field<T>& x) const {
    double sum = 0;
    for (const Row& row : mesh_.rows) {
      for (const Cell cell : row) {
        const T next = 1 / rows_[cell.packed].centre * (right_side_[cell] - coupled(x, cell));
        sum += dot(next - x[cell], next - x[cell]);
        x[cell] = next;
      }
    }
    x.exchange_halo();
    return mesh_.average(sum);
  }

  const Mesh& mesh_;
  Boundary<T> boundary_;
  Convergence convergence_;
  std::vector<Stencil<T>> rows_;
  PackedField<T> right_side_;
};

}  // namespace fv
