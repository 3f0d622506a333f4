// What to change in a run. Advice names a call or an option as the program's own only where the
// report shows that the program uses it.
#pragma once

#include <string>
#include <vector>

#include "figures.hpp"

namespace apio::tool {

struct Advice {
  std::string topic;
  std::vector<std::string> fields;
  std::string text;
  double seconds;  // What its cause cost the solver.
};

// Advice on the setup comes first, and then the costliest. It is never empty if over 1% of the run
// was inside AP-IO.
std::vector<Advice> advise(const RunFigures& run);

}  // namespace apio::tool
