// Expressions that give an address, a pointer or a number.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

// The value of `&object`. The members of a small struct in an array all share the element's place,
// so a pointer to any but the first is marked as interior.
static Id pointer_to(Body& f, Id object) {
  for (Id part = object; f.program.terms[part].kind == Term::component;
       part = f.program.terms[part].left) {
    const auto member = static_cast<Id>(f.program.terms[part].value);
    if (f.program.members.at(member).offset != 0) return f.term(Term::interior, object);
  }
  return object;
}

static Id advance(Body& f, Id pointer, Id by, QualType element) {
  const bool is_zero = f.program.terms[by].kind == Term::number && f.program.terms[by].value == 0;
  // How far a row of a variable-length array reaches is not known.
  if (!element.isNull() && element->isVariableArrayType() && !is_zero)
    return f.any_element(pointer);
  return f.term(Term::offset, pointer, by, f.size_of(element));
}

void discard(Body& f, const Expr* source) {
  if (source == nullptr) return;
  if (source->isPRValue() && is_object(source->getType())) {
    materialize(f, source);
  } else {
    evaluate(f, source);
  }
}

// For an expression with no rule of its own: its operands escape if it can give a pointer.
static Id unmodelled(Body& f, const Expr& source) {
  if (source.containsErrors() || isa<CoroutineSuspendExpr, BlockExpr>(source)) {
    f.havoc("Clang's reading of this expression is not followed");
    return f.anywhere();
  }
  if (const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(&source)) {
    if (size->isArgumentType()) array_lengths(f, size->getArgumentType());
    return 0;
  }
  if (isa<CXXNoexceptExpr>(source)) return 0;
  const bool gives_pointer = source.isGLValue() || holds_pointers(source.getType());
  if (const auto* atomic = dyn_cast<AtomicExpr>(&source)) {
    f.emit(op::Fence{with_output});
    if (holds_pointers(atomic->getValueType())) {
      call_unknown(f, source);
      return gives_pointer ? f.anywhere() : 0;
    }
  }
  for (const Stmt* child : source.children()) {
    const auto* part = dyn_cast_or_null<Expr>(child);
    if (part == nullptr) continue;
    const Id result = actual(f, part).term;
    if (isa<AtomicExpr>(source) && result != 0) f.emit(op::Write{result});
    if (gives_pointer && result != 0 && !isa<VAArgExpr>(source)) f.emit(op::Escape{result});
  }
  return gives_pointer ? f.anywhere() : 0;
}

Id address_of(Body& f, const ValueDecl& decl) {
  if (const auto local = f.locals.find(&decl); local != f.locals.end()) return local->second;
  if (const auto* binding = dyn_cast<BindingDecl>(&decl)) return lvalue(f, binding->getBinding());
  if (const auto* callee = dyn_cast<FunctionDecl>(&decl)) return f.address_of(*callee);
  const auto* variable = dyn_cast<VarDecl>(&decl);
  // A constant that a lambda uses without capturing it.
  if (variable == nullptr || variable->hasLocalStorage()) return f.locals[&decl] = f.temporary();
  // A thread runs the initializer when it first uses the variable.
  if (variable->getTLSKind() == VarDecl::TLS_Dynamic && !variable->isStaticLocal() &&
      !variable->hasConstantInitialization()) {
    f.emit(op::Fence{with_everything});
  }
  return variable->getType()->isReferenceType() ? f.load(f.address_of(*variable))
                                                : f.address_of(*variable);
}

Id load_value(Body& f, Id slot, QualType type) {
  f.emit(op::Read{slot, f.only_compared});
  if (type.isVolatileQualified()) f.emit(op::Write{slot});
  if (is_observable(type)) f.emit(op::Fence{with_output});
  if (!is_pointer(type)) return 0;
  return f.term(points_to_numbers(type) ? Term::load_array : Term::load, slot);
}

