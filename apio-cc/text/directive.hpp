// The grammar of FU and LU, and the code that they become.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "text/lexer.hpp"

namespace apio::cc {

struct Operand {
  std::size_t offset = 0;
  std::string text;
};

// A directive as it is written. Offsets are in the user's file.
struct Directive {
  enum class Kind : char { fu, lu };
  Kind kind = Kind::fu;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<Operand> operands;
  std::optional<Operand> condition;
  // What is wrong with its spelling, if anything. That is an error only in a live #if arm.
  std::string problem;
  std::size_t problem_offset = 0;
};

// The directive that `line` is, or was meant to be.
std::optional<Directive> parse_directive(const HashLine& line);

// One block, on one line, that calls the runtime for each operand.
std::string lower(const Directive& directive, bool cxx);

}  // namespace apio::cc
