// Calls.
#pragma once

#include <clang/Basic/Builtins.h>
#include <clang/Lex/Lexer.h>

#include "frontend/lower/lowering.hpp"
#include "ir/known_calls.hpp"
#include "ir/lengths.hpp"

namespace apio::cc {

// A predefined datatype is a macro, whose value differs from one MPI to the next.
inline int Lowering::datatype_size_of(const Expr& source) const {
  const auto* named = dyn_cast<clang::TypedefType>(source.getType().getTypePtr());
  const auto* elaborated = dyn_cast<clang::ElaboratedType>(source.getType().getTypePtr());
  if (elaborated != nullptr) named = dyn_cast<clang::TypedefType>(elaborated->getNamedType());
  if (named == nullptr || named->getDecl()->getName() != "MPI_Datatype" ||
      !isa<clang::CastExpr>(source.IgnoreParenImpCasts())) {
    return 0;
  }
  for (auto at = source.IgnoreParenImpCasts()->getBeginLoc(); at.isMacroID();
       at = sources_.getImmediateMacroCallerLoc(at)) {
    const auto macro = clang::Lexer::getImmediateMacroName(at, sources_, context_.getLangOpts());
    if (const int size = datatype_size(macro)) return size;
  }
  return 0;
}

inline Actual Lowering::actual(const Expr* source) {
  const QualType type = source->getType();
  if (source->isGLValue()) return {address(source), !type.isConstQualified()};
  if (is_object(type)) return {materialize(source), false};
  const int datatype = datatype_size_of(*source);
  if (!type->isPointerType()) return {value(source), false, false, true, false, datatype};
  const QualType spelt = source->IgnoreParenCasts()->getType();
  const QualType target = spelt->isPointerType() ? spelt->getPointeeType() : spelt;
  return {value(source),
          !type->getPointeeType().isConstQualified(),
          true,
          target->isVoidType() || holds_pointers(target),
          type->isVoidPointerType(),
          datatype};
}

inline Id Lowering::invoke(Id callee, std::vector<Actual> actuals, QualType result, Id into) {
  const Result kind = result->isReferenceType() ? reference_result
                      : is_pointer(result)      ? pointer_result
                      : is_object(result)       ? object_result
                                                : no_result;
  if (kind != no_result && (into == 0 || kind != object_result)) into = temporary();
  program_.statements[emit(S::call, callee, kind == no_result ? 0 : into, kind)].arguments =
      std::move(actuals);
  if (kind == object_result) emit(S::write, into);
  return kind == no_result ? 0 : kind == object_result ? into : load(into);
}

// The result of such a function is followed, so that `&cells[index(0, 0)]` is the array's start.
inline bool Lowering::gives_index(const clang::FunctionDecl& callee) const {
  const QualType type = callee.getReturnType();
  const auto* body = dyn_cast_or_null<clang::CompoundStmt>(callee.getBody());
  constexpr unsigned most_statements = 6;  // Room for some assertions.
  return type->isIntegerType() && !type->isBooleanType() && callee.getNumParams() > 0 &&
         body != nullptr && body->size() <= most_statements && !is_system(callee) &&
         llvm::isa_and_nonnull<clang::ReturnStmt>(body->body_back()) &&
         walk(body, [&](const clang::Stmt& part) {
           return !isa<clang::ReturnStmt>(part) || &part == body->body_back();
         });
}

inline Id Lowering::invoke(const clang::FunctionDecl& callee, std::vector<Actual> actuals,
                           Id into) {
  const std::string name = name_of(callee);
  if (callee.isNoReturn() && kind_of(callee) != Function::Kind::seen &&
      !starts_with(name, "_Unwind") && name.find("longjmp") == std::string::npos &&
      is_system(callee)) {
    // A run that ends well has results, which exit handlers and destructors may still use.
    if (ends_with(name, "exit") && !actuals.empty()) {
      const Term status = program_.terms[actuals.front().term];
      if (status.kind != T::number || status.value == 0) keep_order(with_everything);
    }
    emit(starts_with(name, "__throw_") ? S::raise : S::stop);
    return 0;
  }
  const bool is_lu = name == "apio_iwrite" || (name == "iwrite" && is_in_namespace(callee, "apio"));
  if (is_lu && !program_.functions[body_.id].system)
    program_.functions[body_.id].has_directive = true;
  if (name.find("setjmp") != std::string::npos || name.find("longjmp") != std::string::npos) {
    havoc("setjmp and longjmp are not followed");
  }
  if (gives_index(callee)) {
    const Id slot = temporary();
    store(slot, 0);
    const Id target = term(T::function, 0, 0, function(callee));
    program_.statements[emit(S::call, target, slot, pointer_result)].arguments = std::move(actuals);
    return load(slot);
  }
  const Id result = invoke(term(T::function, 0, 0, function(callee)), std::move(actuals),
                           callee.getReturnType(), into);
  if (name == "MPI_Abort" || (callee.isNoReturn() && !program_.units[unit_id_].cxx)) emit(S::stop);
  return result;
}

// A library that is given an object with operator() may call that.
inline void Lowering::add_callbacks(const clang::FunctionDecl& callee, Arguments arguments,
                                    std::vector<Actual>& actuals) {
  if (kind_of(callee) != Function::Kind::library) return;
  for (const Expr* argument : arguments) {
    const auto* record = argument->getType()->getAsCXXRecordDecl();
    if (record == nullptr || !record->hasDefinition() || is_system(*record)) continue;
    for (const clang::FunctionDecl* method : call_operators(*record)) {
      actuals.push_back({address_of(*method)});
    }
  }
}

// A container or a string only copies the numbers that it is given, whatever their type says.
inline void Lowering::protect_numbers(const clang::FunctionDecl& callee, Arguments arguments,
                                      std::vector<Actual>& actuals) const {
  const std::string name = name_of(callee);
  const bool takes = isa<clang::CXXConstructorDecl>(callee) ||
                     name.find("emplace") != std::string::npos ||
                     is_one_of(name, "insert insert_or_assign assign append");
  if (!takes || kind_of(callee) != Function::Kind::standard) return;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const QualType type = arguments[i]->getType();
    const clang::Type* given = type->getPointeeOrArrayElementType();
    if (given->isArithmeticType()) actuals[actuals.size() - arguments.size() + i].writable = false;
  }
}