// Notes an integer access that may copy a pointer: by its bytes, or through a union or a cast.
static void type_pun(Body& f, const Expr& object, Id slot, bool writes) {
  const QualType type = object.getType();
  const bool fits = type->isCharType() || type->isStdByteType() ||
                    (type->isIntegerType() && f.size_of(type) == f.size_of(f.ast.VoidPtrTy));
  const auto* access = dyn_cast<MemberExpr>(object.IgnoreParens());
  const auto* field = access != nullptr ? dyn_cast<FieldDecl>(access->getMemberDecl()) : nullptr;
  const bool indirect = isa<ArraySubscriptExpr, UnaryOperator>(object.IgnoreParens()) ||
                        (field != nullptr && field->getParent()->isUnion());
  if (fits && indirect && !f.function.system) f.emit(op::TypePun{slot, writes});
}

void array_lengths(Body& f, QualType type) {
  while (!type.isNull() && type->isVariablyModifiedType()) {
    const ArrayType* array = f.ast.getAsArrayType(type);
    if (const auto* sized = dyn_cast_or_null<VariableArrayType>(array)) {
      discard(f, sized->getSizeExpr());
    }
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
  }
}

// The `p` in a sum such as `((uintptr_t)p + 63) & ~63`, which stays within p's allocation.
static const Expr* rounded_pointer(Body& f, const Expr* source) {
  source = source->IgnoreParens();
  if (const auto* cast = dyn_cast<CastExpr>(source)) {
    if (cast->getCastKind() == CK_PointerToIntegral) return cast->getSubExpr();
    return cast->getType()->isIntegerType() ? rounded_pointer(f, cast->getSubExpr()) : nullptr;
  }
  const auto* operation = dyn_cast<BinaryOperator>(source);
  const bool rounds = operation != nullptr && !operation->containsErrors() &&
                      !operation->isValueDependent() && operation->getRHS()->isEvaluatable(f.ast) &&
                      (operation->isAdditiveOp() || operation->getOpcode() == BO_And);
  return rounds ? rounded_pointer(f, operation->getLHS()) : nullptr;
}

static const FieldDecl* first_field(QualType type) {
  const auto parts = parts_of(type.isNull() ? nullptr : type->getAsRecordDecl());
  const bool plain = !parts.empty() && type->isStandardLayoutType() && !type->isUnionType();
  return plain ? parts.front().second : nullptr;
}

// The member of the type `to` that the struct at `object` starts with, at any depth; or 0.
static Id first_member_of_type(Body& f, Id object, QualType from, QualType to) {
  if (object == 0 || to.isNull() || !to->isRecordType()) return 0;
  while (const FieldDecl* field = first_field(from)) {
    object = member(f, object, field);
    from = field->getType();
    if (f.ast.hasSameUnqualifiedType(from, to)) return object;
  }
  return 0;
}

// Whether one struct is a "subclass" of another, as C programs make them: it starts with the other,
// or repeats the other's members.
static bool begins_with(Body& f, QualType whole, QualType start) {
  if (first_field(whole) == nullptr || first_field(start) == nullptr) return false;
  const auto all = parts_of(whole->getAsRecordDecl());
  const auto some = parts_of(start->getAsRecordDecl());
  const auto alike = [&](const auto& a, const auto& b) {
    return f.ast.hasSameUnqualifiedType(a.first, b.first) ||
           (a.first->isPointerType() && b.first->isPointerType());
  };
  return (some.size() <= all.size() && std::equal(some.begin(), some.end(), all.begin(), alike)) ||
         begins_with(f, all.front().first, start);
}

