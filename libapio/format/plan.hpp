// Lays a snapshot out with HDF5, touching no file. Call it from the solver's thread only: the
// solver may use HDF5 too, and HDF5 is not thread-safe.
#pragma once

#include <vector>

#include "format/frame.hpp"
#include "format/schema.hpp"

namespace apio::format {

struct Plan {
  Frame frame;
  std::vector<Slot> slots;  // [rank][array]
};

Plan lay_out(const Schema& schema);

}  // namespace apio::format
