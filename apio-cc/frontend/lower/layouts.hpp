// The names of structs and their members, which are the same in every translation unit, and where
// each member lies.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

// In bytes, or 0 if it is not a constant. GNU C moves a void* by bytes.
inline std::int64_t Lowering::size_of(QualType type) const {
  if (type.isNull() || type->isDependentType() || type->containsErrors()) return 0;
  if (type->isVoidType()) return 1;
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (type->isIncompleteType() || type->isFunctionType() || type->isPlaceholderType() ||
      type->isUndeducedType() || (record != nullptr && record->isInvalidDecl()) ||
      !type->isConstantSizeType()) {
    return 0;
  }
  return context_.getTypeSizeInChars(type).getQuantity();
}

inline Id Lowering::record_name(const clang::RecordDecl& record) {
  Id& id = keys_[&record];
  if (id != 0) return id;
  const QualType type = context_.getRecordType(&record);
  std::string name = name_of(record);
  if (isa<clang::ClassTemplateSpecializationDecl>(record)) {
    name = type.getAsString();
  } else if (const auto* alias = record.getTypedefNameForAnonDecl()) {
    name = name_of(*alias);
  }
  // Two scopes or sources may give one name to different structs.
  for (const clang::FieldDecl* field : record.fields()) {
    name += "," + name_of(*field) + "/" + std::to_string(size_of(field->getType()));
  }
  id = program_.name(name + "/" + std::to_string(size_of(type)));

  const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record);
  if (derived == nullptr || !derived->hasDefinition() || derived->getNumBases() == 0) return id;
  Ids family{id};
  derived->forallBases([&](const clang::CXXRecordDecl* base) {
    family.push_back(record_name(*base));
    return true;
  });
  for (const Id a : family) {
    for (const Id b : family) program_.related.emplace(a, b);
  }
  return id;
}

// A pointer to the object. The members of a small struct in an array all have the element's name.
inline Id Lowering::pointer_to(Id object) {
  for (Id part = object; program_.terms[part].kind == T::component; part = program_.terms[part].a) {
    const auto member = static_cast<Id>(program_.terms[part].value);
    if (program_.members.at(member).offset != 0) return term(T::interior, object);
  }
  return object;
}

inline Id Lowering::offset(Id pointer, Id by, QualType element) {
  const bool is_zero = program_.terms[by].kind == T::number && program_.terms[by].value == 0;
  // How far a row of a variable-length array reaches is not known.
  if (!element.isNull() && element->isVariableArrayType() && !is_zero) return any_of(pointer);
  return term(T::offset, pointer, by, size_of(element));
}

// The type of the elements of an array or a std::array; or null.
inline QualType element_of(QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record != nullptr && is_std(*record) && name_of(*record) == "array") {
    return first_argument(*record);
  }
  return type->isArrayType() ? type->getAsArrayTypeUnsafe()->getElementType() : QualType();
}

inline Id Lowering::key_of(const clang::ValueDecl& field) {
  Id& key = keys_[&field];
  if (key != 0) return key;
  const auto& record = *llvm::cast<clang::RecordDecl>(field.getDeclContext());
  MemberLayout layout{record_name(record), 0, {0}};
  const auto* direct = dyn_cast<clang::FieldDecl>(&field);
  if (direct != nullptr && size_of(context_.getRecordType(&record)) != 0) {
    layout.offset =
        static_cast<std::int64_t>(context_.getFieldOffset(direct) / context_.getCharWidth());
    layout.sizes.front() = direct->isBitField() ? 1 : size_of(field.getType());
    for (QualType type = element_of(field.getType()); !type.isNull(); type = element_of(type)) {
      layout.sizes.push_back(size_of(type));
    }
  }
  std::string name = std::to_string(layout.record) + "::" + name_of(field) + "/" +
                     std::to_string(direct != nullptr ? direct->getFieldIndex() : 0) + "@" +
                     std::to_string(layout.offset);
  for (const std::int64_t size : layout.sizes) name += "/" + std::to_string(size);
  key = program_.name(name);
  program_.members[key] = std::move(layout);
  return key;
}

}  // namespace apio::cc
