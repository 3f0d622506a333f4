// Moves the snapshots that a restarted run displaces into a branch, or deletes them. A crash at any
// point loses nothing.
//
//   begin_branching   writes the journal, makes the branch, and moves there the one snapshot whose
//                     name the new one needs
//   the commit        renames the new snapshot
//   settle_branching  moves or deletes the rest if that rename happened, and otherwise undoes it
//   all
#pragma once

#include "series/listing.hpp"
#include "series/paths.hpp"

namespace apio::series {

void begin_branching(const Paths& paths, const Branching& branching);

// Does nothing if there is no journal. It may be repeated after any failure or crash.
void settle_branching(const Paths& paths);

}  // namespace apio::series