static Id cast_value(Body& f, const CastExpr& source) {
  const Expr* inner = source.getSubExpr();
  if (isa<ExplicitCastExpr>(source)) array_lengths(f, source.getType());
  switch (source.getCastKind()) {
    case CK_LValueToRValue: {
      const auto known = f.numbers.find(variable_in(inner));
      const Id slot = lvalue(f, inner);
      const Id result = load_value(f, slot, inner->getType());
      if (!f.only_compared) type_pun(f, *inner, slot, false);
      return known != f.numbers.end() ? known->second : result;
    }
    case CK_ArrayToPointerDecay:
      return f.term(Term::first, pointer_to(f, lvalue(f, inner)));
    case CK_NullToPointer:
    case CK_NullToMemberPointer:
      discard(f, inner);
      return f.number(0);
    case CK_PointerToIntegral:
    case CK_LValueToRValueBitCast:
      // The integer may become a pointer again, unless it is only tested, as for alignment.
      if (const Id pointer = evaluate(f, inner); !f.only_compared) f.emit(op::Escape{pointer});
      return is_pointer(source.getType()) ? f.anywhere() : 0;
    case CK_IntegralToPointer:
      if (f.constant(inner)) return f.number(*f.constant(inner));
      if (const Expr* original = rounded_pointer(f, inner))
        return f.any_element(rvalue(f, original));
      discard(f, inner);
      return f.anywhere();
    case CK_ToVoid:
      discard(f, inner);
      return 0;
    case CK_IntegralToBoolean:
    case CK_PointerToBoolean:
    case CK_MemberPointerToBoolean: {
      const Id tested = rvalue(f, inner);
      return tested == 0 ? 0 : f.negate(f.negate(tested));
    }
    case CK_BitCast:
    case CK_LValueBitCast: {
      const Id pointer = evaluate(f, inner);
      const auto target = [&](const Expr& side) {
        return side.isGLValue() ? side.getType() : side.getType()->getPointeeType();
      };
      const QualType from = target(*inner);
      const QualType to = target(source);
      if (const Id first = first_member_of_type(f, pointer, from, to)) return first;
      // Members are told apart by name, so a struct seen as an unrelated one is no longer followed.
      if (!from.isNull() && !to.isNull() && from->isRecordType() && !from->isIncompleteType() &&
          !begins_with(f, from, to) && !begins_with(f, to, from) && holds_pointers(from) &&
          holds_pointers(to) && !to->isIncompleteType() &&
          !f.ast.hasSameUnqualifiedType(from, to) && !f.function.system) {
        f.emit(op::Escape{f.term(Term::enclosing, pointer)});
        return f.anywhere();
      }
      return pointer != 0 && f.size_of(to) > 1 ? f.term(Term::cast, pointer, 0, f.size_of(to))
                                               : pointer;
    }
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase: {
      const QualType type = inner->getType();
      const auto* derived =
          type->isPointerType() ? type->getPointeeCXXRecordDecl() : type->getAsCXXRecordDecl();
      if (derived != nullptr) f.layouts.record_name(*derived);
      const Id object = evaluate(f, inner);
      return source.isGLValue() || is_pointer(source.getType()) ? object : 0;
    }
    case CK_Dynamic:
      return source.isGLValue() ? lvalue(f, inner)
                                : f.term(Term::either, rvalue(f, inner), f.number(0));
    case CK_IntegralCast: {
      const Id number = rvalue(f, inner);
      if (number == 0 || f.ast.getIntWidth(source.getType()) < 32) return 0;
      return source.getType()->isUnsignedIntegerType() ? f.term(Term::natural, number) : number;
    }
    default: {
      const Id result = evaluate(f, inner);
      const bool same = source.isGLValue() || is_pointer(source.getType()) ||
                        source.getCastKind() == CK_NoOp ||
                        source.getCastKind() == CK_UserDefinedConversion ||
                        source.getCastKind() == CK_BuiltinFnToFnPtr;
      return same ? result : 0;
    }
  }
}

Id lvalue(Body& f, const Expr* given) {
  const Expr* source = bare(given);
  if (const auto* name = dyn_cast<DeclRefExpr>(source)) return address_of(f, *name->getDecl());
  if (const auto* access = dyn_cast<MemberExpr>(source)) {
    const Expr* base = access->getBase();
    const Id object = access->isArrow() ? rvalue(f, base) : actual(f, base).term;
    const auto* field = dyn_cast<FieldDecl>(access->getMemberDecl());
    if (field == nullptr) return address_of(f, *access->getMemberDecl());
    return field->getType()->isReferenceType() ? f.load(member(f, object, field))
                                               : member(f, object, field);
  }
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(source)) {
    const Id base = evaluate(f, element->getBase());
    const Id index = rvalue(f, element->getIdx());
    // The lanes of a SIMD vector are one object.
    return element->getBase()->getType()->isPointerType()
               ? advance(f, base, index, element->getType())
               : base;
  }
  if (const auto* literal = dyn_cast<StringLiteral>(source)) {
    return f.term(Term::text, 0, 0, f.program.name(literal->getBytes().str()));
  }
  if (const auto* query = dyn_cast<CXXTypeidExpr>(source)) {
    if (query->isPotentiallyEvaluated()) f.emit(op::Read{lvalue(f, query->getExprOperand())});
  }
  if (isa<PredefinedExpr, CXXTypeidExpr>(source)) return f.term(Term::text);
  if (const auto* made = dyn_cast<MaterializeTemporaryExpr>(source)) {
    return materialize(f, made->getSubExpr(), made->getExtendingDecl() != nullptr);
  }
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(source)) {
    return materialize(f, literal->getInitializer(), true);
  }
  if (const auto* cast = dyn_cast<CastExpr>(source)) return cast_value(f, *cast);
  if (const auto* part = dyn_cast<ExtVectorElementExpr>(source))
    return evaluate(f, part->getBase());
  if (source->isPRValue() && is_object(source->getType())) return materialize(f, source);
  return rvalue(f, source);
}