// Whether, given numbers, it uses no state but errno and the floating-point environment.
inline bool Lowering::is_arithmetic(const clang::FunctionDecl& callee,
                                    llvm::StringRef header) const {
  const auto& builtins = context_.BuiltinInfo;
  const unsigned builtin = callee.getBuiltinID();
  if (builtin != 0 &&
      (builtins.isConst(builtin) || builtins.isConstWithoutErrnoAndExceptions(builtin) ||
       builtins.isConstWithoutExceptions(builtin))) {
    return true;
  }
  const bool of_math =
      header.starts_with("mathcalls") || is_one_of(header, "math.h cmath tgmath.h cmathcalls.h");
  const std::string name = plain_name(name_of(callee));
  const bool sets_signgam = starts_with(name, "lgamma") || starts_with(name, "gamma");
  return is_system(callee) && !sets_signgam && (of_math || callee.hasAttr<clang::ConstAttr>());
}

// It loads or stores a whole vector at each pointer; or, with indices, anything near it.
inline void Lowering::vector_intrinsic(const clang::FunctionDecl& callee, Arguments arguments) {
  const std::string name = name_of(callee);
  const bool indexed =
      name.find("gather") != std::string::npos || name.find("scatter") != std::string::npos;
  std::int64_t width = size_of(callee.getReturnType());
  for (const Expr* argument : arguments) {
    if (argument->getType()->isVectorType()) width = std::max(width, size_of(argument->getType()));
  }
  for (const Expr* argument : arguments) {
    const Actual given = actual(argument);
    if (!given.by_value) continue;
    emit(given.writable ? S::write : S::read,
         indexed ? any_of(given.term) : term(T::cast, given.term, 0, width));
  }
}

