// The situations in which faults are tried.
#pragma once

#include <string>
#include <vector>

#include "oracle.hpp"

namespace apio::test {

// A run, and the directory that it finds. The last two run ids and steps are left for the runs
// that follow it.
struct Scenario {
  Image image;
  History history;
  Run run;
};

std::vector<std::string> scenario_names();
// Uses the disk.
Scenario make_scenario(const std::string& name);

}  // namespace apio::test
