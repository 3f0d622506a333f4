// What only the real compiler knows, such as the flags that a wrapper like mpicc hides.
#pragma once

#include <map>

#include "wrapper/command.hpp"

namespace apio::cc {

struct Toolchain {
  // Asks the compiler, by having it preprocess an empty file in `input`'s language.
  Toolchain(const Command& command, const Argument& input);

  // A macro's value as a number, or 0.
  long number(const std::string& macro) const;

  Words quote_directories;  // Searched first, and only for "name".
  Words directories;
  std::string driver;                         // The GCC that a wrapper runs, if it is one.
  std::map<std::string, std::string> macros;  // The object-like ones, -D included.
};

}  // namespace apio::cc
