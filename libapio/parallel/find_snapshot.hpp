// Chooses a snapshot of a stream's directory, for apio_restore and apio_read_open.
#pragma once

#include <cstdint>
#include <functional>

#include "format/reader.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

constexpr std::int64_t latest = -1;

// Collective, as `use` must be. Calls that with the path and the step of the wanted snapshot. For
// `latest`, it goes on with the one before for as long as `use` finds damage. False if the
// directory has no snapshot.
bool with_snapshot(mpi::Team& team, const storage::Path& directory, std::int64_t wanted_step,
                   const std::function<void(const storage::Path&, std::int64_t)>& use);

// Collective. The root checks all of the file's metadata, and the others read `boxes`. `step` is
// the one that the file's name promises, or `latest` for none.
format::Reader open_together(mpi::Team& team, const storage::Path& path, std::int64_t step,
                             storage::Direct direct, format::Reader::Boxes boxes);

}  // namespace apio::runtime
