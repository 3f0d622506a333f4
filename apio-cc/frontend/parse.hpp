// The entry to this folder, which is the only one that uses Clang. Parsing a source gives a Unit,
// which lists its files and what became of each directive. Its offsets are in the user's own text.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "base/files.hpp"
#include "text/source.hpp"

namespace apio::cc {

struct Program;

// An index into Unit::files.
using FileId = std::size_t;

struct Inclusion {
  std::size_t offset = 0;  // Of the '#'.
  FileId file = 0;
  bool beside = false;   // Found in the includer's directory, not on the search path.
  bool entered = false;  // Not skipped for its include guard or #pragma once.
};

struct File {
  Source source;
  std::string path;  // With links resolved.
  bool system = false;
  std::vector<Inclusion> inclusions;  // One for each time that Clang obeyed an #include in it.
};

// A directive, and what Clang made of it.
struct Site {
  FileId file = 0;
  std::size_t index = 0;  // In the file's directives.
  int met = 0;            // How often Clang's preprocessor met it.
  int checked = 0;        // How many of those were found in the AST as a statement.
  bool follows_openmp_pragma = false;
  std::set<std::string> errors;
};

struct Unit {
  const Directive& directive(const Site& site) const {
    return files[site.file].source.directives[site.index];
  }

  std::deque<File> files;                // The source comes first.
  std::vector<Site> sites;               // A site's index is its number in markers.
  std::map<std::string, FileId> forced;  // By the argument of -include.
  std::string first_clang_error;         // Outside the directives, with its place.
  bool lacks_header = false;
};

// Stands for site `number` in text that only a preprocessor or Clang will read.
inline std::string marker(std::size_t number) {
  return "_Pragma(\"apio site " + std::to_string(number) + "\")";
}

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

// Prints nothing, and returns whatever errors the source has. Unless it only preprocesses, it adds
// the source to `program`, which then refers to the unit's files.
std::unique_ptr<Unit> parse(const ParseRequest& request, Program& program);

struct CompileCommand {
  std::string directory;
  std::string file;  // It may be relative to the directory.
  Words words;
};

// Reads a compile_commands.json with Clang's own reader. Throws Failure if that fails.
std::vector<CompileCommand> read_compile_commands(const std::string& path);

}  // namespace apio::cc
