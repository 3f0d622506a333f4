// Has Clang read a source as the command would compile it.
#pragma once

#include "frontend/parse.hpp"
#include "ir/program.hpp"
#include "wrapper/command.hpp"

namespace apio::cc {

struct ParsedSource {
  std::unique_ptr<Unit> unit;
  bool cxx = false;    // It is C++11 or later.
  bool clang = false;  // The real compiler is Clang.
};

// Adds the source to `program`, unless the command only lists dependencies.
ParsedSource read_source(const Command& command, const Argument& input,
                         const std::string& include_directory, Program& program);

// The paths of the source and of what it includes, but for system headers.
std::set<std::string> users_files(const Unit& unit);

}  // namespace apio::cc