// Casts that are spelt as calls, and arithmetic.
inline std::optional<Id> Lowering::plain_builtin(const clang::FunctionDecl& callee,
                                                 Arguments arguments) {
  const std::string name = name_of(callee);
  const bool library = is_std(callee) || starts_with(name, "__builtin_");
  if (library && arguments.size() == 1 &&
      is_one_of(name,
                "move forward addressof __addressof as_const move_if_noexcept launder "
                "__builtin_addressof")) {
    return either(arguments[0]);
  }
  if (is_one_of(name, "_mm_setcsr _mm_getcsr")) return std::nullopt;
  if (name == "__builtin_expect") return value(arguments[0]);
  if (is_one_of(name,
                "__builtin_is_constant_evaluated __is_constant_evaluated is_constant_evaluated"))
    return number(0);
  if (is_one_of(name, "__builtin_constant_p __builtin_object_size __builtin_dynamic_object_size"))
    return 0;
  if (name == "__builtin_operator_new" ||
      (callee.isReplaceableGlobalAllocationFunction() && callee.getReturnType()->isPointerType())) {
    const Id slot = temporary();
    emit(S::allocate, slot);
    return load(slot);
  }
  if (name == "__builtin_operator_delete" || callee.isReplaceableGlobalAllocationFunction()) {
    emit(S::release, value(arguments[0]));
    return 0;
  }
  if (callee.getReturnType()->isPointerType()) return std::nullopt;
  const std::string header = base_name(
      sources_.getFilename(sources_.getExpansionLoc(callee.getFirstDecl()->getLocation())).str());
  if (is_system(callee) && ends_with(header, "intrin.h") && starts_with(name, "_mm")) {
    vector_intrinsic(callee, arguments);
    return 0;
  }
  const auto numeric = [](const Expr* argument) {
    return argument->isPRValue() && !holds_pointers(argument->getType());
  };
  if (!is_arithmetic(callee, header) || holds_pointers(callee.getReturnType()) ||
      !llvm::all_of(arguments, numeric)) {
    return std::nullopt;
  }
  for (const Expr* argument : arguments) discard(argument);
  if (callee.getBuiltinID() == 0 || !context_.BuiltinInfo.isConst(callee.getBuiltinID())) {
    keep_order(with_errno);
  }
  return 0;
}

// apio::Stream::add_field keeps the field's address in a list. This skips the list.
inline bool Lowering::add_field(const clang::FunctionDecl& callee, Id self, Arguments arguments) {
  if (name_of(callee) != "add_field" || !is_in_namespace(callee, "apio") || arguments.size() != 4)
    return false;
  const auto find = [](const clang::FunctionDecl* in, const char* name) {
    const clang::FunctionDecl* found = nullptr;
    walk(in != nullptr ? in->getBody() : nullptr, [&](const clang::Stmt& part) {
      const auto* named = dyn_cast<clang::DeclRefExpr>(&part);
      if (named != nullptr && name_of(*named->getDecl()) == name)
        found = named->getDecl()->getAsFunction();
      return found == nullptr;
    });
    return found;
  };
  const clang::FunctionDecl* array_of = find(find(&callee, "locate"), "array_of");
  const clang::FunctionDecl* add = find(&callee, "apio_add_moving_field");
  if (array_of == nullptr || add == nullptr) return false;
  const Location location = body_.location;
  const auto& stream = **llvm::cast<clang::CXXMethodDecl>(callee).getParent()->field_begin();
  const std::int64_t bytes =
      context_.getTypeSizeInChars(array_of->getReturnType()->getPointeeType()).getQuantity() *
      constant(arguments[3]).value_or(1);
  constexpr int byte_type = 5;
  // A locator is given the field's address, but array_of takes a pointer by value.
  const bool is_pointer = arguments[1]->getType()->isPointerType() &&
                          !array_of->getParamDecl(0)->getType()->isReferenceType();
  std::vector<Actual> actuals{{load(member(self, stream))},
                              actual(arguments[0]),
                              {is_pointer ? number(0) : address_of(*array_of)},
                              actual(arguments[1]),
                              {number(byte_type)},
                              {number(bytes)},
                              actual(arguments[2])};
  body_.location = location;
  invoke(*add, std::move(actuals));
  return true;
}

