// The member "learned" of report.json, which docs/learning.md describes.
#pragma once

#include <string>

#include "learn/record.hpp"
#include "mpi/team.hpp"

namespace apio::learn {

// Collective. Merges the ranks' records into JSON text on the root. It is empty if the program has
// no sites.
std::string summarise(const mpi::Team& team, const Record& record);

}  // namespace apio::learn
