// Lays a snapshot out with HDF5, touching no file. Call it from the solver's thread only: the
// solver may use HDF5 too, and HDF5 is not thread-safe.
#pragma once

#include "format/plan.hpp"

namespace apio::hdf5 {

// An array whose blocks can be chunks becomes a chunked dataset, and any other a virtual one. The
// arrays are all raw, or all compressed and in one file. Every subfile up to the highest must have
// a rank.
format::Plan lay_out(const format::Schema& schema, const format::Nodes& nodes = {});

}  // namespace apio::hdf5
