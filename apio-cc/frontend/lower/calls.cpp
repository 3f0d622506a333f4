// Calls, and the builtins that are lowered in place.
#include <clang/Basic/Builtins.h>

#include "frontend/lower/body.hpp"
#include "ir/known_calls.hpp"

namespace apio::cc::lowering {

// The size of the predefined MPI datatype that the expression names, or 0. It goes by the macro's
// name, since the value differs from one MPI to the next.
static int datatype_size_of(Body& f, const Expr& source) {
  const auto* named = source.getType()->getAs<TypedefType>();
  if (named == nullptr || named->getDecl()->getName() != "MPI_Datatype" ||
      !isa<CastExpr>(source.IgnoreParenImpCasts())) {
    return 0;
  }
  for (auto at = source.IgnoreParenImpCasts()->getBeginLoc(); at.isMacroID();
       at = f.map.sources.getImmediateMacroCallerLoc(at)) {
    const auto macro = Lexer::getImmediateMacroName(at, f.map.sources, f.ast.getLangOpts());
    if (const int size = datatype_size(macro)) return size;
  }
  return 0;
}

Actual actual(Body& f, const Expr* source) {
  const QualType type = source->getType();
  if (source->isGLValue()) return {lvalue(f, source), !type.isConstQualified()};
  if (is_object(type)) return {materialize(f, source), false};
  const int datatype = datatype_size_of(f, *source);
  if (!type->isPointerType()) return {rvalue(f, source), false, false, true, false, datatype};
  const QualType spelt = source->IgnoreParenCasts()->getType();
  const QualType target = spelt->isPointerType() ? spelt->getPointeeType() : spelt;
  return {rvalue(f, source),
          !type->getPointeeType().isConstQualified(),
          true,
          target->isVoidType() || holds_pointers(target),
          type->isVoidPointerType(),
          datatype};
}

Id call_indirect(Body& f, Id callee, std::vector<Actual> actuals, QualType result, Id into) {
  const ResultKind kind = result->isReferenceType() ? reference_result
                          : is_pointer(result)      ? pointer_result
                          : is_object(result)       ? object_result
                                                    : no_result;
  if (kind != no_result && (into == 0 || kind != object_result)) into = f.temporary();
  f.emit(op::Call{callee, std::move(actuals), kind == no_result ? 0 : into, kind});
  if (kind == object_result) f.emit(op::Write{into});
  return kind == no_result ? 0 : kind == object_result ? into : f.load(into);
}

bool gives_index(Body& f, const FunctionDecl& callee) {
  const QualType type = callee.getReturnType();
  const auto* body = dyn_cast_or_null<CompoundStmt>(callee.getBody());
  constexpr unsigned most_statements = 6;  // Room for some assertions.
  return type->isIntegerType() && !type->isBooleanType() && callee.getNumParams() > 0 &&
         body != nullptr && body->size() <= most_statements && !f.map.is_system(callee) &&
         isa_and_nonnull<ReturnStmt>(body->body_back()) && nodes_in<ReturnStmt>(body).size() == 1;
}

Id invoke(Body& f, const FunctionDecl& callee, std::vector<Actual> actuals, Id into) {
  const std::string name = name_of(callee);
  if (callee.isNoReturn() && f.symbols.kind_of(callee) != Function::Kind::seen &&
      !starts_with(name, "_Unwind") && !includes(name, "longjmp") && f.map.is_system(callee)) {
    // After a successful exit, handlers and destructors may still use the results.
    if (ends_with(name, "exit") && !actuals.empty()) {
      const Term status = f.program.terms[actuals.front().term];
      if (status.kind != Term::number || status.value == 0) f.emit(op::Fence{with_everything});
    }
    starts_with(name, "__throw_") ? f.emit(op::Throw{}) : f.emit(op::Exit{});
    return 0;
  }
  const bool is_lu = name == "apio_iwrite" || (name == "iwrite" && is_in_namespace(callee, "apio"));
  if (is_lu && !f.function.system) f.function.has_directive = true;
  if (includes(name, "setjmp") || includes(name, "longjmp")) {
    f.havoc("setjmp and longjmp are not followed");
  }
  if (gives_index(f, callee)) {
    const Id slot = f.temporary();
    f.store(slot, 0);
    f.emit(op::Call{f.address_of(callee), std::move(actuals), slot, pointer_result});
    return f.load(slot);
  }
  const Id result =
      call_indirect(f, f.address_of(callee), std::move(actuals), callee.getReturnType(), into);
  if (name == "MPI_Abort" || (callee.isNoReturn() && !f.ast.getLangOpts().CPlusPlus))
    f.emit(op::Exit{});
  return result;
}

void add_arguments(Body& f, const FunctionDecl& callee, Arguments arguments,
                   std::vector<Actual>& actuals) {
  const Function::Kind kind = f.symbols.kind_of(callee);
  const std::string name = name_of(callee);
  // A container or a string only copies the numbers that it is given, whatever their type says.
  const bool copies = kind == Function::Kind::standard &&
                      (isa<CXXConstructorDecl>(callee) || includes(name, "emplace") ||
                       is_one_of(name, "insert insert_or_assign assign append"));
  for (const Expr* argument : arguments) {
    Actual& given = actuals.emplace_back(actual(f, argument));
    if (copies && argument->getType()->getPointeeOrArrayElementType()->isArithmeticType())
      given.writable = false;
  }
  // A library that is given an object with operator() may call that.
  if (kind != Function::Kind::library) return;
  for (const Expr* argument : arguments) {
    const auto* record = argument->getType()->getAsCXXRecordDecl();
    if (record == nullptr || !record->hasDefinition() || f.map.is_system(*record)) continue;
    for (const auto* method : call_operators(*record)) actuals.push_back({f.address_of(*method)});
  }
}

void call_unknown(Body& f, const Stmt& source) {
  op::Call call;
  for (const Stmt* child : source.children()) {
    if (const auto* part = dyn_cast_or_null<Expr>(child)) call.arguments.push_back(actual(f, part));
  }
  f.emit(call);
}

std::vector<Actual> forwarded(Body& f, Actual self, Id first) {
  std::vector<Actual> actuals{self};
  for (Id i = first; i < f.function.tracked.size(); ++i)
    actuals.push_back({f.function.tracked[i] ? f.load(f.local(i + 1)) : 0});
  return actuals;
}

// Whether the callee, given numbers, uses no state but errno and the floating-point environment.
static bool is_arithmetic(Body& f, const FunctionDecl& callee, StringRef header) {
  const auto& builtins = f.ast.BuiltinInfo;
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
  return f.map.is_system(callee) && !sets_signgam && (of_math || callee.hasAttr<ConstAttr>());
}

// A SIMD intrinsic loads or stores a whole vector at each pointer. A gather or a scatter may use
// any element of the array.
static void vector_intrinsic(Body& f, const FunctionDecl& callee, Arguments arguments) {
  const std::string name = name_of(callee);
  const bool indexed = includes(name, "gather") || includes(name, "scatter");
  std::int64_t width = f.size_of(callee.getReturnType());
  for (const Expr* argument : arguments) {
    if (argument->getType()->isVectorType())
      width = std::max(width, f.size_of(argument->getType()));
  }
  for (const Expr* argument : arguments) {
    const Actual given = actual(f, argument);
    if (!given.by_value) continue;
    const Id used = indexed ? f.any_element(given.term) : f.term(Term::cast, given.term, 0, width);
    given.writable ? f.emit(op::Write{used}) : f.emit(op::Read{used});
  }
}

// Lowers casts that are spelt as calls, allocation and arithmetic. Returns nothing for other calls.
static std::optional<Id> plain_builtin(Body& f, const FunctionDecl& callee, Arguments arguments) {
  const std::string name = name_of(callee);
  const bool library = is_std(callee) || starts_with(name, "__builtin_");
  if (library && arguments.size() == 1 &&
      is_one_of(name,
                "move forward addressof __addressof as_const move_if_noexcept launder "
                "__builtin_addressof")) {
    return evaluate(f, arguments[0]);
  }
  if (is_one_of(name, "_mm_setcsr _mm_getcsr")) return std::nullopt;
  if (name == "__builtin_expect") return rvalue(f, arguments[0]);
  if (is_one_of(name,
                "__builtin_is_constant_evaluated __is_constant_evaluated is_constant_evaluated"))
    return f.number(0);
  if (is_one_of(name, "__builtin_constant_p __builtin_object_size __builtin_dynamic_object_size"))
    return 0;
  if (name == "__builtin_operator_new" ||
      (callee.isReplaceableGlobalAllocationFunction() && callee.getReturnType()->isPointerType())) {
    const Id slot = f.temporary();
    f.emit(op::Allocate{slot});
    return f.load(slot);
  }
  if (name == "__builtin_operator_delete" || callee.isReplaceableGlobalAllocationFunction()) {
    f.emit(op::Free{rvalue(f, arguments[0])});
    return 0;
  }
  if (callee.getReturnType()->isPointerType()) return std::nullopt;
  const std::string header = base_name(
      f.map.sources.getFilename(f.map.sources.getExpansionLoc(callee.getFirstDecl()->getLocation()))
          .str());
  if (f.map.is_system(callee) && ends_with(header, "intrin.h") && starts_with(name, "_mm")) {
    vector_intrinsic(f, callee, arguments);
    return 0;
  }
  const auto numeric = [](const Expr* argument) {
    return argument->isPRValue() && !holds_pointers(argument->getType());
  };
  if (!is_arithmetic(f, callee, header) || holds_pointers(callee.getReturnType()) ||
      !llvm::all_of(arguments, numeric)) {
    return std::nullopt;
  }
  for (const Expr* argument : arguments) discard(f, argument);
  if (callee.getBuiltinID() == 0 || !f.ast.BuiltinInfo.isConst(callee.getBuiltinID())) {
    f.emit(op::Fence{with_errno});
  }
  return 0;
}

// Lowers apio::Stream::add_field straight to the C function. Its own body keeps the field's address
// in a std::list, which would lose it. Returns false for any other callee.
static bool add_field(Body& f, const FunctionDecl& callee, Id self, Arguments arguments) {
  if (name_of(callee) != "add_field" || !is_in_namespace(callee, "apio") || arguments.size() != 4)
    return false;
  const auto find = [](const FunctionDecl* in, const char* name) -> const FunctionDecl* {
    for (const auto* named : nodes_in<DeclRefExpr>(in != nullptr ? in->getBody() : nullptr)) {
      const FunctionDecl* found = named->getDecl()->getAsFunction();
      if (found != nullptr && name_of(*found) == name) return found;
    }
    return nullptr;
  };
  const FunctionDecl* array_of = find(find(&callee, "locate"), "array_of");
  const FunctionDecl* add = find(&callee, "apio_add_moving_field");
  if (array_of == nullptr || add == nullptr) return false;
  const Location location = f.location;
  const auto& stream = **cast<CXXMethodDecl>(callee).getParent()->field_begin();
  const std::int64_t bytes =
      f.ast.getTypeSizeInChars(array_of->getReturnType()->getPointeeType()).getQuantity();
  const std::optional<std::int64_t> components = f.constant(arguments[3]);
  constexpr int byte_type = 5;
  // A locator is given the field's address, but array_of takes a pointer by value.
  const bool is_pointer = arguments[1]->getType()->isPointerType() &&
                          !array_of->getParamDecl(0)->getType()->isReferenceType();
  std::vector<Actual> actuals{
      {f.load(member(f, self, &stream))},
      actual(f, arguments[0]),
      {is_pointer ? f.number(0) : address_of(f, *array_of)},
      actual(f, arguments[1]),
      {f.number(byte_type)},
      {components ? f.number(bytes * *components) : f.term(Term::either, f.number(bytes), 0)},
      actual(f, arguments[2])};
  f.location = location;
  invoke(f, *add, std::move(actuals));
  return true;
}

Id lower_call(Body& f, const CallExpr& source, Id into) {
  const Location location = f.location_of(source.getExprLoc());
  const FunctionDecl* callee = source.getDirectCallee();
  const Expr* named = source.getCallee()->IgnoreParens();
  Arguments arguments(source.getArgs(), source.getNumArgs());
  if (const auto* trivial = dyn_cast<CXXPseudoDestructorExpr>(named))
    return discard(f, trivial->getBase()), 0;
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (callee != nullptr && method == nullptr) {
    f.location = location;
    if (const auto plain = plain_builtin(f, *callee, arguments)) return *plain;
  }

  std::vector<Actual> actuals;
  Id target = 0;
  bool dispatches = method != nullptr && method->isVirtual() && !f.map.is_system(*method);
  const auto* access = dyn_cast<MemberExpr>(named);
  const auto* selection = dyn_cast<BinaryOperator>(named);
  if (selection != nullptr && selection->isPtrMemOp() && isa<CXXMemberCallExpr>(source)) {
    actuals.push_back(actual(f, selection->getLHS()));
    target = rvalue(f, selection->getRHS());
  } else if (method != nullptr && access != nullptr) {
    actuals.push_back(actual(f, access->getBase()));
    dispatches = dispatches && !access->hasQualifier();
  } else if (method != nullptr && isa<CXXOperatorCallExpr>(source)) {
    actuals.push_back(actual(f, arguments[0]));
    arguments = arguments.drop_front();
  } else if (callee == nullptr) {
    target = evaluate(f, source.getCallee());
  } else if (method != nullptr && (method->getOverloadedOperator() == OO_Call ||
                                   method->getOverloadedOperator() == OO_Subscript)) {
    // Before Clang 18, the AST of `object(x)` lacks the object if the operator is static.
    f.havoc("this call of a static operator is not followed");
  }
  if (method != nullptr && !method->isInstance()) actuals.clear();
  f.location = location;
  if (method != nullptr && !actuals.empty()) {
    const Id self = actuals[0].term;
    const QualType type = type_of(*method->getParent());
    actuals[0] = {self, !method->isConst()};
    if (isa<CXXDestructorDecl>(method) && !dispatches) return destroy(f, self, type), 0;
    if (has_buffer(model_of(type))) return container_call(f, *method, self, arguments, into);
    if (const auto result = function_call(f, *method, self, arguments, into)) return *result;
    if (add_field(f, *method, self, arguments)) return 0;
    if (method->isTrivial() && arguments.size() == 1) {
      const Id original = lvalue(f, arguments[0]);
      f.location = location;
      copy_object(f, self, original, type);
      return self;
    }
    if (dispatches) target = f.load(virtual_slots(f, self, *method).front());
  }
  if (callee != nullptr && is_std(*callee) && name_of(*callee) == "make_shared" && into != 0) {
    f.emit(op::Allocate{f.buffer_slot(into)});
    emplace(f, *callee, f.load(f.buffer_slot(into)),
            first_argument(*source.getType()->getAsRecordDecl()), arguments);
    return into;
  }
  if (callee == nullptr || target != 0) {
    for (const Expr* argument : arguments) actuals.push_back(actual(f, argument));
    f.location = location;
    return call_indirect(f, target, std::move(actuals), source.getCallReturnType(f.ast), into);
  }
  add_arguments(f, *callee, arguments, actuals);
  f.location = location;
  note_box(f, source, *callee);
  if (f.map.is_openfoam(*callee)) return openfoam_call(f, source, std::move(actuals), into);
  return invoke(f, *callee, std::move(actuals), into);
}

}  // namespace apio::cc::lowering
