// What tells other readers the meaning of the datasets: attributes, and axes as dimension scales.
#pragma once

#include "hdf5/memory_file.hpp"

namespace apio::hdf5 {

// Both come after the datasets of the fields, vectors and values.
void add_attributes(MemoryFile& file, const Schema& schema);

// The group of each level gets the axes of its grids, and a soft link to each field on them. That
// makes it a group as netCDF has them, in which xarray finds the coordinates.
void add_axes(MemoryFile& file, const Schema& schema);

}  // namespace apio::hdf5
