// Checks output that is one HDF5 file per step, with the global arrays under /fields.
#pragma once

#include "contender.hpp"

namespace bench {

std::filesystem::path snapshot_path(const Job& job, std::int64_t step);

// Throws unless steps 1 to `last_step` each have a file, and this rank's part of the last one
// equals memory bit for bit.
void verify_snapshots(const Job& job, std::int64_t last_step);

}  // namespace bench
