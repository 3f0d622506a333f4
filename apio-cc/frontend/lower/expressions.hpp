// Expressions that give an address, a pointer or a number. Each function emits the expression's
// effects, and returns a term for its result: 0 for a number that is not known.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

// Without the wrappers that change nothing.
inline const Expr* Lowering::bare(const Expr* source) {
  for (const Expr* inner = source; inner != nullptr;) {
    source = inner->IgnoreParens();
    inner = nullptr;
    if (const auto* full = dyn_cast<clang::FullExpr>(source)) inner = full->getSubExpr();
    if (const auto* bound = dyn_cast<clang::CXXBindTemporaryExpr>(source))
      inner = bound->getSubExpr();
    if (const auto* given = dyn_cast<clang::CXXDefaultArgExpr>(source)) inner = given->getExpr();
    if (const auto* given = dyn_cast<clang::CXXDefaultInitExpr>(source)) inner = given->getExpr();
    if (const auto* given = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(source))
      inner = given->getReplacement();
    if (const auto* given = dyn_cast<clang::CXXRewrittenBinaryOperator>(source))
      inner = given->getSemanticForm();
    if (const auto* list = dyn_cast<clang::InitListExpr>(source)) {
      if (list->getNumInits() == 1 && list->isSemanticForm() &&
          (list->isTransparent() || !is_object(list->getType()))) {
        inner = list->getInit(0);
      }
    }
  }
  return source;
}

inline void Lowering::discard(const Expr* source) {
  if (source == nullptr) return;
  if (source->isPRValue() && is_object(source->getType())) {
    materialize(source);
  } else {
    either(source);
  }
}

inline Id Lowering::unfamiliar(const Expr& source) {
  if (source.containsErrors() || isa<clang::CoroutineSuspendExpr, clang::BlockExpr>(source)) {
    havoc("Clang's reading of this expression is not followed");
    return term(T::anywhere);
  }
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&source)) {
    if (size->isArgumentType()) array_lengths(size->getArgumentType());
    return 0;
  }
  if (isa<clang::CXXNoexceptExpr>(source)) return 0;
  const bool gives_pointer = source.isGLValue() || holds_pointers(source.getType());
  if (const auto* atomic = dyn_cast<clang::AtomicExpr>(&source)) {
    keep_order(with_output);
    if (holds_pointers(atomic->getValueType())) {
      std::vector<Actual> operands;
      for (const clang::Stmt* child : source.children()) {
        operands.push_back(actual(llvm::cast<Expr>(child)));
      }
      invoke(0, operands, context_.VoidTy, 0);
      return gives_pointer ? term(T::anywhere) : 0;
    }
  }
  for (const clang::Stmt* child : source.children()) {
    const auto* part = dyn_cast_or_null<Expr>(child);
    if (part == nullptr) continue;
    const Id result = actual(part).term;
    if (isa<clang::AtomicExpr>(source) && result != 0) emit(S::write, result);
    if (gives_pointer && result != 0 && !isa<clang::VAArgExpr>(source)) emit(S::escape, result);
  }
  return gives_pointer ? term(T::anywhere) : 0;
}

inline Id Lowering::address_of(const clang::ValueDecl& decl) {
  if (const auto local = body_.locals.find(&decl); local != body_.locals.end())
    return local->second;
  if (const auto* binding = dyn_cast<clang::BindingDecl>(&decl))
    return address(binding->getBinding());
  if (const auto* callee = dyn_cast<clang::FunctionDecl>(&decl))
    return term(T::function, 0, 0, function(*callee));
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  // A constant that a lambda uses without capturing it.
  if (variable == nullptr || variable->hasLocalStorage()) return body_.locals[&decl] = temporary();
  // A thread runs the initializer when it first uses the variable.
  if (variable->getTLSKind() == clang::VarDecl::TLS_Dynamic && !variable->isStaticLocal() &&
      !variable->hasConstantInitialization()) {
    keep_order(with_everything);
  }
  return variable->getType()->isReferenceType() ? load(global(*variable)) : global(*variable);
}

