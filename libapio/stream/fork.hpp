// Moves a run's abandoned future out of its series, so that a crash at any point loses nothing.
//
//   begin_fork    writes the journal, makes the branch, and moves there the one snapshot whose
//                 name the new one needs
//   the commit    renames the new snapshot
//   settle_fork   moves or deletes the rest if that rename happened, and otherwise undoes it all
#pragma once

#include "format/series.hpp"
#include "stream/paths.hpp"

namespace apio::stream {

void begin_fork(const Paths& paths, const format::Fork& fork);

// Does nothing if there is no journal. It may be repeated after any failure or crash.
void settle_fork(const Paths& paths);

}  // namespace apio::stream
