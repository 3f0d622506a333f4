// Tells AP-IO where a rank's block lies. Snapshots are indexed [z][y][x].
#pragma once

#include <apio/apio.hpp>

#include "core/mesh.hpp"

namespace fv {

inline Index3 zyx(const Index3& axes) {
  return {axes[2], axes[1], axes[0]};
}

// For a Field or a FaceField.
inline apio::Layout padded_layout(apio::Stream& stream, const Mesh& mesh) {
  const Index3 padded{mesh.count[0] + 2, mesh.count[1] + 2, mesh.count[2] + 2};
  return stream.box_layout(zyx(mesh.cells), zyx(mesh.start), zyx(mesh.count), zyx(padded),
                           {1, 1, 1});
}

// For a PackedField.
inline apio::Layout packed_layout(apio::Stream& stream, const Mesh& mesh) {
  return stream.box_layout(zyx(mesh.cells), zyx(mesh.start), zyx(mesh.count));
}

}  // namespace fv
