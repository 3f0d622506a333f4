// Gives the fields of a snapshot their bounds, for a stream and for `apio repack`.
#pragma once

#include "format/schema.hpp"
#include "options/bounds.hpp"

namespace apio::series {

// Throws if the bounds name what is neither a field nor a vector.
void check_names(const Bounds& bounds, const format::Schema& schema);

// Sets Array::bound, and adds the attributes that state it. A field goes by its own name, else by
// those of its vectors, and else by the bound for all, which spares the positions of a mesh.
void apply_bounds(const Bounds& bounds, format::Schema& schema);

}  // namespace apio::series