inline Id Lowering::address(const Expr* given) {
  const Expr* source = bare(given);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(source)) return address_of(*name->getDecl());
  if (const auto* access = dyn_cast<clang::MemberExpr>(source)) {
    const Expr* base = access->getBase();
    const Id object = access->isArrow() ? value(base) : actual(base).term;
    const auto* field = dyn_cast<clang::FieldDecl>(access->getMemberDecl());
    if (field == nullptr) return address_of(*access->getMemberDecl());
    return field->getType()->isReferenceType() ? load(member(object, *field))
                                               : member(object, *field);
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(source)) {
    const Id base = either(element->getBase());
    const Id index = value(element->getIdx());
    // The lanes of a SIMD vector are one object.
    return element->getBase()->getType()->isPointerType() ? offset(base, index, element->getType())
                                                          : base;
  }
  if (const auto* literal = dyn_cast<clang::StringLiteral>(source)) {
    return term(T::text, 0, 0, program_.name(literal->getBytes().str()));
  }
  if (const auto* query = dyn_cast<clang::CXXTypeidExpr>(source)) {
    if (query->isPotentiallyEvaluated()) emit(S::read, address(query->getExprOperand()));
  }
  if (isa<clang::PredefinedExpr, clang::CXXTypeidExpr>(source)) return term(T::text);
  if (const auto* made = dyn_cast<clang::MaterializeTemporaryExpr>(source)) {
    return materialize(made->getSubExpr(), made->getExtendingDecl() != nullptr);
  }
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(source)) {
    return materialize(literal->getInitializer(), true);
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(source)) return cast_value(*cast);
  if (const auto* part = dyn_cast<clang::ExtVectorElementExpr>(source))
    return either(part->getBase());
  if (source->isPRValue() && is_object(source->getType())) return materialize(source);
  return value(source);
}

inline Id Lowering::read(Id slot, QualType type) {
  emit(S::read, slot, 0, body_.tests_bits ? 1 : 0);
  if (type.isVolatileQualified()) emit(S::write, slot);
  if (is_observable(type)) keep_order(with_output);
  if (!is_pointer(type)) return 0;
  return term(points_to_numbers(type) ? T::load_array : T::load, slot);
}

// A pointer can be copied by its bytes, or as an integer that shares its memory.
inline void Lowering::type_pun(const Expr& object, Id slot, bool writes) {
  const QualType type = object.getType();
  const bool fits = type->isCharType() || type->isStdByteType() ||
                    (type->isIntegerType() && size_of(type) == size_of(context_.VoidPtrTy));
  const auto* access = dyn_cast<clang::MemberExpr>(object.IgnoreParens());
  const auto* field =
      access != nullptr ? dyn_cast<clang::FieldDecl>(access->getMemberDecl()) : nullptr;
  const bool indirect =
      isa<clang::ArraySubscriptExpr, clang::UnaryOperator>(object.IgnoreParens()) ||
      (field != nullptr && field->getParent()->isUnion());
  if (fits && indirect && !program_.functions[body_.id].system) {
    emit(S::type_pun, slot, 0, writes ? 1 : 0);
  }
}

// A variable-length array's type holds expressions.
inline void Lowering::array_lengths(QualType type) {
  while (!type.isNull() && type->isVariablyModifiedType()) {
    const clang::ArrayType* array = context_.getAsArrayType(type);
    if (const auto* sized = dyn_cast_or_null<clang::VariableArrayType>(array)) {
      discard(sized->getSizeExpr());
    }
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
  }
}

// The `p` in a sum such as `((uintptr_t)p + 63) & ~63`, which stays within p's allocation.
inline const Expr* Lowering::rounded_pointer(const Expr* source) const {
  source = source->IgnoreParens();
  if (const auto* cast = dyn_cast<clang::CastExpr>(source)) {
    if (cast->getCastKind() == clang::CK_PointerToIntegral) return cast->getSubExpr();
    return cast->getType()->isIntegerType() ? rounded_pointer(cast->getSubExpr()) : nullptr;
  }
  const auto* operation = dyn_cast<clang::BinaryOperator>(source);
  const bool rounds = operation != nullptr && !operation->containsErrors() &&
                      !operation->isValueDependent() &&
                      operation->getRHS()->isEvaluatable(context_) &&
                      (operation->isAdditiveOp() || operation->getOpcode() == clang::BO_And);
  return rounds ? rounded_pointer(operation->getLHS()) : nullptr;
}

