// Whether boxes cover an array exactly once.
#pragma once

#include <cstddef>

#include "format/schema.hpp"

namespace apio::format {

// Throws a mismatch that names a cell with no owner, or with two. The boxes must lie inside the
// array. Takes O(n log n) time for n boxes.
void check_tiling(const Layout& layout);

}  // namespace apio::format
