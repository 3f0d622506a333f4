// The parts are headers because each file that includes Clang's takes long to compile.
#include "frontend/lower.hpp"

#include "frontend/lower/building.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/containers.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/layouts.hpp"
#include "frontend/lower/loops.hpp"
#include "frontend/lower/objects.hpp"
#include "frontend/lower/openfoam.hpp"
#include "frontend/lower/shapes.hpp"
#include "frontend/lower/statements.hpp"

namespace apio::cc {

void lower(clang::ASTContext& context, const ClangView& view, const Unit& unit, Program& program,
           const std::vector<clang::SourceLocation>& errors) {
  Lowering(context, view, unit, program, errors).run();
}

}  // namespace apio::cc
