// The ranks publish a time at the same moment, but each by a rename of its own. A kill between
// those renames leaves a partial time: it is visible in some processor directories, and hidden in
// others.
//
// Programs that load the adapter skip a partial time, and the next run that writes removes it.
// For the solver's thread.
#pragma once

#include <string>
#include <vector>

namespace apio::foam {

// Collective. Searches the case, and changes nothing on the disk.
void find_partial_times();

bool is_partial_time(const std::string& time);
// Returns the partial times that are visible in this processor directory.
std::vector<std::string> partial_times_in(const std::string& root);
// Call it when the partial times have been removed.
void forget_partial_times();

}  // namespace apio::foam
