#include "core/multigrid.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace fv {
namespace {

// The squares of a chequerboard over the whole domain.
enum Colour : std::uint8_t { red, black };

Index first_of(Colour colour, const Mesh& mesh, const Row& row) {
  return (mesh.start[0] + mesh.start[1] + row.y + mesh.start[2] + row.z + colour) % 2;
}

Cell nth(const Row& row, Index x) {
  return {row.first.padded + x, row.first.packed + x};
}

const Row& coarse_row(const Level& fine, const Level& coarse, const Row& row) {
  return coarse.mesh
      .rows[(row.z >> fine.joined[2]) * coarse.mesh.count[1] + (row.y >> fine.joined[1])];
}

// Joins along the axes where cells are thinnest, since relaxation only smooths along those.
Index3 axes_to_join(const Mesh& mesh) {
  Index3 joined{};
  double thinnest = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    joined[axis] = mesh.cells[axis] >= static_cast<Index>(mesh.cuts[axis].size()) ? 1 : 0;
    if (joined[axis] == 1) thinnest = std::min(thinnest, mesh.spacing[axis]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (mesh.spacing[axis] > 1.5 * thinnest) joined[axis] = 0;
  }
  return joined;
}

Mesh coarser_mesh(const Level& fine) {
  Mesh::Cuts cuts = fine.mesh.cuts;
  Vector spacing = fine.mesh.spacing;
  for (int axis = 0; axis < 3; ++axis) {
    if (fine.joined[axis] == 0) continue;
    spacing[axis] *= 2;
    const std::vector<Index>& old = fine.mesh.cuts[axis];
    for (std::size_t i = 1; i < old.size(); ++i) {
      cuts[axis][i] = cuts[axis][i - 1] + (old[i] - old[i - 1] + 1) / 2;
    }
  }
  return {fine.mesh.comm, cuts, spacing};
}

void sum_diagonal(Level& level) {
  level.coupling.exchange_halo();
  for (const Row& row : level.mesh.rows) {
    for (const Cell cell : row) {
      double sum = 0;
      for (int axis = 0; axis < 3; ++axis) {
        sum += level.coupling[cell][axis] + level.coupling.below(cell, axis)[axis];
      }
      // A lone cell has no coupling, and any value will do for it.
      level.diagonal[cell] = sum > 0 ? sum : std::numeric_limits<double>::infinity();
    }
  }
}

// A coarse face sums its fine faces, and halves that where the cells are now twice as far apart.
void coarsen_coupling(const Level& fine, Level& coarse) {
  std::fill_n(coarse.coupling.data(), coarse.coupling.size(), Vector{});
  for (const Row& row : fine.mesh.rows) {
    const Row& parents = coarse_row(fine, coarse, row);
    for (Index x = 0; x < row.length; ++x) {
      const Index3 position{x, row.y, row.z};
      const Vector& faces = fine.coupling[nth(row, x)];
      Vector& sum = coarse.coupling[nth(parents, x >> fine.joined[0])];
      for (int axis = 0; axis < 3; ++axis) {
        if (fine.joined[axis] == 0) {
          sum[axis] += faces[axis];
        } else if (position[axis] % 2 == 1 || position[axis] == fine.mesh.count[axis] - 1) {
          sum[axis] += 0.5 * faces[axis];
        }
      }
    }
  }
}

// Relaxes the red cells as if x were zero.
void start(Level& level) {
  for (const Row& row : level.mesh.rows) {
    for (Index x = first_of(red, level.mesh, row); x < row.length; x += 2) {
      const Cell cell = nth(row, x);
      level.x[cell] = level.b[cell] / level.diagonal[cell];
    }
  }
}

void relax(Level& level, Colour colour) {
  level.x.exchange_halo();
  for (const Row& row : level.mesh.rows) {
    for (Index x = first_of(colour, level.mesh, row); x < row.length; x += 2) {
      const Cell cell = nth(row, x);
      level.x[cell] = (level.b[cell] + level.neighbour_sum(level.x, cell)) / level.diagonal[cell];
    }
  }
}

// After start() and a black relaxation only red cells have a residual: their neighbours' pull.
void restrict_residual(Level& fine, Level& coarse) {
  fine.x.exchange_halo();
  std::fill_n(coarse.b.data(), coarse.b.size(), 0.0);
  for (const Row& row : fine.mesh.rows) {
    const Row& parents = coarse_row(fine, coarse, row);
    for (Index x = first_of(red, fine.mesh, row); x < row.length; x += 2) {
      coarse.b[nth(parents, x >> fine.joined[0])] += fine.neighbour_sum(fine.x, nth(row, x));
    }
  }
}

// Black cells are skipped, as the next relaxation overwrites them.
void add_correction(Level& fine, const Level& coarse) {
  for (const Row& row : fine.mesh.rows) {
    const Row& parents = coarse_row(fine, coarse, row);
    for (Index x = first_of(red, fine.mesh, row); x < row.length; x += 2) {
      fine.x[nth(row, x)] += coarse.x[nth(parents, x >> fine.joined[0])];
    }
  }
}

// One cell is left on each rank. There are enough sweeps for news to cross the domain.
void solve_coarsest(Level& level) {
  const Index3& cells = level.mesh.cells;
  start(level);
  for (Index sweep = 0; sweep < cells[0] + cells[1] + cells[2] - 3; ++sweep) {
    relax(level, black);
    relax(level, red);
  }
}

}  // namespace

Level::Level(Mesh grid)
    : mesh(std::move(grid)),
      joined(axes_to_join(mesh)),
      coupling(mesh),
      diagonal(mesh),
      x(mesh),
      b(mesh) {}

Multigrid::Multigrid(const Mesh& mesh) {
  levels_.emplace_back(mesh);
  while (levels_.back().joined != Index3{}) levels_.emplace_back(coarser_mesh(levels_.back()));
}

void Multigrid::update_matrices() {
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    if (i > 0) coarsen_coupling(levels_[i - 1], levels_[i]);
    sum_diagonal(levels_[i]);
  }
}

void Multigrid::cycle() {
  const std::size_t coarsest = levels_.size() - 1;
  for (std::size_t i = 0; i < coarsest; ++i) {
    start(levels_[i]);
    relax(levels_[i], black);
    restrict_residual(levels_[i], levels_[i + 1]);
  }
  solve_coarsest(levels_[coarsest]);
  for (std::size_t i = coarsest; i-- > 0;) {
    add_correction(levels_[i], levels_[i + 1]);
    relax(levels_[i], black);
    relax(levels_[i], red);
  }
}

}  // namespace fv
