#include "fields/annotations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/checksum.hpp"
#include "format/manifest.hpp"

namespace apio::runtime {

using base::Code;
using base::fail;

format::Type read_type(int type, const char* name) {
  for (const format::Type known : format::all_types) {
    if (type == static_cast<int>(known)) return known;
  }
  fail(Code::argument, "'{}' has type {}, which is not an apio_type", name, type);
}

void check_count(int count, int most, const char* what, const char* name) {
  if (count < 1 || count > most) {
    fail(Code::argument, "'{}' has {} {}, which must be 1 to {}", name, what, count, most);
  }
}

namespace {

format::Attribute read_attribute(const AttributeArguments& given) {
  if (given.key == nullptr) fail(Code::argument, "the key is NULL");
  format::check_key(given.key);
  if (format::Attribute{"", given.key, {}, {}}.is_bound())
    base::fail(base::Code::argument, "the key '{}' is kept for the file format", given.key);
  if (given.data == nullptr) fail(Code::argument, "the data of attribute '{}' is NULL", given.key);
  format::Attribute attribute{
      given.owner != nullptr ? given.owner : "", given.key, std::nullopt, {}};
  std::size_t size = 0;
  if (given.type) {
    attribute.type = read_type(*given.type, given.key);
    check_count(given.count, format::most_attribute_numbers, "count", given.key);
    size = size_of(*attribute.type) * static_cast<std::size_t>(given.count);
  } else if ((size = strnlen(static_cast<const char*>(given.data), format::longest_text + 1)) >
             format::longest_text) {
    fail(Code::argument, "the text of attribute '{}' has over {} MiB", given.key,
         format::longest_text >> 20);
  }
  const auto* bytes = static_cast<const std::byte*>(given.data);
  attribute.bytes.assign(bytes, bytes + size);
  return attribute;
}

std::vector<std::string> read_names(const char* const* names, int count, const std::string& of) {
  if (count > format::most_named_components) {
    fail(Code::argument, "'{}' has {} components, and at most {} can have names", of, count,
         format::most_named_components);
  }
  if (names == nullptr || std::count(names, names + count, nullptr) != 0) {
    fail(Code::argument, "'{}' needs {} names, and none of them NULL", of, count);
  }
  std::set<std::string_view> seen;
  for (int i = 0; i < count; ++i) {
    format::check_name(names[i]);
    if (!seen.insert(names[i]).second)
      fail(Code::argument, "'{}' has the component '{}' twice", of, names[i]);
  }
  return {names, names + count};
}

}  // namespace

void Annotations::set_attribute(Team& team, const AttributeArguments& given, const Check& check) {
  format::Attribute attribute;
  team.together([&] {
    check();
    attribute = read_attribute(given);
    if (attributes_.size() >= format::most_attributes &&
        attributes_.count({attribute.owner, attribute.key}) == 0) {
      fail(Code::argument, "a stream holds at most {} attributes", format::most_attributes);
    }
  });
  team.require_same(
      "an attribute",
      fmt::format("'{}' of {} ({} x {}, with hash {:016x})", attribute.key,
                  attribute.owner.empty() ? "the snapshot" : "'" + attribute.owner + "'",
                  attribute.count(), attribute.type ? name_of(*attribute.type) : "text",
                  base::checksum(attribute.bytes.data(), attribute.bytes.size())));
  const auto [known, is_new] = attributes_.try_emplace({attribute.owner, attribute.key});
  if (!is_new && known->second.type == attribute.type && known->second.bytes == attribute.bytes)
    return;
  known->second = std::move(attribute);
  ++version_;
}

void Annotations::name_components(Team& team, const char* const* names,
                                  const std::function<const Field&()>& field) {
  std::vector<std::string> given;
  team.together([&] { given = read_names(names, field().components, field().name); });
  team.require_same("the names of components",
                    fmt::format("{} for '{}'", fmt::join(given, ", "), field().name));
  if (std::exchange(component_names_[field().name], given) != given) ++version_;
}

void Annotations::add_vector(Team& team, const char* name, int count, const char* const* fields,
                             const std::function<const Field&(const char*)>& find,
                             const Check& check) {
  format::Vector vector;
  team.together([&] {
    check();
    if (count < 2)
      fail(Code::argument, "vector '{}' has {} fields, and needs at least 2", name, count);
    vector = {name, read_names(fields, count, name)};
    const Field& first = find(fields[0]);
    for (int i = 0; i < count; ++i) {
      const Field& field = find(fields[i]);
      if (field.components != 1) {
        fail(Code::argument,
             "the fields of vector '{}' must each have one component, and '{}' has {}", name,
             field.name, field.components);
      }
      const format::Layout& layout = field.layout->global;
      const bool like =
          field.layout == first.layout ||
          (layout.kind == format::LayoutKind::box && first.layout->global.kind == layout.kind &&
           first.layout->global.shape == layout.shape);
      if (field.type != first.type || !like) {
        fail(Code::argument,
             "the fields of vector '{}' need one type, and one layout or boxes of one global "
             "shape; '{}' and '{}' differ",
             name, first.name, field.name);
      }
    }
  });
  team.require_same("a vector", fmt::format("'{}' ({})", name, fmt::join(vector.fields, ", ")));
  vectors_.push_back(std::move(vector));
  ++version_;
}

const format::Vector* Annotations::find_vector(const std::string& name) const {
  const auto found = std::find_if(vectors_.begin(), vectors_.end(),
                                  [&](const format::Vector& each) { return each.name == name; });
  return found != vectors_.end() ? &*found : nullptr;
}

void Annotations::add_to(format::Schema& schema) const {
  for (format::Array& array : schema.arrays) {
    const auto names = component_names_.find(array.name);
    if (names != component_names_.end()) array.component_names = names->second;
  }
  schema.vectors = vectors_;
  for (const auto& [where, attribute] : attributes_) schema.attributes.push_back(attribute);
}

}  // namespace apio::runtime
