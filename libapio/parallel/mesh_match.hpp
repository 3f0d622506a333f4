// Whether a snapshot was written on the mesh that the program has described.
#pragma once

#include <cstddef>

#include "fields/layout.hpp"
#include "format/reader.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// Collective. `array` is the stored field that is to fill `layout`. Returns whether the series'
// mesh moves, and otherwise throws Code::mismatch unless the meshes agree to within rounding. Where
// either side has no mesh, or has its positions in a field, there is nothing to compare.
bool match_mesh(Team& team, const format::Reader& snapshot, std::size_t array,
                const Layout& layout);

}  // namespace apio::runtime