inline Id Lowering::cast_value(const clang::CastExpr& source) {
  const Expr* inner = source.getSubExpr();
  if (isa<clang::ExplicitCastExpr>(source)) array_lengths(source.getType());
  switch (source.getCastKind()) {
    case clang::CK_LValueToRValue: {
      const auto known = body_.numbers.find(variable_in(inner));
      const Id slot = address(inner);
      const Id result = read(slot, inner->getType());
      if (!body_.tests_bits) type_pun(*inner, slot, false);
      return known != body_.numbers.end() ? known->second : result;
    }
    case clang::CK_ArrayToPointerDecay:
      return term(T::first, pointer_to(address(inner)));
    case clang::CK_NullToPointer:
    case clang::CK_NullToMemberPointer:
      discard(inner);
      return number(0);
    case clang::CK_PointerToIntegral:
    case clang::CK_LValueToRValueBitCast:
      // The number may be made a pointer again. The test of its alignment is the exception.
      if (const Id pointer = either(inner); !body_.tests_bits) emit(S::escape, pointer);
      return is_pointer(source.getType()) ? term(T::anywhere) : 0;
    case clang::CK_IntegralToPointer:
      if (constant(inner)) return number(*constant(inner));
      if (const Expr* original = rounded_pointer(inner)) return any_of(value(original));
      discard(inner);
      return term(T::anywhere);
    case clang::CK_ToVoid:
      discard(inner);
      return 0;
    case clang::CK_IntegralToBoolean:
    case clang::CK_PointerToBoolean:
    case clang::CK_MemberPointerToBoolean: {
      const Id tested = value(inner);
      return tested == 0 ? 0 : term(T::negation, term(T::negation, tested));
    }
    case clang::CK_BitCast:
    case clang::CK_LValueBitCast: {
      const Id pointer = either(inner);
      const auto target = [&](const Expr& side) {
        return side.isGLValue() ? side.getType() : side.getType()->getPointeeType();
      };
      const QualType from = target(*inner);
      const QualType to = target(source);
      // Members are told apart by name, so one struct seen as another is no longer followed.
      if (!from.isNull() && !to.isNull() && from->isRecordType() && !from->isIncompleteType() &&
          holds_pointers(from) && holds_pointers(to) && !to->isIncompleteType() &&
          !context_.hasSameUnqualifiedType(from, to) && !program_.functions[body_.id].system) {
        emit(S::escape, term(T::enclosing, pointer));
        return term(T::anywhere);
      }
      return pointer != 0 && size_of(to) > 1 ? term(T::cast, pointer, 0, size_of(to)) : pointer;
    }
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase: {
      const QualType type = inner->getType();
      const auto* derived =
          type->isPointerType() ? type->getPointeeCXXRecordDecl() : type->getAsCXXRecordDecl();
      if (derived != nullptr) record_name(*derived);
      const Id object = either(inner);
      return source.isGLValue() || is_pointer(source.getType()) ? object : 0;
    }
    case clang::CK_Dynamic:
      return source.isGLValue() ? address(inner) : term(T::either, value(inner), number(0));
    case clang::CK_IntegralCast: {
      const Id number = value(inner);
      if (number == 0 || context_.getIntWidth(source.getType()) < 32) return 0;
      return source.getType()->isUnsignedIntegerType() ? term(T::natural, number) : number;
    }
    default: {
      const Id result = either(inner);
      const bool same = source.isGLValue() || is_pointer(source.getType()) ||
                        source.getCastKind() == clang::CK_NoOp ||
                        source.getCastKind() == clang::CK_UserDefinedConversion ||
                        source.getCastKind() == clang::CK_BuiltinFnToFnPtr;
      return same ? result : 0;
    }
  }
}

inline Id Lowering::unary(const clang::UnaryOperator& source) {
  const Expr* inner = source.getSubExpr();
  if (source.isIncrementDecrementOp()) {
    const Id slot = address(inner);
    Id before = read(slot, inner->getType());
    emit(S::write, slot);
    if (before == 0) return source.isGLValue() ? slot : 0;
    const Id kept = temporary();
    store(kept, before);
    store(slot, offset(load(kept), number(source.isIncrementOp() ? 1 : -1),
                       inner->getType()->getPointeeType()));
    return source.isGLValue() ? slot : load(source.isPostfix() ? kept : slot);
  }
  if (source.getOpcode() == clang::UO_AddrOf && source.getType()->isMemberPointerType()) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(inner);
    if (name == nullptr) return term(T::anywhere);
    const auto* method = dyn_cast<clang::CXXMethodDecl>(name->getDecl());
    if (method == nullptr) return term(T::selector, 0, 0, key_of(*name->getDecl()));
    return method->isVirtual() ? term(T::anywhere) : address_of(*method);
  }
  const Id result = either(inner);
  switch (source.getOpcode()) {
    case clang::UO_LNot:
      return result == 0 ? 0 : term(T::negation, result);
    case clang::UO_AddrOf:
      return pointer_to(result);
    case clang::UO_Minus:
    case clang::UO_Not:
      return 0;
    default:
      return inner->isGLValue() && source.isPRValue() ? read(result, source.getType()) : result;
  }
}

