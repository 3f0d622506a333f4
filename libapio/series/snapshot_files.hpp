// A snapshot's own file and its subfiles, removed or moved as one. Wherever a crash cuts these
// short, a file with a snapshot's name has its subfiles beside it, and no subfiles are left that
// nothing names.
#pragma once

#include <cstdint>
#include <string>

#include "format/header.hpp"
#include "series/paths.hpp"
#include "storage/file.hpp"

namespace apio::series {

// Returns the name of the snapshot's subfile directory. Empty if it has none, is not there, or is
// too damaged to say. A copy of another step's snapshot owns none.
std::string subfiles_of(const storage::Path& snapshot, std::int64_t step);

// Removes a flat directory, if it is there. Of a link, only the link goes.
void remove_subfiles(const storage::Path& directory);
// Removes a hidden file of any kind, and the subfile directory named in its name.
void remove_temporary(const Paths& paths, const storage::Path& temporary);
// Gives the hidden directory of a snapshot's subfiles its final name, durably.
void name_subfiles(const Paths& paths, const storage::Path& hidden, const format::Header& header);
// Succeeds if there is no such snapshot.
void remove_snapshot(const Paths& paths, std::int64_t step);

// Where a snapshot with subfiles has its own file while they move between the series and a branch.
storage::Path in_transit(const Paths& series, std::int64_t step);
// May be repeated, or reversed, after a failure or a crash. Does nothing if there is no such
// snapshot. The caller syncs both directories.
void move_snapshot(const Paths& series, const Paths& from, const Paths& to, std::int64_t step);
// Syncs the directory of the new name first, so that a power cut leaves the file at least one name.
void sync_move(const Paths& from, const Paths& to);

}  // namespace apio::series
