// A model of std::function. One that holds an object has a copy of it as its buffer, and that
// object's operator() as its target. One that holds a function has that as its plain target.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

static Id slot(Body& f, Id self, Member member) {
  return f.term(Term::member, self, 0, member);
}

// Whether a call passes its arguments and its result in the same way as the std::function's does.
static bool fits(const FunctionProtoType* callee, const RecordDecl& holder) {
  const auto* wanted = first_argument(holder)->getAs<FunctionProtoType>();
  const auto alike = [](QualType a, QualType b) {
    const auto by_address = [](QualType type) {
      return type->isReferenceType() || is_object(type);
    };
    const QualType x = a.getNonReferenceType();
    const QualType y = b.getNonReferenceType();
    return (!holds_pointers(x) && !holds_pointers(y) && !a->isReferenceType() &&
            !b->isReferenceType()) ||
           (by_address(a) == by_address(b) && (a->isReferenceType() || !b->isReferenceType()) &&
            x->getAsRecordDecl() == y->getAsRecordDecl() && is_pointer(x) == is_pointer(y));
  };
  return callee != nullptr && wanted != nullptr &&
         callee->getNumParams() == wanted->getNumParams() &&
         (wanted->getReturnType()->isVoidType() ||
          alike(wanted->getReturnType(), callee->getReturnType())) &&
         std::equal(wanted->param_type_begin(), wanted->param_type_end(),
                    callee->param_type_begin(), alike);
}

static void set(Body& f, Id self, Id object, Id target, Id plain_target) {
  f.emit(op::Write{self});
  f.store(slot(f, self, target_object_member), object);
  f.store(slot(f, self, target_member), target);
  f.store(slot(f, self, plain_target_member), plain_target);
}

// A copy shares the original's object, which is as good unless the object changes its own pointers.
static bool assign(Body& f, const RecordDecl& holder, Id self, const Expr* source) {
  const Id none = f.number(0);
  if (source == nullptr || source->getType()->isNullPtrType())
    return set(f, self, none, none, none), true;
  const QualType type = source->getType();
  const auto* record = type->getAsCXXRecordDecl();
  if (record != nullptr && record->getCanonicalDecl() == holder.getCanonicalDecl()) {
    const Id other = lvalue(f, source);
    f.emit(op::Read{other});
    set(f, self, f.load(slot(f, other, target_object_member)),
        f.load(slot(f, other, target_member)), f.load(slot(f, other, plain_target_member)));
    return true;
  }
  if (type->isFunctionType() || type->isFunctionPointerType()) {
    const QualType function = type->isFunctionType() ? type : type->getPointeeType();
    if (!fits(function->getAs<FunctionProtoType>(), holder)) return false;
    const Id given = evaluate(f, source);
    set(f, self, none, none, source->isGLValue() && type->isPointerType() ? f.load(given) : given);
    return true;
  }
  if (record == nullptr || !record->hasDefinition() || is_std(*record)) return false;
  const std::vector<const FunctionDecl*> operators = call_operators(*record);
  const auto* method = operators.size() == 1 ? dyn_cast<CXXMethodDecl>(operators.front()) : nullptr;
  if (method == nullptr || !method->isInstance() || method->isVirtual() ||
      !fits(method->getType()->getAs<FunctionProtoType>(), holder) ||
      (!method->isConst() && holds_pointers(type))) {
    return false;
  }
  const Id original = actual(f, source).term;
  const Id object = f.temporary();
  f.emit(op::Allocate{object});
  make_element(f, f.load(object), type.getUnqualifiedType(), original, source->isXValue());
  set(f, self, f.load(object), f.address_of(*method), none);
  return true;
}

static Id call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments, Id into) {
  const Location location = f.location;
  std::vector<Actual> actuals;
  for (const Expr* argument : arguments) actuals.push_back(actual(f, argument));
  const QualType type = method.getReturnType();
  const Id result = into != 0 && is_object(type) ? into : f.temporary();
  const auto call_of = [&](Id target, const std::vector<Actual>& given) {
    f.location = location;
    const Id value = call_indirect(f, target, given, type, result);
    if (is_pointer(type)) f.store(result, value);
  };
  const Id target = f.load(slot(f, self, target_member));
  const Id plain_target = f.load(slot(f, self, plain_target_member));
  f.emit(op::Read{self});
  f.choose(
      target,
      [&] {
        std::vector<Actual> all{{f.load(slot(f, self, target_object_member)), true}};
        append(all, actuals);
        call_of(target, all);
      },
      [&] {
        f.choose(
            plain_target, [&] { call_of(plain_target, actuals); }, [&] { f.emit(op::Throw{}); });
      });
  return is_pointer(type) ? f.load(result) : is_object(type) ? result : 0;
}

std::optional<Id> function_call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments,
                                Id into) {
  const RecordDecl& holder = *method.getParent();
  if (!is_std(holder) || name_of(holder) != "function") return std::nullopt;
  if (method.getOverloadedOperator() == OO_Call) return call(f, method, self, arguments, into);
  if (isa<CXXConversionDecl>(method)) return f.emit(op::Read{self}), 0;
  const bool assigns =
      isa<CXXConstructorDecl>(method) || method.getOverloadedOperator() == OO_Equal;
  if (assigns && arguments.size() <= 1 &&
      assign(f, holder, self, arguments.empty() ? nullptr : arguments[0]))
    return self;
  // The library's own code runs, as unseen code, and a later call may be of anything.
  if (assigns) set(f, self, f.anywhere(), f.anywhere(), f.anywhere());
  return std::nullopt;
}

}  // namespace apio::cc::lowering
