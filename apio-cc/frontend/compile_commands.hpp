// Reads a compile_commands.json with Clang's own reader.
#pragma once

#include "base/files.hpp"

namespace apio::cc {

struct CompileCommand {
  std::string directory;
  std::string file;  // It may be relative to the directory.
  Words words;
};

// Throws Failure if the file is missing or malformed.
std::vector<CompileCommand> read_compile_commands(const std::string& path);

}  // namespace apio::cc
