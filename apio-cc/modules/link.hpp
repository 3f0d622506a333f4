// Links modules into one Program, by their symbols.
#pragma once

#include "ir/program.hpp"
#include "modules/module.hpp"

namespace apio::cc {

// Module i becomes unit i + 1. The program uses the texts that the modules have read.
Program link(const std::vector<Module*>& modules);

}  // namespace apio::cc