static Id lower_unary(Body& f, const UnaryOperator& source) {
  const Expr* inner = source.getSubExpr();
  if (source.isIncrementDecrementOp()) {
    const Id slot = lvalue(f, inner);
    Id before = load_value(f, slot, inner->getType());
    f.emit(op::Write{slot});
    if (before == 0) return source.isGLValue() ? slot : 0;
    const Id kept = f.temporary();
    f.store(kept, before);
    f.store(slot, advance(f, f.load(kept), f.number(source.isIncrementOp() ? 1 : -1),
                          inner->getType()->getPointeeType()));
    return source.isGLValue() ? slot : f.load(source.isPostfix() ? kept : slot);
  }
  if (source.getOpcode() == UO_AddrOf && source.getType()->isMemberPointerType()) {
    const auto* name = dyn_cast<DeclRefExpr>(inner);
    if (name == nullptr) return f.anywhere();
    const auto* method = dyn_cast<CXXMethodDecl>(name->getDecl());
    if (method == nullptr)
      return f.term(Term::selector, 0, 0, f.layouts.member_name(*name->getDecl()));
    return method->isVirtual() ? f.anywhere() : address_of(f, *method);
  }
  const Id result = evaluate(f, inner);
  switch (source.getOpcode()) {
    case UO_LNot:
      return result == 0 ? 0 : f.negate(result);
    case UO_AddrOf:
      return pointer_to(f, result);
    case UO_Minus:
    case UO_Not:
      return 0;
    default:
      return inner->isGLValue() && source.isPRValue() ? load_value(f, result, source.getType())
                                                      : result;
  }
}

static Id assign(Body& f, const BinaryOperator& source) {
  const QualType type = source.getLHS()->getType();
  const Id given = is_object(type) ? materialize(f, source.getRHS()) : rvalue(f, source.getRHS());
  const Id slot = lvalue(f, source.getLHS());
  f.move_to(source.getBeginLoc());
  if (source.isCompoundAssignmentOp()) f.emit(op::Read{slot});
  f.emit(
      op::Write{slot, type->isArithmeticType() ? static_cast<std::uint32_t>(f.size_of(type)) : 0});
  type_pun(f, *source.getLHS(), slot, true);
  if (is_observable(type)) f.emit(op::Fence{with_output});
  if (is_object(type)) {
    copy_pointers(f, slot, given, type);
    return slot;
  }
  if (is_pointer(type)) {
    const bool adds = source.getOpcode() == BO_AddAssign;
    f.store(slot, source.isCompoundAssignmentOp()
                      ? advance(f, f.load(slot), adds ? given : 0, type->getPointeeType())
                      : given);
  }
  return source.isGLValue() ? slot : is_pointer(type) ? f.load(slot) : 0;
}

