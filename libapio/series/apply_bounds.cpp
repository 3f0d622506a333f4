#include "series/apply_bounds.hpp"

#include <fmt/ranges.h>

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

base::Bound both(const base::Bound& a, const base::Bound& b) {
  if (a.exact() || b.exact()) return {};
  const auto [fewer, more] = std::minmax(a.bits, b.bits);
  const auto [less, greater] = std::minmax(a.tolerance, b.tolerance);
  return {more == base::Bound::all_bits ? fewer : more, less == 0 ? greater : less};
}

base::Bound asked_for(const Bounds& bounds, const format::Schema& schema,
                      const std::set<std::string>& positions, const std::string& field) {
  if (bounds.names(field)) return bounds.of(field);
  std::optional<base::Bound> named;
  bool places = positions.count(field) != 0;
  for (const auto& [name, fields] : schema.vectors) {
    if (std::count(fields.begin(), fields.end(), field) == 0) continue;
    places = places || positions.count(name) != 0;
    if (bounds.names(name)) named = both(named.value_or(bounds.of(name)), bounds.of(name));
  }
  return named.value_or(places ? base::Bound() : bounds.of(""));
}

}  // namespace

void check_names(const Bounds& bounds, const format::Schema& schema) {
  if (bounds.bits.empty() && bounds.tolerances.empty()) return;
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
