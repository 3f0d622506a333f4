#include "core/mesh.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/error.hpp"

namespace fv {
namespace {

// A block of this size needs about 80 GB.
constexpr Index max_block_cells = Index{512} * 512 * 512;

// How many blocks lie along each axis. A tie goes to the slower axis, whose sides are contiguous.
Index3 choose_blocks(const Index3& cells, Index ranks) {
  Index3 best{};
  Index least_surface = std::numeric_limits<Index>::max();
  for (Index x = 1; x <= ranks && x <= cells[0]; ++x) {
    for (Index y = 1; x * y <= ranks && y <= cells[1]; ++y) {
      const Index z = ranks / (x * y);
      if (x * y * z != ranks || z > cells[2]) continue;
      const Index surface = (x - 1) * cells[1] * cells[2] + (y - 1) * cells[0] * cells[2] +
                            (z - 1) * cells[0] * cells[1];
      if (surface < least_surface) {
        least_surface = surface;
        best = {x, y, z};
      }
    }
  }
  if (best[0] == 0) {
    throw Error(
        fmt::format("{} x {} x {} cells cannot be cut into a grid of {} blocks with a cell in "
                    "each; use more cells or another number of ranks",
                    cells[0], cells[1], cells[2], ranks));
  }
  return best;
}

Mesh::Cuts choose_cuts(MPI_Comm comm, const Index3& cells) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  if (cells[0] * cells[1] * cells[2] > max_block_cells * ranks) {
    throw Error(fmt::format("{} x {} x {} cells are over the limit of {} a rank; use more ranks",
                            cells[0], cells[1], cells[2], max_block_cells));
  }
  const Index3 blocks = choose_blocks(cells, ranks);
  Mesh::Cuts cuts;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index block = 0; block <= blocks[axis]; ++block) {
      cuts[axis].push_back(block * cells[axis] / blocks[axis]);
    }
  }
  return cuts;
}

Vector cell_size(const Index3& cells, Vector size) {
  for (int axis = 0; axis < 3; ++axis) size[axis] /= static_cast<double>(cells[axis]);
  return size;
}

void list_cells(Mesh& mesh) {
  const Index3& count = mesh.count;
  for (Index z = 0; z < count[2]; ++z) {
    for (Index y = 0; y < count[1]; ++y) {
      const Row row{{mesh.padded_index(0, y, z), (z * count[1] + y) * count[0]}, count[0], y, z};
      mesh.rows.push_back(row);
      Index3 position{0, y, z};
      for (const Cell cell : row) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
          if (position[axis] == 0) mesh.sides[2 * axis].cells.push_back(cell);
          if (position[axis] == count[axis] - 1) mesh.sides[2 * axis + 1].cells.push_back(cell);
        }
        ++position[0];
      }
    }
  }
}

}  // namespace

Mesh::Mesh(MPI_Comm comm, const Index3& cells, const Vector& size)
    : Mesh(comm, choose_cuts(comm, cells), cell_size(cells, size)) {}

Mesh::Mesh(MPI_Comm comm, const Cuts& cuts, const Vector& spacing)
    : comm(comm),
      cuts(cuts),
      spacing(spacing),
      inverse_volume(1 / (spacing[0] * spacing[1] * spacing[2])) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  int rank_stride = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const int blocks = static_cast<int>(cuts[axis].size()) - 1;
    const int block = rank / rank_stride % blocks;
    inverse_spacing[axis] = 1 / spacing[axis];
    face_area[axis] = spacing[(axis + 1) % 3] * spacing[(axis + 2) % 3];
    cells[axis] = cuts[axis].back();
    start[axis] = cuts[axis][block];
    count[axis] = cuts[axis][block + 1] - start[axis];
    stride[axis] = axis == 0 ? 1 : stride[axis - 1] * (count[axis - 1] + 2);

    Side& low = sides[2 * axis];
    Side& high = sides[2 * axis + 1];
    low.outward = -stride[axis];
    high.outward = stride[axis];
    if (block > 0) low.neighbour = rank - rank_stride;
    if (block < blocks - 1) high.neighbour = rank + rank_stride;
    rank_stride *= blocks;
  }
  list_cells(*this);
}

Vector Mesh::centre(Cell cell) const {
  const Row& row = rows[cell.packed / count[0]];
  const Index3 position{cell.packed - row.first.packed, row.y, row.z};
  Vector point{};
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = (static_cast<double>(start[axis] + position[axis]) + 0.5) * spacing[axis];
  }
  return point;
}

double Mesh::average(double local_sum) const {
  double sum = 0;
  MPI_Allreduce(&local_sum, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
  return sum / static_cast<double>(cells[0] * cells[1] * cells[2]);
}

}  // namespace fv