static Id lower_binary(Body& f, const BinaryOperator& source) {
  if (source.isAssignmentOp()) return assign(f, source);
  const auto code = source.getOpcode();
  if (code == BO_Comma) {
    discard(f, source.getLHS());
    return evaluate(f, source.getRHS());
  }
  const bool masks = code == BO_Rem || source.isComparisonOp() ||
                     (code == BO_And && f.constant(source.getRHS()).value_or(-1) >= 0 &&
                      *f.constant(source.getRHS()) < 4096);
  const bool outer = std::exchange(f.only_compared, masks);
  Id left = actual(f, source.getLHS()).term;
  f.only_compared = outer;
  Id right = 0;
  if (source.isLogicalOp()) {
    const Id holds = code == BO_LAnd || left == 0 ? left : f.negate(left);
    if (source.getRHS()->HasSideEffects(f.ast)) {
      branch(f, holds, source.getLHS(), [&] { discard(f, source.getRHS()); });
    } else {
      right = rvalue(f, source.getRHS());
    }
    if (left == 0 && right == 0) return 0;
    return code == BO_LAnd ? f.term(Term::both, left, right)
                           : f.negate(f.term(Term::both, holds, f.negate(right)));
  }
  right = actual(f, source.getRHS()).term;
  if (source.isPtrMemOp()) return f.term(Term::selected, left, right);
  if (source.getType()->isPointerType()) {
    if (!source.getLHS()->getType()->isPointerType()) std::swap(left, right);
    const auto back = f.constant(source.getRHS());
    return advance(f, left,
                   code == BO_Add ? right
                   : back         ? f.number(-*back)
                                  : 0,
                   source.getType()->getPointeeType());
  }
  if (code == BO_Mul && source.getType()->isIntegerType() && (left != 0 || right != 0)) {
    return f.term(Term::product, left, right);
  }
  if (left == 0 || right == 0) return 0;
  if (is_pointer(source.getLHS()->getType())) {
    if (code == BO_Sub && !f.function.system) f.emit(op::PointerDifference{left, right});
    const auto is_null = [&](const Expr* side) {
      return side->IgnoreParenCasts()->isNullPointerConstant(f.ast,
                                                             Expr::NPC_NeverValueDependent) != 0;
    };
    if (!source.isEqualityOp() || is_null(source.getLHS()) == is_null(source.getRHS())) return 0;
    const Id null = f.negate(is_null(source.getLHS()) ? right : left);
    return code == BO_EQ ? null : f.negate(null);
  }
  // Unsigned numbers wrap around, which terms do not.
  const bool wraps = source.getLHS()->getType()->isUnsignedIntegerType();
  switch (code) {
    case BO_Add:
      return f.term(Term::sum, left, right);
    case BO_Sub:
      return f.constant(source.getRHS()) && !wraps
                 ? f.term(Term::sum, left, f.number(-*f.constant(source.getRHS())))
                 : 0;
    case BO_EQ:
      return f.term(Term::equal, left, right);
    case BO_NE:
      return f.negate(f.term(Term::equal, left, right));
    case BO_LT:
      return f.term(Term::less, left, right);
    case BO_GT:
      return f.term(Term::less, right, left);
    case BO_GE:
      return f.negate(f.term(Term::less, left, right));
    case BO_LE:
      return f.negate(f.term(Term::less, right, left));
    default:
      return 0;
  }
}

static Id conditional(Body& f, const AbstractConditionalOperator& source, Id into) {
  if (const auto* shortened = dyn_cast<BinaryConditionalOperator>(&source)) {
    f.opaque[shortened->getOpaqueValue()] = actual(f, shortened->getCommon()).term;
  }
  const Id holds = rvalue(f, source.getCond());
  const bool gives_pointer = source.isGLValue() || is_pointer(source.getType());
  const Id result = into == 0 && gives_pointer ? f.temporary() : 0;
  const auto side = [&](const Expr* arm) {
    if (arm->getType()->isVoidType() || (into == 0 && result == 0)) return discard(f, arm);
    into != 0 ? initialize_object(f, into, arm) : f.store(result, evaluate(f, arm));
  };
  branch(
      f, holds, source.getCond(), [&] { side(source.getTrueExpr()); },
      [&] { side(source.getFalseExpr()); });
  return result == 0 ? into : f.load(result);
}

