// The grammar of the directives, and the code that they become.
#pragma once

#include "text/lexer.hpp"

namespace apio::cc {

struct Operand {
  std::size_t offset = 0;
  std::string text;
};

// A directive as it is written. Offsets are in the user's file.
struct Directive {
  enum class Kind : char { fu, lu, ghosts, segment };
  // FU and LU become calls. The other kinds are promises about the code that follows them.
  bool calls_runtime() const { return kind == Kind::fu || kind == Kind::lu; }

  Kind kind = Kind::fu;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<Operand> operands;
  std::size_t reads = 0;  // A segment reads its first `reads` operands, and writes the rest.
  std::optional<Operand> condition;
  std::optional<std::size_t> body;  // Just after the '{', if a promise is about a function.
  // What is wrong with its spelling, if anything. That is an error only in a live #if arm.
  std::string problem;
  std::size_t problem_offset = 0;
};

// The directive that `line` is, or was meant to be.
std::optional<Directive> parse_directive(const HashLine& line);

// The code for the directive: a one-line block with a call for each operand. Empty for a promise.
std::string lower(const Directive& directive, bool cxx);

}  // namespace apio::cc
