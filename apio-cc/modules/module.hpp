// A module is one source, lowered and stored. Its Program is stored beside what is declared here,
// and is loaded only to be linked.
#pragma once

#include "learn/run.hpp"
#include "learn/sites.hpp"
#include "modules/stamps.hpp"
#include "text/unit.hpp"
#include "wrapper/command.hpp"

namespace apio::cc {

// How one source is compiled, with nothing that does not bear on its meaning.
struct SourceCommand {
  SourceCommand() = default;
  // `input` is one of the command's arguments.
  SourceCommand(std::string in_directory, const Command& command, const Argument& input);

  // Equal for two commands only if they read the source alike.
  std::string key() const;

  std::string directory;
  Words words;                      // The source comes last.
  std::string path;                 // Of the source, with links resolved.
  std::optional<std::string> text;  // For a source that is no file.
};

// A function or a global that a module uses, and does not define.
struct Wanted {
  std::string word;   // As a source that defines it must spell it.
  std::string owner;  // A method's class.
  bool is_function = false;
};

struct Module {
  Stamps stamps;
  Unit unit;           // As it is loaded, its files have names but no text.
  bool cxx = false;    // It is C++11 or later.
  bool clang = false;  // The real compiler is Clang.
  bool has_main = false;
  bool has_steps = false;
  bool has_directive = false;
  std::set<std::string> defines;  // These two are by symbol.
  std::map<std::string, Wanted> wants;
  std::vector<ProbeSite> sites;

  // Not stored.
  SourceCommand source;
  std::string stored_at;
};

// The source and what it includes, but for system headers.
std::set<FileId> users_files(const Unit& unit);

// Reads the files that an edit may need a copy of. Throws Failure if one has changed.
void read_texts(Module& module);

// What a measured build tells the run about the module, and the check that it still holds.
std::string description_of(const Module& module);
void require_unchanged(const Module& module, const LearnedRun& run);

}  // namespace apio::cc