static Id statement_expression(Body& f, const StmtExpr& source, Id into) {
  const bool editable = std::exchange(f.editable, false);
  const bool probed = std::exchange(f.probed, false);
  const Id result = into != 0 ? into : f.temporary();
  const CompoundStmt& inside = *source.getSubStmt();
  if (source.getType()->isVoidType()) {
    lower_statement(f, &inside);
  } else {
    // Before Clang 22, empty statements may follow the one that gives the value.
    const Stmt* giver = nullptr;
    for (const Stmt* part : inside.body()) giver = isa<NullStmt>(part) ? giver : part;
    if (!isa_and_nonnull<Expr>(giver)) f.havoc("the value of a labelled statement is not followed");
    scoped(f, [&] {
      for (const Stmt* part : inside.body()) {
        const auto* last = part == giver ? dyn_cast<Expr>(part) : nullptr;
        last != nullptr ? initialize(f, result, source.getType(), last) : lower_statement(f, part);
      }
    });
  }
  f.editable = editable;
  f.probed = probed;
  return is_pointer(source.getType()) ? f.load(result) : 0;
}

// For the kinds of glvalue that lvalue() passes on, such as an assignment, this gives the address.
Id rvalue(Body& f, const Expr* given) {
  const Expr* source = bare(given);
  if (source->containsErrors()) return unmodelled(f, *source);
  if (source->isPRValue() && !isa<BinaryOperator, CallExpr>(source->IgnoreParenImpCasts())) {
    if (const auto known = f.constant(source)) return f.number(*known);
  }
  if (source->isPRValue() && is_object(source->getType())) return materialize(f, source);
  if (const auto* cast = dyn_cast<CastExpr>(source)) return cast_value(f, *cast);
  if (const auto* operation = dyn_cast<UnaryOperator>(source)) return lower_unary(f, *operation);
  if (const auto* operation = dyn_cast<BinaryOperator>(source)) {
    const bool leaves = !isa<BinaryOperator>(operation->getLHS()->IgnoreParenImpCasts());
    if (const auto known = leaves && source->isPRValue() ? f.constant(source) : std::nullopt)
      return f.number(*known);
    return lower_binary(f, *operation);
  }
  if (const auto* invocation = dyn_cast<CallExpr>(source)) return lower_call(f, *invocation, 0);
  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(source))
    return conditional(f, *choice, 0);
  if (const auto* inside = dyn_cast<StmtExpr>(source)) return statement_expression(f, *inside, 0);
  if (const auto* made = dyn_cast<CXXNewExpr>(source)) return new_expression(f, *made);
  if (const auto* name = dyn_cast<DeclRefExpr>(source)) return address_of(f, *name->getDecl());
  if (isa<CXXThisExpr>(source)) return f.self;
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr>(
          source) ||
      (isa<InitListExpr>(source) && source->children().empty())) {
    return f.number(0);
  }
  if (isa<SourceLocExpr>(source)) return f.term(Term::text);
  if (const auto* access = dyn_cast<MemberExpr>(source)) {
    return load_value(f, lvalue(f, access),
                      access->getType());  // Of a struct that a C function returns.
  }
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(source)) {
    const auto known = f.opaque.find(opaque);
    if (known != f.opaque.end()) return known->second;
    if (opaque->getSourceExpr() != nullptr) return evaluate(f, opaque->getSourceExpr());
  }
  if (const auto* deletion = dyn_cast<CXXDeleteExpr>(source)) {
    const Id pointer = rvalue(f, deletion->getArgument());
    f.move_to(deletion->getBeginLoc());
    delete_object(f, pointer, deletion->getDestroyedType(), deletion->isArrayForm(),
                  deletion->getOperatorDelete());
    return 0;
  }
  if (const auto* raise = dyn_cast<CXXThrowExpr>(source)) {
    const Expr* thrown = raise->getSubExpr();
    if (thrown != nullptr && is_followed_when_thrown(thrown->getType())) {
      f.emit(op::Escape{actual(f, thrown).term});
    } else {
      discard(f, thrown);
    }
    f.emit(op::Throw{});
    return 0;
  }
  return unmodelled(f, *source);
}

Id materialize(Body& f, const Expr* source, bool extended) {
  const QualType type = source->getType();
  Id object = 0;
  if (extended && f.decl == nullptr) {
    object =
        f.term(Term::global, 0, 0, f.program.globals.add({"", false, true, false, false, true}));
  } else {
    object = f.temporary();
    if (type.isDestructedType() != QualType::DK_none) {
      (extended ? f.cleanups : f.temporaries).push_back({object, type, f.location});
    }
  }
  initialize(f, object, type, source);
  return object;
}

