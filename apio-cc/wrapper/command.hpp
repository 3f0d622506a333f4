// The real compiler's command line, taken apart.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace apio::cc {

enum class Role : char {
  input,
  output,
  language,        // -x
  stage,           // Stops before the link.
  dependencies,    // Shapes a depfile.
  listing,         // Changes what the preprocessor prints, or writes files on the side.
  search,          // Adds an include directory.
  forced_include,  // -include and -imacros
  macro,
  dialect,  // Changes the language, and Clang has it too.
  link,
  other
};

// A flag with its value, or an input.
struct Argument {
  Role role = Role::other;
  std::string name;      // As in the table of flags; the whole word if it is not there.
  std::string value;     // An input's path.
  Words words;           // As given.
  std::string language;  // An input's, as -x would name it; empty for objects and unknown files.
};

struct Command {
  // Expands response files.
  explicit Command(const Words& words);

  // Whether one of the space-separated flags is given.
  bool has(std::string_view names) const;
  // The value of the last flag of that name.
  std::optional<std::string> value_of(std::string_view name) const;
  bool links() const;
  // Whether it prints dependencies and nothing else.
  bool lists_dependencies() const { return has("-M -MM"); }
  // The compiler and the flags that bear on preprocessing, but no forced include.
  Words preprocessor() const;

  Words compiler;  // With any launcher, such as ccache, in front.
  std::vector<Argument> arguments;
};

// Whether an input's text can hold a directive; and whether apio-cc can also rewrite it.
bool is_c_family(const Argument& input);
bool is_rewritable(const Argument& input);
bool is_cxx(const Argument& input);

// Splits text into words as a compiler does a response file.
Words split_words(std::string_view text);

}  // namespace apio::cc
