// Defines AccessPaths.
#include "frontend/lower/unit.hpp"

namespace apio::cc::lowering {

// Whether the expression may test an index, which fails on a rank whose array is empty.
static bool checks_bounds(const Expr* source, bool hardened, int depth) {
  return !all_of(nodes_in<CallExpr>(source), [&](const CallExpr* call) {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return false;
    if (is_std(*callee)) {
      return name_of(*callee) != "at" && (name_of(*callee) != "operator[]" || !hardened);
    }
    const Expr* result = sole_result(*callee);
    return result != nullptr && depth > 0 && !checks_bounds(result, hardened, depth - 1);
  });
}

// Adds the method if its body is a single return statement, and its only parameters are indices.
void AccessPaths::add_accessor(Projections& found, const CXXMethodDecl& method, User user,
                               int depth) {
  const Expr* result = sole_result(method);
  const QualType type = method.getReturnType();
  if (result == nullptr || !method.isInstance() || method.isVirtual() ||
      !(type->isPointerType() || type->isLValueReferenceType()) || method.isDeprecated() ||
      result->HasSideEffects(map_.ast, false) || type->getPointeeType().isVolatileQualified() ||
      checks_bounds(result, hardened_, depth)) {
    return;
  }
  std::string zeros;
  for (const auto* parameter : method.parameters()) {
    if (!parameter->getType()->isIntegerType() || parameter->getType()->isEnumeralType()) return;
    zeros += zeros.empty() ? "0" : ", 0";
  }
  // If an overload has as many parameters, a call with zeros might be ambiguous.
  for (const auto* other : method.getParent()->lookup(method.getDeclName())) {
    const auto* overload = other->getAsFunction();
    if (overload == nullptr ||
        (overload->getNumParams() == method.getNumParams() && !zeros.empty() &&
         !map_.ast.hasSameType(overload->getParamDecl(0)->getType(),
                               method.getParamDecl(0)->getType()))) {
      return;
    }
  }
  Projection projection{Projection::accessor, 0, 0, "", "." + name_of(method) + "(" + zeros + ")"};
  if (method.getOverloadedOperator() == OO_Subscript) projection.suffix = "[0]";
  if (method.getOverloadedOperator() == OO_Call) projection.suffix = "(" + zeros + ")";
  if (isa<CXXConversionDecl>(method)) return;
  const QualType target = type->getPointeeType();
  if (holds_pointers(target) || target->isArrayType()) {
    projection.next = projections_of(target, user, depth - 1);
    if (projection.next == 0) return;
    projection.prefix = type->isPointerType() ? "*" : "";
  } else if (type->isReferenceType()) {
    if (zeros.empty()) return;
    projection.prefix = "&";
  }
  projection.key = symbols_.function(method, user.function);
  found.push_back(projection);
}

void AccessPaths::add_members(Projections& found, const RecordDecl& record, const RecordDecl& whole,
                              bool constant, User user, int depth) {
  const auto reachable = [&](const NamedDecl& decl) {
    const auto access = decl.getAccess();
    return (&record == &whole || whole.lookup(decl.getDeclName()).empty()) &&
           (access == AS_public || access == AS_none || user.record == &record ||
            (access == AS_protected && user.record == &whole));
  };
  for (const FieldDecl* field : record.fields()) {
    if (!reachable(*field) || field->getName().empty() || record.isUnion()) continue;
    const QualType type = field->getType();
    Id inner = projections_of(
        constant && !type->isReferenceType() ? type.withConst() : type.getNonReferenceType(), user,
        depth - 1);
    if (inner == 0) continue;
    if (type->isReferenceType()) inner = program_.projections.add({{Projection::follow, 0, inner}});
    found.push_back(
        {Projection::member, layouts_.member_name(*field), inner, "", "." + name_of(*field)});
  }
  const auto* derived = dyn_cast<CXXRecordDecl>(&record);
  if (derived == nullptr) return;
  for (const CXXMethodDecl* each : derived->methods()) {
    if (reachable(*each) && (each->isConst() || !constant)) add_accessor(found, *each, user, depth);
  }
  for (const auto& base : derived->bases()) {
    const RecordDecl* parent = base.getType()->getAsRecordDecl();
    if (base.getAccessSpecifier() == AS_public && parent != nullptr && !map_.is_system(*parent)) {
      add_members(found, *parent->getDefinition(), whole, constant, user, depth);
    }
  }
}

Id AccessPaths::projections_of(QualType type, User user, int depth) {
  if (depth == 0 || !(is_object(type) || type->isPointerType()) || type->isFunctionPointerType())
    return 0;
  const QualType named = type->isPointerType() ? type->getPointeeType() : type;
  if (map_.ast.getBaseElementType(named).isVolatileQualified()) return 0;
  const std::tuple<void*, const void*, int> key{type.getCanonicalType().getAsOpaquePtr(),
                                                user.record, depth};
  if (const auto known = known_.find(key); known != known_.end()) return known->second;

  Projections found;
  const auto add_elements = [&](Projection::Kind kind, QualType element, std::int64_t count) {
    const Id inner = projections_of(element, user, depth - 1);
    Projections elements;
    for (Id i = 0; i < std::min(count, longest_unrolled) && inner != 0; ++i) {
      elements.push_back({Projection::element, i, inner, "", "[" + std::to_string(i) + "]"});
    }
    if (inner != 0) found.push_back({kind, 0, program_.projections.add(std::move(elements))});
  };
  const RecordDecl* record = type->getAsRecordDecl();
  const Model model = model_of(record);
  if (const auto* array = map_.ast.getAsArrayType(type)) {
    const auto* fixed = dyn_cast<ConstantArrayType>(array);
    if (!holds_pointers(type)) found.push_back({Projection::array, 0, 0});
    if (holds_pointers(type) || array->getElementType()->isArrayType()) {
      add_elements(Projection::array, array->getElementType(),
                   fixed != nullptr ? length_of(*fixed) : 1);
    }
  } else if (type->isPointerType()) {
    const QualType target = type->getPointeeType();
    if (!holds_pointers(target)) found.push_back({Projection::pointer, 0, 0});
    if (target->isPointerType()) {
      add_elements(Projection::follow, target, longest_unrolled);
    } else if (const Id inner =
                   target->isRecordType() ? projections_of(target, user, depth - 1) : 0) {
      found.push_back({Projection::follow, 0, inner, "*", ""});
    }
  } else if (has_buffer(model)) {
    const QualType held = first_argument(*record);
    const QualType element = map_.ast.getBaseElementType(held);
    if (!holds_pointers(element) && name_of(*record) == "valarray") {
      if (!hardened_) found.push_back({Projection::buffer, 0, 0, "&", "[0]"});
    } else if (!holds_pointers(element)) {
      found.push_back(
          {Projection::buffer, 0, 0, "", model == Model::vector ? ".data()" : ".get()"});
    } else if (model == Model::vector || held->isArrayType()) {
      add_elements(Projection::buffer, type.isConstQualified() ? element.withConst() : element,
                   longest_unrolled);
    } else if (const Id inner = projections_of(element, user, depth - 1)) {
      found.push_back({Projection::buffer, 0, inner, "*", ""});
    }
  } else if (record->getDefinition() != nullptr && is_std_array(record)) {
    const auto* fixed =
        map_.ast.getAsConstantArrayType(record->getDefinition()->field_begin()->getType());
    if (!holds_pointers(type)) {
      found.push_back({Projection::array, 0, 0, "", ".data()"});
    } else if (fixed != nullptr) {
      const QualType element = fixed->getElementType();
      add_elements(Projection::array, type.isConstQualified() ? element.withConst() : element,
                   length_of(*fixed));
    }
  } else if (record->getDefinition() != nullptr && !map_.is_system(*record) &&
             !is_in_namespace(*record, "apio")) {
    add_members(found, *record->getDefinition(), *record->getDefinition(), type.isConstQualified(),
                user, depth);
  }
  return known_[key] = found.empty() ? 0 : program_.projections.add(std::move(found));
}

}  // namespace apio::cc::lowering