void initialize(Body& f, Id object, QualType type, const Expr* source) {
  if (is_object(type)) return initialize_object(f, object, source);
  const Id given = type->isReferenceType() ? lvalue(f, source) : rvalue(f, source);
  f.emit(op::Write{object});
  if (is_pointer(type)) f.store(object, given);
}

static void initialize_closure(Body& f, Id object, const LambdaExpr& source) {
  auto field = source.getLambdaClass()->field_begin();
  for (const Expr* capture : source.capture_inits()) {
    if (capture != nullptr) initialize(f, member(f, object, *field), field->getType(), capture);
    ++field;
  }
}

void initialize_object(Body& f, Id object, const Expr* given) {
  const Expr* source = bare(given);
  const QualType type = source->getType();
  const auto* cast = dyn_cast<CastExpr>(source);
  const auto* operation = dyn_cast<BinaryOperator>(source);
  if (source->containsErrors()) {
    unmodelled(f, *source);
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(source)) {
    construct(f, object, *construction);
  } else if (const auto* list = dyn_cast<InitListExpr>(source)) {
    initialize_list(f, object, *list);
  } else if (const auto* closure = dyn_cast<LambdaExpr>(source)) {
    initialize_closure(f, object, *closure);
  } else if (const auto* braces = dyn_cast<CXXStdInitializerListExpr>(source)) {
    point_at(f, object, type, f.term(Term::first, lvalue(f, braces->getSubExpr())));
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(source)) {
    invoke(f, *inherited->getConstructor(), forwarded(f, {object, true}, 1));
  } else if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr, StringLiteral, NoInitExpr>(
                 source)) {
    f.emit(op::Write{object});
    point_at(f, object, type, f.number(0));
  } else if (const auto* each = dyn_cast<ArrayInitLoopExpr>(source)) {
    const Id original = lvalue(f, each->getCommonExpr()->getSourceExpr());
    f.emit(op::Read{original});
    if (type.isDestructedType() == QualType::DK_none)
      return copy_pointers(f, object, original, type);
    f.maybe_often([&] {
      make_element(f, f.any_element(f.term(Term::first, object)),
                   f.ast.getAsArrayType(type)->getElementType(),
                   f.any_element(f.term(Term::first, original)), false);
    });
  } else if (source->isPRValue() && isa<CallExpr>(source)) {
    lower_call(f, *llvm::cast<CallExpr>(source), object);
  } else if (source->isPRValue() && isa<AbstractConditionalOperator>(source)) {
    conditional(f, *llvm::cast<AbstractConditionalOperator>(source), object);
  } else if (const auto* inside = dyn_cast<StmtExpr>(source)) {
    statement_expression(f, *inside, object);
  } else if (operation != nullptr && operation->isCommaOp()) {
    discard(f, operation->getLHS());
    initialize_object(f, object, operation->getRHS());
  } else if (const auto* literal = dyn_cast<CompoundLiteralExpr>(source)) {
    initialize_object(f, object, literal->getInitializer());
  } else if (cast != nullptr && source->isPRValue() && is_object(cast->getSubExpr()->getType())) {
    initialize_object(f, object, cast->getSubExpr());
  } else if (source->isGLValue() || isa<MemberExpr, OpaqueValueExpr>(source) ||
             (operation != nullptr && operation->isAssignmentOp())) {
    const auto* opaque = dyn_cast<OpaqueValueExpr>(source);
    const Id original = operation != nullptr && operation->isAssignmentOp() ? assign(f, *operation)
                        : opaque != nullptr && f.opaque.count(opaque) != 0  ? f.opaque[opaque]
                        : opaque != nullptr                                 ? f.anywhere()
                                                                            : lvalue(f, source);
    copy_object(f, object, original, type);
  } else {
    if (const Id somewhere = unmodelled(f, *source)) point_at(f, object, type, somewhere);
  }
}

}  // namespace apio::cc::lowering