// An object that it returns is made in `into`.
inline Id Lowering::call(const clang::CallExpr& source, Id into) {
  const Location location = location_of(source.getExprLoc());
  const clang::FunctionDecl* callee = source.getDirectCallee();
  const Expr* named = source.getCallee()->IgnoreParens();
  Arguments arguments(source.getArgs(), source.getNumArgs());
  if (const auto* trivial = dyn_cast<clang::CXXPseudoDestructorExpr>(named))
    return discard(trivial->getBase()), 0;
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  if (callee != nullptr && method == nullptr) {
    body_.location = location;
    if (const auto plain = plain_builtin(*callee, arguments)) return *plain;
  }

  std::vector<Actual> actuals;
  Id target = 0;
  bool dispatches = method != nullptr && method->isVirtual() && !is_system(*method);
  const auto* access = dyn_cast<clang::MemberExpr>(named);
  const auto* selection = dyn_cast<clang::BinaryOperator>(named);
  if (selection != nullptr && selection->isPtrMemOp() && isa<clang::CXXMemberCallExpr>(source)) {
    actuals.push_back(actual(selection->getLHS()));
    target = value(selection->getRHS());
  } else if (method != nullptr && access != nullptr) {
    actuals.push_back(actual(access->getBase()));
    dispatches = dispatches && !access->hasQualifier();
  } else if (method != nullptr && isa<clang::CXXOperatorCallExpr>(source)) {
    actuals.push_back(actual(arguments[0]));
    arguments = arguments.drop_front();
  } else if (callee == nullptr) {
    target = either(source.getCallee());
  }
  if (method != nullptr && !method->isInstance()) actuals.clear();
  body_.location = location;
  if (method != nullptr && !actuals.empty()) {
    const Id self = actuals[0].term;
    const QualType type = context_.getRecordType(method->getParent());
    actuals[0] = {self, !method->isConst()};
    if (isa<clang::CXXDestructorDecl>(method) && !dispatches) return destroy(self, type), 0;
    if (has_buffer(model_of(type))) return container_call(*method, self, arguments, into);
    if (add_field(*method, self, arguments)) return 0;
    if (method->isTrivial() && arguments.size() == 1) {
      const Id original = address(arguments[0]);
      body_.location = location;
      emit(S::read, original);
      emit(S::write, self);
      copy(self, original, type);
      return self;
    }
    if (dispatches) target = load(virtual_slots(self, *method).front());
  }
  if (callee != nullptr && is_std(*callee) && name_of(*callee) == "make_shared" && into != 0) {
    emit(S::allocate, buffer_slot(into));
    emplace(*callee, load(buffer_slot(into)), first_argument(*source.getType()->getAsRecordDecl()),
            arguments);
    return into;
  }
  for (const Expr* argument : arguments) actuals.push_back(actual(argument));
  body_.location = location;
  if (callee == nullptr || target != 0) {
    return invoke(target, std::move(actuals), source.getCallReturnType(context_), into);
  }
  protect_numbers(*callee, arguments, actuals);
  add_callbacks(*callee, arguments, actuals);
  if (is_openfoam(*callee)) return openfoam_call(source, std::move(actuals), into);
  return invoke(*callee, std::move(actuals), into);
}

}  // namespace apio::cc
