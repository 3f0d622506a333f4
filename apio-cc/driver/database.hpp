// A compilation database, and the programs that its sources make up. Only the sources that a
// program may need are lowered.
#pragma once

#include "learn/run.hpp"
#include "modules/store.hpp"

namespace apio::cc {

// Changes a measured build's commands to those that this build is likely to have: with the macros
// that one `real` command has gained and lost, and in its directory if theirs is gone.
void follow_build(std::vector<CompileCommand>& sources, const SourceCommand& real);

// In the order of their paths.
using Modules = std::vector<Module*>;

// Throws Failure if the compile_commands.json cannot be read.
std::vector<CompileCommand> read_compile_commands(const std::string& path, Stamps& stamps);

// The CMake target of a command that runs in `directory`, or nothing.
std::string target_of(const Command& command, const std::string& directory);

class Database {
 public:
  // With `one_program`, the sources are known to be linked together. All that is read goes into
  // `stamps`.
  Database(const std::vector<CompileCommand>& commands, bool one_program,
           const std::string& include_directory, ModuleStore& store, Stamps& stamps);

  bool has_main_in(const std::string& target);
  // A program for each main: those of `target`, if it has any. The `own` modules replace the
  // entries of their sources. With any of them, only the programs that link them are given, or else
  // they and what they call.
  std::vector<Modules> programs(const std::string& target, const Modules& own);

 private:
  struct Entry {
    SourceCommand source;
    std::string target;
    std::optional<std::set<std::string>> defined{};  // These two are guesses, from its text.
    std::set<std::string> mentioned{};
  };
  using Entries = std::vector<Entry*>;

  void read_words(Entry& entry);
  Modules modules_of(const Entries& entries, const Modules& own);
  std::vector<std::pair<Module*, std::string>> mains(const std::string& target, const Modules& own);
  Entries candidates_for(const Wanted& wanted, const std::string& target,
                         const std::map<std::string, Module*>& linked);
  Modules complete(const Modules& start, const std::string& target, const Modules& own);

  bool one_program_;
  ModuleStore& store_;
  Stamps& stamps_;
  std::vector<Entry> entries_;
};

}  // namespace apio::cc
