#include "frontend/compile_commands.hpp"

#include <clang/Tooling/JSONCompilationDatabase.h>

namespace apio::cc {

std::vector<CompileCommand> read_compile_commands(const std::string& path) {
  std::string error;
  const auto database = clang::tooling::JSONCompilationDatabase::loadFromFile(
      path, error, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!database) throw Failure("cannot read '" + path + "': " + error);
  std::vector<CompileCommand> commands;
  for (const clang::tooling::CompileCommand& each : database->getAllCompileCommands()) {
    commands.push_back({each.Directory, each.Filename, each.CommandLine});
  }
  return commands;
}

}  // namespace apio::cc
