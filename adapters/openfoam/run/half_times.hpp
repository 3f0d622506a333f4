// Ranks publish a time at the same moment, but each by a rename of its own. A kill between those
// leaves half a time: some processor directories show it, and the others have it only hidden.
//
// Programs that load the adapter pass over such a time, and the next run that writes removes it.
// For the solver's thread.
#pragma once

#include <string>
#include <vector>

namespace apio::foam {

// Collective. Only reads.
void find_half_times();

bool is_half_time(const std::string& time);
// Those that this directory shows.
std::vector<std::string> half_times_in(const std::string& root);
// Once they are removed.
void forget_half_times();

}  // namespace apio::foam