inline Id Lowering::assign(const clang::BinaryOperator& source) {
  const QualType type = source.getLHS()->getType();
  const Id given = is_object(type) ? materialize(source.getRHS()) : value(source.getRHS());
  const Id slot = address(source.getLHS());
  body_.location = location_of(source.getBeginLoc());
  if (source.isCompoundAssignmentOp()) emit(S::read, slot);
  emit(S::write, slot);
  type_pun(*source.getLHS(), slot, true);
  if (is_observable(type)) keep_order(with_output);
  if (is_object(type)) {
    copy(slot, given, type);
    return slot;
  }
  if (is_pointer(type)) {
    const bool adds = source.getOpcode() == clang::BO_AddAssign;
    store(slot, source.isCompoundAssignmentOp()
                    ? offset(load(slot), adds ? given : 0, type->getPointeeType())
                    : given);
  }
  return source.isGLValue() ? slot : is_pointer(type) ? load(slot) : 0;
}

inline Id Lowering::binary(const clang::BinaryOperator& source) {
  if (source.isAssignmentOp()) return assign(source);
  const auto code = source.getOpcode();
  if (code == clang::BO_Comma) {
    discard(source.getLHS());
    return either(source.getRHS());
  }
  const bool masks = code == clang::BO_Rem || source.isComparisonOp() ||
                     (code == clang::BO_And && constant(source.getRHS()).value_or(-1) >= 0 &&
                      *constant(source.getRHS()) < 4096);
  const bool outer = std::exchange(body_.tests_bits, masks);
  Id left = actual(source.getLHS()).term;
  body_.tests_bits = outer;
  Id right = 0;
  if (source.isLogicalOp()) {
    const Id holds = code == clang::BO_LAnd || left == 0 ? left : term(T::negation, left);
    if (source.getRHS()->HasSideEffects(context_)) {
      choose(holds, source.getLHS(), [&] { discard(source.getRHS()); }, [] {});
    } else {
      right = value(source.getRHS());
    }
    if (left == 0 && right == 0) return 0;
    return code == clang::BO_LAnd
               ? term(T::both, left, right)
               : term(T::negation, term(T::both, holds, term(T::negation, right)));
  }
  right = actual(source.getRHS()).term;
  if (source.isPtrMemOp()) return term(T::selected, left, right);
  if (source.getType()->isPointerType()) {
    if (!source.getLHS()->getType()->isPointerType()) std::swap(left, right);
    const auto back = constant(source.getRHS());
    return offset(left,
                  code == clang::BO_Add ? right
                  : back                ? number(-*back)
                                        : 0,
                  source.getType()->getPointeeType());
  }
  if (code == clang::BO_Mul && source.getType()->isIntegerType() && (left != 0 || right != 0)) {
    return term(T::product, left, right);
  }
  if (left == 0 || right == 0) return 0;
  if (is_pointer(source.getLHS()->getType())) {
    if (code == clang::BO_Sub && !program_.functions[body_.id].system)
      emit(S::distance, left, right);
    const auto is_null = [&](const Expr* side) {
      return side->IgnoreParenCasts()->isNullPointerConstant(context_,
                                                             Expr::NPC_NeverValueDependent) != 0;
    };
    if (!source.isEqualityOp() || is_null(source.getLHS()) == is_null(source.getRHS())) return 0;
    const Id null = term(T::negation, is_null(source.getLHS()) ? right : left);
    return code == clang::BO_EQ ? null : term(T::negation, null);
  }
  // Unsigned numbers wrap around, which terms do not.
  const bool wraps = source.getLHS()->getType()->isUnsignedIntegerType();
  switch (code) {
    case clang::BO_Add:
      return term(T::sum, left, right);
    case clang::BO_Sub:
      return constant(source.getRHS()) && !wraps
                 ? term(T::sum, left, number(-*constant(source.getRHS())))
                 : 0;
    case clang::BO_EQ:
      return term(T::equal, left, right);
    case clang::BO_NE:
      return term(T::negation, term(T::equal, left, right));
    case clang::BO_LT:
      return term(T::less, left, right);
    case clang::BO_GT:
      return term(T::less, right, left);
    case clang::BO_GE:
      return term(T::negation, term(T::less, left, right));
    case clang::BO_LE:
      return term(T::negation, term(T::less, right, left));
    default:
      return 0;
  }
}

