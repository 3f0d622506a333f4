// OpenFOAM's code is too large to follow, so each call into it is unseen code. This much is known:
//
// - A field stands for its own array, and a dimensioned number for its value.
// - An assignment writes the field, and so does solving a matrix that was built on it.
// - runTime.write() ends a step.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

// The field that a matrix is solved for, which is the last argument of an fvm:: term; or null.
static const Expr* unknown_of(const Expr* matrix) {
  std::set<const Decl*> followed;
  for (std::vector<const Expr*> work{matrix}; !work.empty();) {
    const std::vector<const Expr*> parts = nodes_in<Expr>(work.back());
    work.pop_back();
    for (const Expr* part : parts) {
      const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_in(part) : nullptr;
      if (variable != nullptr && is_foam_class(without_tmp(variable->getType()), "fvMatrix") &&
          followed.insert(variable).second) {
        work.push_back(variable->getInit());
      }
      const auto* call = dyn_cast<CallExpr>(part);
      const auto* callee =
          call != nullptr && call->getNumArgs() > 0 ? call->getDirectCallee() : nullptr;
      if (callee == nullptr || !starts_with(callee->getQualifiedNameAsString(), "Foam::fvm::"))
        continue;
      const Expr* last = call->getArg(call->getNumArgs() - 1)->IgnoreParenImpCasts();
      if (isa<DeclRefExpr>(last) && is_foam_field(last->getType())) return last;
    }
  }
  return nullptr;
}

std::int64_t foam_components(Body& f, const Expr& array) {
  const auto* array_of = dyn_cast<CallExpr>(array.IgnoreImpCasts());
  if (array_of == nullptr || array_of->getNumArgs() == 0 ||
      !is_foam_field(array_of->getArg(0)->IgnoreParenImpCasts()->getType())) {
    return 0;
  }
  const QualType cell = array_of->getType()->getPointeeType();
  return std::max<std::int64_t>(f.ast.getTypeSize(cell) / f.ast.getTypeSize(f.ast.DoubleTy), 1);
}

Id openfoam_call(Body& f, const CallExpr& source, std::vector<Actual> actuals, Id into) {
  const FunctionDecl& callee = *source.getDirectCallee();
  const std::string name = name_of(callee);
  const auto* member_call = dyn_cast<CXXMemberCallExpr>(&source);
  const Expr* subject = member_call != nullptr     ? member_call->getImplicitObjectArgument()
                        : source.getNumArgs() != 0 ? source.getArg(0)
                                                   : nullptr;
  if (subject == nullptr || actuals.empty()) return invoke(f, callee, std::move(actuals), into);
  const QualType type = subject->IgnoreParenImpCasts()->getType();
  const Actual self = actuals.front();
  const bool of_field = isa<CXXMethodDecl>(callee) && is_foam_field(type);
  if (of_field && is_one_of(name, "data cdata operator[]")) return self.term;
  if (starts_with(callee.getQualifiedNameAsString(), "Foam::dimensioned<") && name == "value" &&
      source.isLValue()) {
    return self.term;
  }

  const Location location = f.location;
  if (of_field && self.writable &&
      is_one_of(name, "operator= operator== operator+= operator-= operator*= operator/=")) {
    f.emit(op::Write{self.term});
  } else if (name == "solve" && is_foam_class(without_tmp(type), "fvMatrix")) {
    if (const Expr* unknown = unknown_of(subject)) {
      const Id field = lvalue(f, unknown);
      f.location = location;
      f.emit(op::Write{field});
    }
  }
  const Id result = invoke(f, callee, std::move(actuals), into);
  if (member_call != nullptr && name == "write" && is_foam_class(type, "Time")) {
    for (const char* step : {"apio_end_step", "apio_begin_step"}) {
      Id& id = f.program.function_symbols[step];
      if (id == 0) {
        id = f.program.functions.add({});
        f.program.functions[id].kind = Function::Kind::library;
        f.program.functions[id].name = step;
      }
      f.function.functions.insert(id);
      f.emit(op::Call{f.term(Term::function, 0, 0, id), {Actual{}}});
    }
  }
  return of_field && is_one_of(name, "ref primitiveFieldRef") ? self.term : result;
}

}  // namespace apio::cc::lowering
