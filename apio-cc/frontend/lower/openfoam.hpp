// OpenFOAM, whose code is too large to follow. Each of its calls is unseen, and these are known
// too:
//
// - A field stands for its own array, and a dimensioned number for its value.
// - An assignment writes the field, and so does solving a matrix that was built on it.
// - runTime.write() ends a step.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

inline bool is_foam_class(QualType type, std::string_view names) {
  const clang::RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
  return record != nullptr && is_one_of(name_of(*record), names) &&
         is_in_namespace(*record, "Foam");
}

inline bool is_foam_field(QualType type) {
  return is_foam_class(type, "GeometricField DimensionedField");
}

// What a tmp<> holds; or else the type itself.
inline QualType without_tmp(QualType type) {
  return is_foam_class(type, "tmp") ? first_argument(*type.getNonReferenceType()->getAsRecordDecl())
                                    : type;
}

// The field that a matrix is solved for: the last argument of its first fvm:: term.
inline const Expr* unknown_of(const Expr* matrix) {
  const Expr* found = nullptr;
  std::set<const clang::Decl*> followed;
  for (std::vector<const Expr*> work{matrix}; found == nullptr && !work.empty();) {
    const Expr* next = work.back();
    work.pop_back();
    walk(next, [&](const clang::Stmt& part) {
      if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part)) {
        const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
        if (variable != nullptr && is_foam_class(without_tmp(variable->getType()), "fvMatrix") &&
            followed.insert(variable).second) {
          work.push_back(variable->getInit());
        }
      } else if (const auto* call = dyn_cast<clang::CallExpr>(&part)) {
        const auto* callee = call->getDirectCallee();
        if (callee == nullptr || call->getNumArgs() == 0 ||
            !starts_with(callee->getQualifiedNameAsString(), "Foam::fvm::")) {
          return true;
        }
        const Expr* last = call->getArg(call->getNumArgs() - 1)->IgnoreParenImpCasts();
        if (isa<clang::DeclRefExpr>(last) && is_foam_field(last->getType())) found = last;
      }
      return found == nullptr;
    });
  }
  return found;
}

// In walks over the cells.
inline double openfoam_cost(const clang::FunctionDecl& decl) {
  const std::string name = name_of(decl);
  if (name == "solve") return 20;
  if (name == "correct") return decl.getReturnType()->isVoidType() ? 5 : 0;
  const QualType result = decl.getReturnType();
  if (!is_foam_class(result, "tmp")) return 0;
  return is_foam_class(without_tmp(result), "fvMatrix") ? 2 : 1;
}

// The user's own code in that namespace is followed if it is in the source, or beside a directive.
inline bool Lowering::is_openfoam(const clang::Decl& decl) const {
  if (!is_in_namespace(decl, "Foam")) return false;
  const auto position = view_.locate(sources_, decl.getLocation());
  return !position ||
         (position->file != 0 && unit_.files[position->file].source.directives.empty());
}

// The number of scalars in each of its cells, or 0 if the directive's operand is no such field.
inline std::int64_t Lowering::foam_components(const Expr& array) const {
  const auto* array_of = dyn_cast<clang::CallExpr>(array.IgnoreImpCasts());
  if (array_of == nullptr || array_of->getNumArgs() == 0 ||
      !is_foam_field(array_of->getArg(0)->IgnoreParenImpCasts()->getType())) {
    return 0;
  }
  const QualType cell = array_of->getType()->getPointeeType();
  return std::max<std::int64_t>(
      context_.getTypeSize(cell) / context_.getTypeSize(context_.DoubleTy), 1);
}

inline Id Lowering::openfoam_call(const clang::CallExpr& source, std::vector<Actual> actuals,
                                  Id into) {
  const clang::FunctionDecl& callee = *source.getDirectCallee();
  const std::string name = name_of(callee);
  const auto* member_call = dyn_cast<clang::CXXMemberCallExpr>(&source);
  const Expr* subject = member_call != nullptr     ? member_call->getImplicitObjectArgument()
                        : source.getNumArgs() != 0 ? source.getArg(0)
                                                   : nullptr;
  if (subject == nullptr || actuals.empty()) return invoke(callee, std::move(actuals), into);
  const QualType type = subject->IgnoreParenImpCasts()->getType();
  const Actual self = actuals.front();
  const bool of_field = isa<clang::CXXMethodDecl>(callee) && is_foam_field(type);
  if (of_field && is_one_of(name, "data cdata operator[]")) return self.term;
  if (starts_with(callee.getQualifiedNameAsString(), "Foam::dimensioned<") && name == "value" &&
      source.isLValue()) {
    return self.term;
  }

  const Location location = body_.location;
  if (of_field && self.writable &&
      is_one_of(name, "operator= operator== operator+= operator-= operator*= operator/=")) {
    emit(S::write, self.term);
  } else if (name == "solve" && is_foam_class(without_tmp(type), "fvMatrix")) {
    if (const Expr* unknown = unknown_of(subject)) {
      const Id field = address(unknown);
      body_.location = location;
      emit(S::write, field);
    }
  }
  const Id result = invoke(callee, std::move(actuals), into);
  if (member_call != nullptr && name == "write" && is_foam_class(type, "Time")) {
    for (const char* step : {"apio_end_step", "apio_begin_step"}) {
      Id& id = program_.function_symbols[step];
      if (id == 0) {
        id = program_.functions.add({});
        program_.functions[id].kind = Function::Kind::library;
        program_.functions[id].name = step;
      }
      program_.functions[body_.id].functions.insert(id);
      invoke(term(T::function, 0, 0, id), {{}}, context_.VoidTy, 0);
    }
  }
  return of_field && is_one_of(name, "ref primitiveFieldRef") ? self.term : result;
}

}  // namespace apio::cc
