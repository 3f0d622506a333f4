// Fills a stream's fields and values from a snapshot.
#pragma once

#include <cstdint>
#include <optional>

#include "fields/contents.hpp"
#include "mpi/team.hpp"
#include "parallel/find_snapshot.hpp"

namespace apio::runtime {

struct Moment {
  std::int64_t step;
  double time;
};

// Collective. `source` is as for with_snapshot(). Nothing if it has no snapshot.
std::optional<Moment> restore(Team& team, Contents& contents, const storage::Path& source,
                              std::int64_t wanted_step);

// Local. Throws if a stream with these options cannot restore.
void require_exact(const Options& options);

}  // namespace apio::runtime
