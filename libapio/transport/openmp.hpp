// What AP-IO asks of the solver's OpenMP runtime.
#pragma once

#include <vector>

namespace apio::transport {

// Those of all of OpenMP's places. Under OMP_PROC_BIND, OpenMP binds the solver's thread to the
// first place, at times before main, and a new thread would inherit that. Empty if no OpenMP
// runtime is loaded, or none binds its threads.
std::vector<int> openmp_cpus();

}  // namespace apio::transport
