// A box of equal cells, cut into one block for each rank. Axes 0, 1 and 2 are x, y and z, and x
// varies fastest in memory.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <vector>

#include "core/vec.hpp"

namespace fv {

using Index = std::int64_t;
using Index3 = std::array<Index, 3>;

// Where a cell lies in an array with one layer of ghosts, and in an array with none.
struct Cell {
  Index padded;
  Index packed;
};

// A block's cells along x, at one y and z.
struct Row {
  struct Iterator {
    Cell cell;
    Cell operator*() const { return cell; }
    void operator++() { cell = {cell.padded + 1, cell.packed + 1}; }
    bool operator!=(const Iterator& other) const { return cell.padded != other.cell.padded; }
  };

  Cell first;
  Index length;
  Index y;
  Index z;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {{first.padded + length, first.packed + length}}; }
};

// Side 2a is the low end of axis a, and side 2a + 1 its high end.
enum SideName : std::uint8_t { left, right, bottom, top, back, front, side_count };

struct Side {
  int neighbour = MPI_PROC_NULL;  // Stays so on the domain's boundary.
  Index outward = 0;              // From a cell to its ghost, in a padded array.
  std::vector<Cell> cells;

  bool on_boundary() const { return neighbour == MPI_PROC_NULL; }
};

struct Mesh {
  // Along each axis: the first cell of each block, then the number of cells.
  using Cuts = std::array<std::vector<Index>, 3>;

  // Cuts where the least surface results. Throws Error if the cells and the ranks do not fit.
  Mesh(MPI_Comm comm, const Index3& cells, const Vector& size);
  Mesh(MPI_Comm comm, const Cuts& cuts, const Vector& spacing);

  Index padded_index(Index x, Index y, Index z) const {
    return (x + 1) + (y + 1) * stride[1] + (z + 1) * stride[2];
  }
  Index padded_size() const { return stride[2] * (count[2] + 2); }
  Index packed_size() const { return count[0] * count[1] * count[2]; }

  // The domain's low corner is the origin.
  Vector centre(Cell cell) const;

  // Collective. The mean over all cells, from each rank's sum over its own.
  double average(double local_sum) const;

  MPI_Comm comm;
  Cuts cuts;

  Vector spacing;
  Vector inverse_spacing{};
  Vector face_area{};
  double inverse_volume;

  Index3 cells{};  // Of the whole domain.
  Index3 start{};  // From here on, of this rank's block.
  Index3 count{};
  Index3 stride{};  // In a padded array.
  std::vector<Row> rows;
  std::array<Side, side_count> sides;
};

}  // namespace fv
