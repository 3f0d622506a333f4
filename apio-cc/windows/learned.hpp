// Holds what a run has learned against what the analysis knows.
#pragma once

#include "learn/edits.hpp"
#include "windows/analysis.hpp"

namespace apio::cc {

// The window that these marks would have had in the run, as a fraction of a step.
double measured_window(const Analysis& analysis, const LearnedRun& run,
                       const std::vector<Placed>& marks);

// Adds the sure writes and the harmless sites, for the fields that are not taken.
void amend(Analysis& analysis, const LearnedRun& run, Amendments& amendments);

}  // namespace apio::cc
