// Defines Layouts.
#include "frontend/lower/unit.hpp"

namespace apio::cc::lowering {

Id Layouts::record_name(const RecordDecl& record) {
  Id& id = names_[&record];
  if (id != 0) return id;
  const QualType type = type_of(record);
  std::string name = name_of(record);
  if (isa<ClassTemplateSpecializationDecl>(record)) {
    name = type.getAsString();
  } else if (const auto* alias = record.getTypedefNameForAnonDecl()) {
    name = name_of(*alias);
  }
  // Two scopes or sources may give one name to different structs.
  for (const FieldDecl* field : record.fields()) {
    name += "," + name_of(*field) + "/" + std::to_string(size_of(ast_, field->getType()));
  }
  id = program_.name(digest(name + "/" + std::to_string(size_of(ast_, type))));

  const auto* derived = dyn_cast<CXXRecordDecl>(&record);
  if (derived == nullptr || !derived->hasDefinition() || derived->getNumBases() == 0) return id;
  Ids family{id};
  derived->forallBases([&](const CXXRecordDecl* base) {
    family.push_back(record_name(*base));
    return true;
  });
  for (const Id a : family) {
    for (const Id b : family) program_.related.emplace(a, b);
  }
  return id;
}

Id Layouts::member_name(const ValueDecl& field) {
  Id& key = names_[&field];
  if (key != 0) return key;
  const auto& record = *cast<RecordDecl>(field.getDeclContext());
  MemberLayout layout{record_name(record), 0, {0}};
  const auto* direct = dyn_cast<FieldDecl>(&field);
  if (direct != nullptr && size_of(ast_, type_of(record)) != 0) {
    layout.offset = static_cast<std::int64_t>(ast_.getFieldOffset(direct) / ast_.getCharWidth());
    layout.sizes.front() = direct->isBitField() ? 1 : size_of(ast_, field.getType());
    for (QualType type = element_of(field.getType()); !type.isNull(); type = element_of(type)) {
      layout.sizes.push_back(size_of(ast_, type));
    }
  }
  std::string name = program_.names[layout.record] + "::" + name_of(field) + "/" +
                     std::to_string(direct != nullptr ? direct->getFieldIndex() : 0) + "@" +
                     std::to_string(layout.offset);
  for (const std::int64_t size : layout.sizes) name += "/" + std::to_string(size);
  key = program_.name(name);
  program_.members[key] = std::move(layout);
  return key;
}

}  // namespace apio::cc::lowering
