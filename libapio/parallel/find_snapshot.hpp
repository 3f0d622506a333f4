// Chooses a snapshot, for apio_restore and apio_read_open.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "format/reader.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

constexpr std::int64_t latest = -1;

// Collective. Fails unless all ranks name the same step of one path, and that path exists.
void check_source(mpi::Team& team, const char* path, std::int64_t step);

// Collective, as `use` must be. Calls that with the path and the step of the wanted snapshot.
// `source` is a stream's directory, or a snapshot under any name. For `latest` in a directory, it
// goes on with the one before for as long as `use` finds damage. False if there is no snapshot.
bool with_snapshot(mpi::Team& team, const storage::Path& source, std::int64_t wanted_step,
                   const std::function<void(const storage::Path&, std::int64_t)>& use);

// Local. Those of a directory, or the one of a file.
std::vector<std::int64_t> steps_in(const storage::Path& source);

// Collective. The root checks all of the file's metadata, and the others read `boxes`. `step` is
// the one that with_snapshot() gave.
format::Reader open_together(mpi::Team& team, const storage::Path& path, std::int64_t step,
                             storage::Direct direct, format::Reader::Boxes boxes);

}  // namespace apio::runtime
