// Where a field lies, in memory and in the whole domain. Snapshots are indexed [z][y][x].
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace fv {

// Every triple is in the order z, y, x. The names are those of apio_box_layout().
struct FieldView {
  using Triple = std::array<std::int64_t, 3>;

  std::string name;
  const double* data;  // The start of this rank's array, ghosts included. It never moves.
  int components;      // Interleaved.
  Triple global_shape;
  Triple start;
  Triple count;
  Triple memory_shape;  // The same as `count` where there are no ghosts.
  Triple memory_start;
};

}  // namespace fv
