// The variables in scope, and the ways to spell an array from each: the operands for --apio-auto.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

constexpr int longest_path = 7;

// Without a type, it only hides others of its name.
inline void Lowering::add_variable(const std::string& name, Id address, QualType type) {
  if (name.empty() || (body_.decl != nullptr && !body_.editable)) return;
  // The compiler's own, as in a range-based for.
  const clang::RecordDecl* record = type.isNull() ? nullptr : type->getAsRecordDecl();
  const bool usable =
      !type.isNull() && !starts_with(name, "__") && (record == nullptr || !is_openfoam(*record));
  body_.scope = program_.variables.add(
      {name, address, usable ? projections_of(type, longest_path) : 0, body_.scope});
}

// Whether the expression may test an index, which fails on a rank whose array is empty.
inline bool Lowering::checks_bounds(const Expr* source, int depth) const {
  return !walk(source, [&](const clang::Stmt& part) {
    const auto* call = dyn_cast<clang::CallExpr>(&part);
    if (call == nullptr) return true;
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return false;
    if (is_std(*callee)) {
      return name_of(*callee) != "at" && (name_of(*callee) != "operator[]" || !is_hardened());
    }
    const Expr* result = sole_result(*callee);
    return result != nullptr && depth > 0 && !checks_bounds(result, depth - 1);
  });
}

inline bool Lowering::is_hardened() const {
  return context_.Idents.get("_GLIBCXX_ASSERTIONS").hasMacroDefinition();
}

// A public method that only returns something, and takes no argument but indices.
inline void Lowering::add_accessor(Projections& projections, const clang::CXXMethodDecl& method,
                                   int depth) {
  const Expr* result = sole_result(method);
  const QualType type = method.getReturnType();
  if (result == nullptr || !method.isInstance() || method.isVirtual() ||
      !(type->isPointerType() || type->isLValueReferenceType()) || method.isDeprecated() ||
      result->HasSideEffects(context_, false) || type->getPointeeType().isVolatileQualified() ||
      checks_bounds(result, depth)) {
    return;
  }
  std::string zeros;
  for (const auto* parameter : method.parameters()) {
    if (!parameter->getType()->isIntegerType() || parameter->getType()->isEnumeralType()) return;
    zeros += zeros.empty() ? "0" : ", 0";
  }
  // With another of its name and number of parameters, a 0 might be ambiguous.
  for (const auto* other : method.getParent()->lookup(method.getDeclName())) {
    const auto* overload = other->getAsFunction();
    if (overload == nullptr ||
        (overload->getNumParams() == method.getNumParams() && !zeros.empty() &&
         !context_.hasSameType(overload->getParamDecl(0)->getType(),
                               method.getParamDecl(0)->getType()))) {
      return;
    }
  }
  Projection projection{Projection::Kind::accessor, 0, 0, "",
                        "." + name_of(method) + "(" + zeros + ")"};
  if (method.getOverloadedOperator() == clang::OO_Subscript) projection.suffix = "[0]";
  if (method.getOverloadedOperator() == clang::OO_Call) projection.suffix = "(" + zeros + ")";
  if (isa<clang::CXXConversionDecl>(method)) return;
  const QualType target = type->getPointeeType();
  if (holds_pointers(target) || target->isArrayType()) {
    projection.projections = projections_of(target, depth - 1);
    if (projection.projections == 0) return;
    projection.prefix = type->isPointerType() ? "*" : "";
  } else if (type->isReferenceType()) {
    if (zeros.empty()) return;
    projection.prefix = "&";
  }
  projection.detail = function(method);
  projections.push_back(projection);
}

inline void Lowering::add_members(Projections& projections, const clang::RecordDecl& record,
                                  const clang::RecordDecl& whole, bool constant, int depth) {
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(body_.decl);
  const clang::RecordDecl* inside = method != nullptr ? method->getParent() : nullptr;
  const auto reachable = [&](const clang::NamedDecl& decl) {
    const auto access = decl.getAccess();
    return (&record == &whole || whole.lookup(decl.getDeclName()).empty()) &&
           (access == clang::AS_public || access == clang::AS_none || inside == &record ||
            (access == clang::AS_protected && inside == &whole));
  };
  for (const clang::FieldDecl* field : record.fields()) {
    if (!reachable(*field) || field->getName().empty() || record.isUnion()) continue;
    const QualType type = field->getType();
    Id inner = projections_of(
        constant && !type->isReferenceType() ? type.withConst() : type.getNonReferenceType(),
        depth - 1);
    if (inner == 0) continue;
    if (type->isReferenceType())
      inner = program_.projections.add({{Projection::Kind::follow, 0, inner, "", ""}});
    projections.push_back(
        {Projection::Kind::member, key_of(*field), inner, "", "." + name_of(*field)});
  }
  const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record);
  if (derived == nullptr) return;
  for (const clang::CXXMethodDecl* each : derived->methods()) {
    if (reachable(*each) && (each->isConst() || !constant)) add_accessor(projections, *each, depth);
  }
  for (const auto& base : derived->bases()) {
    const clang::RecordDecl* parent = base.getType()->getAsRecordDecl();
    if (base.getAccessSpecifier() == clang::AS_public && parent != nullptr && !is_system(*parent)) {
      add_members(projections, *parent->getDefinition(), whole, constant, depth);
    }
  }
}