// An object is made in `into`.
inline Id Lowering::conditional(const clang::AbstractConditionalOperator& source, Id into) {
  if (const auto* shortened = dyn_cast<clang::BinaryConditionalOperator>(&source)) {
    body_.opaque[shortened->getOpaqueValue()] = actual(shortened->getCommon()).term;
  }
  const Id holds = value(source.getCond());
  const bool gives_pointer = source.isGLValue() || is_pointer(source.getType());
  const Id result = into == 0 && gives_pointer ? temporary() : 0;
  const auto side = [&](const Expr* arm) {
    if (arm->getType()->isVoidType() || (into == 0 && result == 0)) return discard(arm);
    into != 0 ? initialize_object(into, arm) : store(result, either(arm));
  };
  choose(
      holds, source.getCond(), [&] { side(source.getTrueExpr()); },
      [&] { side(source.getFalseExpr()); });
  return result == 0 ? into : load(result);
}

inline Id Lowering::statement_expression(const clang::StmtExpr& source, Id into) {
  const bool editable = std::exchange(body_.editable, false);
  const Id result = into != 0 ? into : temporary();
  const clang::CompoundStmt& inside = *source.getSubStmt();
  if (source.getType()->isVoidType()) {
    statement(&inside);
  } else {
    scoped([&] {
      for (const clang::Stmt* part : inside.body()) {
        const auto* last = part == inside.body_back() ? dyn_cast<Expr>(part) : nullptr;
        last != nullptr ? initialize(result, source.getType(), last) : statement(part);
      }
    });
  }
  body_.editable = editable;
  return is_pointer(source.getType()) ? load(result) : 0;
}

// Also gives the address of those glvalues that address() leaves to it.
inline Id Lowering::value(const Expr* given) {
  const Expr* source = bare(given);
  if (source->containsErrors()) return unfamiliar(*source);
  if (source->isPRValue() &&
      !isa<clang::BinaryOperator, clang::CallExpr>(source->IgnoreParenImpCasts())) {
    if (const auto known = constant(source)) return number(*known);
  }
  if (source->isPRValue() && is_object(source->getType())) return materialize(source);
  if (const auto* cast = dyn_cast<clang::CastExpr>(source)) return cast_value(*cast);
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(source)) return unary(*operation);
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(source)) {
    const bool leaves = !isa<clang::BinaryOperator>(operation->getLHS()->IgnoreParenImpCasts());
    if (const auto known = leaves && source->isPRValue() ? constant(source) : std::nullopt)
      return number(*known);
    return binary(*operation);
  }
  if (const auto* invocation = dyn_cast<clang::CallExpr>(source)) return call(*invocation, 0);
  if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(source))
    return conditional(*choice, 0);
  if (const auto* inside = dyn_cast<clang::StmtExpr>(source))
    return statement_expression(*inside, 0);
  if (const auto* made = dyn_cast<clang::CXXNewExpr>(source)) return new_expression(*made);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(source)) return address_of(*name->getDecl());
  if (isa<clang::CXXThisExpr>(source)) return body_.self;
  if (isa<clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr, clang::ImplicitValueInitExpr,
          clang::CXXScalarValueInitExpr>(source) ||
      (isa<clang::InitListExpr>(source) && source->children().empty())) {
    return number(0);
  }
  if (isa<clang::SourceLocExpr>(source)) return term(T::text);
  if (const auto* access = dyn_cast<clang::MemberExpr>(source)) {
    return read(address(access), access->getType());  // Of a struct that a C function returns.
  }
  if (const auto* opaque = dyn_cast<clang::OpaqueValueExpr>(source)) {
    const auto known = body_.opaque.find(opaque);
    if (known != body_.opaque.end()) return known->second;
    if (opaque->getSourceExpr() != nullptr) return either(opaque->getSourceExpr());
  }
  if (const auto* deletion = dyn_cast<clang::CXXDeleteExpr>(source)) {
    const Id pointer = value(deletion->getArgument());
    body_.location = location_of(deletion->getBeginLoc());
    order_allocation(deletion->getOperatorDelete());
    delete_object(pointer, deletion->getDestroyedType(), deletion->isArrayForm());
    return 0;
  }
  if (const auto* raise = dyn_cast<clang::CXXThrowExpr>(source)) {
    const Expr* thrown = raise->getSubExpr();
    if (thrown != nullptr && is_followed_when_thrown(thrown->getType())) {
      emit(S::escape, actual(thrown).term);
    } else {
      discard(thrown);
    }
    emit(S::raise);
    return 0;
  }
  return unfamiliar(*source);
}

}  // namespace apio::cc
