// The step from Clang's AST to a Program.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <vector>

#include "ir/program.hpp"

namespace clang {
class ASTContext;
}

namespace apio::cc {

class ClangView;
struct Unit;

// Adds the unit's functions and globals, and what they use of its headers, to `program`, which
// then refers to the unit's files. `errors` are the places where Clang found one.
void lower(clang::ASTContext& context, const ClangView& view, const Unit& unit, Program& program,
           const std::vector<clang::SourceLocation>& errors);

}  // namespace apio::cc