inline Id Lowering::projections_of(QualType type, int depth) {
  using Kind = Projection::Kind;
  if (depth == 0 || !(is_object(type) || type->isPointerType()) || type->isFunctionPointerType())
    return 0;
  const QualType named = type->isPointerType() ? type->getPointeeType() : type;
  if (context_.getBaseElementType(named).isVolatileQualified()) return 0;
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(body_.decl);
  const std::tuple<void*, const void*, int> key{type.getCanonicalType().getAsOpaquePtr(),
                                                method != nullptr ? method->getParent() : nullptr,
                                                depth};
  if (const auto known = known_.find(key); known != known_.end()) return known->second;

  Projections projections;
  const auto add_elements = [&](Kind kind, QualType element, std::int64_t count) {
    const Id inner = projections_of(element, depth - 1);
    Projections elements;
    for (Id i = 0; i < std::min(count, longest_unrolled) && inner != 0; ++i) {
      elements.push_back({Kind::element, i, inner, "", "[" + std::to_string(i) + "]"});
    }
    if (inner != 0)
      projections.push_back({kind, 0, program_.projections.add(std::move(elements)), "", ""});
  };
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const Model model = model_of(record);
  if (const auto* array = context_.getAsArrayType(type)) {
    const auto* fixed = dyn_cast<clang::ConstantArrayType>(array);
    if (!holds_pointers(type)) projections.push_back({Kind::array, 0, 0, "", ""});
    if (holds_pointers(type) || array->getElementType()->isArrayType()) {
      add_elements(Kind::array, array->getElementType(),
                   fixed != nullptr ? fixed->getSExtSize() : 1);
    }
  } else if (type->isPointerType()) {
    const QualType target = type->getPointeeType();
    if (!holds_pointers(target)) projections.push_back({Kind::pointer, 0, 0, "", ""});
    if (target->isPointerType()) {
      add_elements(Kind::follow, target, longest_unrolled);
    } else if (const Id inner = target->isRecordType() ? projections_of(target, depth - 1) : 0) {
      projections.push_back({Kind::follow, 0, inner, "*", ""});
    }
  } else if (has_buffer(model)) {
    const QualType held = first_argument(*record);
    const QualType element = context_.getBaseElementType(held);
    if (!holds_pointers(element) && name_of(*record) == "valarray") {
      if (!is_hardened()) projections.push_back({Kind::buffer, 0, 0, "&", "[0]"});
    } else if (!holds_pointers(element)) {
      projections.push_back(
          {Kind::buffer, 0, 0, "", model == Model::vector ? ".data()" : ".get()"});
    } else if (model == Model::vector || held->isArrayType()) {
      add_elements(Kind::buffer, type.isConstQualified() ? element.withConst() : element,
                   longest_unrolled);
    } else if (const Id inner = projections_of(element, depth - 1)) {
      projections.push_back({Kind::buffer, 0, inner, "*", ""});
    }
  } else if (record->getDefinition() != nullptr && is_std(*record) && name_of(*record) == "array") {
    const auto* fixed =
        context_.getAsConstantArrayType(record->getDefinition()->field_begin()->getType());
    if (!holds_pointers(type)) {
      projections.push_back({Kind::array, 0, 0, "", ".data()"});
    } else if (fixed != nullptr) {
      const QualType element = fixed->getElementType();
      add_elements(Kind::array, type.isConstQualified() ? element.withConst() : element,
                   fixed->getSExtSize());
    }
  } else if (record->getDefinition() != nullptr && !is_system(*record) &&
             !is_in_namespace(*record, "apio")) {
    add_members(projections, *record->getDefinition(), *record->getDefinition(),
                type.isConstQualified(), depth);
  }
  return known_[key] = projections.empty() ? 0 : program_.projections.add(std::move(projections));
}

}  // namespace apio::cc
