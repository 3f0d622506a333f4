// Runs Clang on one source.
#pragma once

#include <map>

#include "base/files.hpp"
#include "text/unit.hpp"

namespace apio::cc {

struct Program;

struct ParseRequest {
  std::string name;
  std::string text;
  Words flags;         // For Clang.
  std::string header;  // The path of <apio/directives.h>.
  // The real compiler's predefined macros, from name to replacement.
  std::map<std::string, std::string> macros;
  bool cxx = false;  // Whether operands go through the C++ layer.
  bool preprocess_only = false;
};

// Prints nothing, and leaves in `unit` whatever errors the source has. Unless it only preprocesses,
// it lowers the source into `program`, which must be empty.
void parse(const ParseRequest& request, Unit& unit, Program& program);

}  // namespace apio::cc
