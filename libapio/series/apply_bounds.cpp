#include "series/apply_bounds.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "format/rounding.hpp"

namespace apio::series {
namespace {

template <class Number>
void add_attribute(format::Schema& schema, const std::string& field, const char* key,
                   format::Type type, Number number) {
  const auto* bytes = reinterpret_cast<const std::byte*>(&number);
  schema.attributes.push_back({field, key, type, {bytes, bytes + sizeof number}});
}

base::Bound asked_for(const Bounds& bounds, const format::Schema& schema,
                      const std::set<std::string>& positions, const std::string& field) {
  std::vector<std::string> names{field};
  for (const format::Vector& vector : schema.vectors) {
    if (std::count(vector.fields.begin(), vector.fields.end(), field) > 0)
      names.push_back(vector.name);
  }
  bool places = false;
  for (const std::string& name : names) {
    if (bounds.names(name)) return bounds.of(name);
    places = places || positions.count(name) != 0;
  }
  return places ? base::Bound() : bounds.of("");
}

}  // namespace

void check_names(const Bounds& bounds, const format::Schema& schema) {
  std::set<std::string> known{""};
  for (const format::Array& array : schema.arrays) known.insert(array.name);
  for (const format::Vector& vector : schema.vectors) known.insert(vector.name);
  const auto check = [&](const char* option, const auto& values) {
    for (const auto& [name, value] : values) {
      if (known.count(name) != 0) continue;
      base::fail(base::Code::argument,
                 "{} names '{}', which is no field or vector; there are '{:.1000}'", option, name,
                 fmt::to_string(fmt::join(std::next(known.begin()), known.end(), "', '")));
    }
  };
  check("bits", bounds.bits);
  check("tolerance", bounds.tolerances);
}

void apply_bounds(const Bounds& bounds, format::Schema& schema) {
  if (!bounds.lossy()) return;
  std::set<std::string> positions;
  for (const format::Layout& layout : schema.layouts) {
    if (layout.mesh) positions.insert(layout.mesh->positions);
  }
  for (format::Array& array : schema.arrays) {
    array.bound = format::bound_for(array.type, asked_for(bounds, schema, positions, array.name));
    if (schema.layouts[array.layout].level > 0) continue;
    if (array.bound.bits != base::Bound::all_bits) {
      add_attribute(schema, array.name, format::bits_key, format::Type::i32, array.bound.bits);
    }
    if (array.bound.tolerance != 0) {
      add_attribute(schema, array.name, format::tolerance_key, format::Type::f64,
                    array.bound.tolerance);
    }
  }
}

}  // namespace apio::series
