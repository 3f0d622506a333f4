// A source as Clang has read it: its files, and what became of each directive. The offsets are in
// the user's own text.
#pragma once

#include <deque>
#include <map>

#include "text/source.hpp"

namespace apio::cc {

// An index into Unit::files.
using FileId = std::size_t;

using Edits = std::map<FileId, std::vector<Edit>>;

struct Inclusion {
  std::size_t offset = 0;  // Of the '#'.
  FileId file = 0;
  bool beside = false;   // Found in the includer's directory, not on the search path.
  bool entered = false;  // Not skipped for its include guard or #pragma once.
};

struct File {
  Source source;
  std::string path;    // With links resolved.
  std::string digest;  // Of its bytes.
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
  std::set<std::string> absent;  // Where Clang looked for a file, and found none.
};

// Stands for site `number` in text that only a preprocessor or Clang will read.
inline std::string marker(std::size_t number) {
  return "_Pragma(\"apio site " + std::to_string(number) + "\")";
}

}  // namespace apio::cc
