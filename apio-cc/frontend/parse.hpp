// How a directive gets from the user's file to the real compiler:
//
//   driver/scan       decides, without Clang, whether a source may hold a directive at all
//   text/             finds every directive in a file's text, live or dead
//   frontend/parse    has Clang read the source with a block in each directive's place, and checks
//                     each block's place and operands in the AST; the result is a Unit
//   driver/liveness   asks the real preprocessor which directives it meets; each must be checked
//   frontend/lower    adds the source to a Program, for the stages in analysis/program.hpp
//   driver/copies     turns edits to any of the user's files into private copies to compile
//   driver/outputs    puts the user's file names back into depfiles and preprocessed text
//
// Nothing in a Unit depends on Clang, and its offsets are in the user's own text.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "text/source.hpp"

namespace apio::cc {

struct Program;

// An index into Unit::files.
using FileId = std::size_t;

struct Inclusion {
  FileId file = 0;
  bool beside = false;   // Found in the includer's directory, not on the search path.
  bool entered = false;  // Not skipped for its include guard or #pragma once.
};

struct File {
  Source source;
  std::string path;  // With links resolved.
  bool system = false;
  // What each #include that Clang obeyed led to, by the offset of its '#'.
  std::map<std::size_t, std::vector<Inclusion>> inclusions;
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

}  // namespace apio::cc
