// A snapshot's own file and its parts, removed or moved as one. Wherever a crash cuts these short,
// a file with a snapshot's name has its parts beside it, and no parts are left that nothing names.
#pragma once

#include <cstdint>
#include <string>

#include "format/seal.hpp"
#include "stream/paths.hpp"

namespace apio::stream {

// The name of its parts. Empty if it has none, is not there, or is too damaged to say. A copy of
// another step's snapshot owns none.
std::string parts_of(const storage::Path& snapshot, std::int64_t step);

// Removes a flat directory, if it is there. Of a link, only the link goes.
void remove_parts(const storage::Path& directory);
// Removes a temporary of any kind, and the parts that its name has in it.
void remove_temporary(const Paths& paths, const storage::Path& temporary);
// Gives the hidden directory of a snapshot's parts its final name, durably.
void name_parts(const Paths& paths, const storage::Path& hidden, const format::Seal& seal);
// Succeeds if there is no such snapshot.
void remove_snapshot(const Paths& paths, std::int64_t step);

// Where a snapshot with parts has its own file while they move between the series and a branch.
storage::Path in_transit(const Paths& series, std::int64_t step);
// May be repeated, or reversed, after a failure or a crash. Does nothing if there is no such
// snapshot. The caller syncs both directories.
void move_snapshot(const Paths& series, const Paths& from, const Paths& to, std::int64_t step);
// The new name first, so that a file always has one.
void sync_move(const Paths& from, const Paths& to);

}  // namespace apio::stream
