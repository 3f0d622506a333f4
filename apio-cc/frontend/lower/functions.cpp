// A function's definition: its parameters, its body, and what constructors and destructors add.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

static void lower_parameters(Body& f, const FunctionDecl& decl) {
  Function& made = f.function;
  const auto* method = dyn_cast<CXXMethodDecl>(&decl);
  if (made.method) {
    made.tracked.push_back(true);
    f.self = f.load(f.temporary());
  }
  for (const ParmVarDecl* parameter : decl.parameters()) {
    const QualType type = parameter->getType();
    const Id slot = f.temporary();
    const bool keeps = type->isIntegralOrEnumerationType() && f.changed.count(parameter) == 0;
    made.tracked.push_back(is_pointer(type) || is_object(type) || keeps);
    f.locals[parameter] = type->isReferenceType() || is_object(type) ? f.load(slot) : slot;
    if (keeps) f.numbers[parameter] = f.load(slot);
  }
  if (method != nullptr && method->getParent()->isLambda() && made.method) {
    llvm::DenseMap<const ValueDecl*, FieldDecl*> captures;
    FieldDecl* self = nullptr;
    method->getParent()->getCaptureFields(captures, self);
    const auto captured = [&](const FieldDecl& field, bool by_address) {
      return by_address ? f.load(member(f, f.self, &field)) : member(f, f.self, &field);
    };
    for (const auto& [variable, field] : captures) {
      f.locals[variable] = captured(*field, field->getType()->isReferenceType());
    }
    if (self != nullptr) f.self = captured(*self, self->getType()->isPointerType());
  } else if (made.method) {
    add_variable(f, "this", f.local(1), method->getThisType());
  }
  for (const ParmVarDecl* parameter : decl.parameters()) {
    add_variable(f, name_of(*parameter), f.locals[parameter],
                 parameter->getType().getNonReferenceType());
    array_lengths(f, parameter->getOriginalType());
  }
}

static void lower_initializers(Body& f, const CXXConstructorDecl& constructor) {
  f.layouts.record_name(*constructor.getParent());
  for (const CXXCtorInitializer* initializer : constructor.inits()) {
    Id object = f.self;
    QualType type = initializer->getInit()->getType();
    if (const auto* indirect = initializer->getIndirectMember()) {
      for (const auto* link : indirect->chain()) object = member(f, object, cast<FieldDecl>(link));
      type = indirect->getType();
    } else if (const auto* field = initializer->getMember()) {
      object = member(f, object, field);
      type = field->getType();
    }
    full_expression(f, [&] { initialize(f, object, type, initializer->getInit()); });
  }
  if (has_a_base_twice(*constructor.getParent()) && !f.map.is_system(constructor)) {
    f.program.unsupported = "'" + name_of(*constructor.getParent()) +
                            "' has one base class twice, and their members are not told apart";
  }
  for (const CXXMethodDecl* method : constructor.getParent()->methods()) {
    if (!method->isVirtual() || is_pure_virtual(*method) || f.map.is_system(*method)) continue;
    for (const Id slot : virtual_slots(f, f.self, *method)) f.store(slot, f.address_of(*method));
  }
}

std::string unparsed(const Body& f) {
  return "Clang cannot parse all of '" + f.function.name + "', and says: " + f.map.first_error();
}

static void lower_definition(Body& f, const FunctionDecl& decl, bool parsed) {
  Function& made = f.function;
  const auto* method = dyn_cast<CXXMethodDecl>(&decl);
  const auto* constructor = dyn_cast<CXXConstructorDecl>(&decl);
  const bool special = constructor != nullptr || isa<CXXDestructorDecl>(decl);
  const bool lambda = method != nullptr && method->getParent()->isLambda();
  f.editable = !made.system && !lambda && !decl.isConstexpr() && !decl.isImplicit() &&
               !decl.isDefaulted() && !decl.getLocation().isMacroID();
  // A probe has a static variable, which C does not allow in a function that is only `inline`.
  f.probed =
      f.editable &&
      (f.ast.getLangOpts().CPlusPlus || !decl.isInlined() || decl.getStorageClass() == SC_Static) &&
      !decl.hasAttr<OMPDeclareTargetDeclAttr>() && !decl.hasAttr<OMPDeclareSimdDeclAttr>();
  if (made.in_header) {
    const FunctionDecl* pattern = decl.getTemplateInstantiationPattern();
    const auto begin = (pattern != nullptr ? pattern : &decl)->getInnerLocStart();
    f.editable = f.editable && !special && !begin.isMacroID() && !decl.hasAttrs() &&
                 !decl.isVariadic() && (method == nullptr || !method->isVirtual()) &&
                 f.ast.getLangOpts().CPlusPlus;
    if (f.editable) made.attribute = f.location_of(begin);
    made.is_inline = decl.isInlined();
  }
  find_changed(decl.getBody(), f.changed);
  if (constructor != nullptr) {
    for (const auto* each : constructor->inits()) find_changed(each->getInit(), f.changed);
  }
  lower_parameters(f, decl);

  if (!parsed) {
    f.havoc(unparsed(f));
    f.broken = true;
    f.editable = false;
  }
  if (has_explicit_object(decl)) f.havoc("an explicit object parameter is not followed");
  if (lambda && method->isLambdaStaticInvoker()) {
    const Id callee = f.address_of(*method->getParent()->getLambdaCallOperator());
    f.emit(op::Call{callee, forwarded(f, {f.number(0)}, 0), f.load(f.local(0)), object_result});
  }
  if (constructor != nullptr) lower_initializers(f, *constructor);
  lower_statement(f, decl.getBody());
  if (const auto* destructor = dyn_cast<CXXDestructorDecl>(&decl)) {
    f.emit(op::Label{return_label});
    const CXXRecordDecl* record = destructor->getParent();
    const auto parts = parts_of(record->isUnion() ? nullptr : record);
    for (const auto& [type, field] : llvm::reverse(parts))
      destroy(f, member(f, f.self, field), type);
  }
}

void lower_function(Body& f, bool parsed) {
  f.location = f.function.location;
  const Ids parts = f.collect([&] { lower_definition(f, *f.decl, parsed); });
  f.function.body = f.program.statements.add({op::Sequence{parts}, f.function.location});
}

}  // namespace apio::cc::lowering
