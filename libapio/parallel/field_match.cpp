#include "parallel/field_match.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using format::LayoutKind;

std::string describe(const format::Layout& layout, format::Type type, int components) {
  const std::string shape = format::describe(layout.shape);
  std::string cells = (layout.has_ids() ? "a list of " : "a box of ") + shape;
  if (layout.kind == LayoutKind::particles) cells = shape + " particles";
  if (layout.sparse()) cells = fmt::format("blocks in {} refined by {}", shape, layout.refinement);
  return fmt::format("{} with {} x {}", cells, components, format::name_of(type));
}

// The length of a list depends on how many ids the ranks share, and is checked with those. A box is
// the same as blocks of level 0 that fill it.
bool same_cells(const Layout& wanted, const format::Layout& stored, int stored_levels) {
  const format::Layout& mine = wanted.global;
  if (mine.has_ids()) return stored.has_ids();
  if (mine.kind == LayoutKind::particles)
    return stored.kind == mine.kind || stored.kind == LayoutKind::numbered;
  if (stored.has_ids() || stored.kind == LayoutKind::particles || stored.shape != mine.shape)
    return false;
  if (!mine.sparse()) return stored_levels == 1;
  return stored_levels == 1 || stored.refinement == mine.refinement;
}

}  // namespace

std::string list_names(const std::vector<std::string>& names) {
  return names.empty() ? "none" : fmt::format("'{}'", fmt::join(names, "', '"));
}

std::vector<std::string> field_names(const format::Schema& schema) {
  std::vector<std::string> names;
  for (const format::Array& array : schema.arrays) {
    if (!array.holds_ids() && schema.layouts[array.layout].level == 0) names.push_back(array.name);
  }
  return names;
}

std::vector<std::string> value_names(const format::Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.values.size());
  for (const format::Value& value : schema.values) names.push_back(value.name);
  return names;
}

std::optional<std::size_t> match_field(format::Reader& reader, const Field& field, bool allowed) {
  const format::Schema& schema = reader.schema();
  const auto index = reader.find_field(field.name);
  if (!index && allowed) return std::nullopt;
  if (!index) {
    fail(Code::mismatch,
         "the program has field '{}', but '{}' has not; it has {}. With absent=keep, the field "
         "stays as it is",
         field.name, reader.path(), list_names(field_names(schema)));
  }
  const format::Array& array = schema.arrays[*index];
  const format::Layout& stored = schema.layouts[array.layout];
  const format::Layout& wanted = field.layout->global;
  if (!same_cells(*field.layout, stored, schema.levels_of(*index)) || array.type != field.type ||
      array.components != field.components) {
    fail(Code::mismatch, "field '{}' is {} in the program, but {} in '{}'", field.name,
         describe(wanted, field.type, field.components),
         describe(stored, array.type, array.components), reader.path());
  }
  if (schema.is_rounded(field.name)) {
    fail(Code::mismatch,
         "field '{}' of '{}' is rounded by bits or tolerance, so it does not restore; "
         "apio_read_box reads it",
         field.name, reader.path());
  }
  if (wanted.kind == LayoutKind::particles && wanted.shape != stored.shape) {
    fail(Code::mismatch,
         "the ranks' counts of particles for field '{}' add up to {}, but '{}' has {}; "
         "apio_read_shape gives that total",
         field.name, wanted.shape[0], reader.path(), stored.shape[0]);
  }
  if (field.address.device && field.address.device->store == nullptr) {
    fail(Code::argument, "device field '{}' cannot be restored, since it has NULL for store",
         field.name);
  }
  return index;
}

std::optional<std::size_t> match_value(const format::Reader& reader, const format::Value& value,
                                       bool allowed) {
  const auto& values = reader.schema().values;
  const auto stored = std::find_if(values.begin(), values.end(),
                                   [&](const auto& each) { return each.name == value.name; });
  if (stored == values.end() && allowed) return std::nullopt;
  if (stored == values.end()) {
    fail(Code::mismatch, "the program has value '{}', but '{}' has not; it has {}", value.name,
         reader.path(), list_names(value_names(reader.schema())));
  }
  if (stored->type != value.type || stored->count != value.count) {
    fail(Code::mismatch, "value '{}' is {} x {} in the program, but {} x {} in '{}'", value.name,
         value.count, format::name_of(value.type), stored->count, format::name_of(stored->type),
         reader.path());
  }
  return static_cast<std::size_t>(stored - values.begin());
}

void require_cells(format::Reader& reader, std::size_t array, int level, const base::Box& box) {
  const format::Schema& schema = reader.schema();
  if (level < schema.levels_of(array) &&
      (!schema.layout_of(array).sparse() ||
       reader.box_index(schema.arrays[array + level].layout).cells_in(box) ==
           base::volume(box.count))) {
    return;
  }
  fail(Code::mismatch,
       "'{}' has no block of field '{}' for some cells of level {} with start ({}) and count {}; "
       "apio_read_blocks lists those that it has",
       reader.path(), schema.arrays[array].name, level, format::describe_cell(box.start),
       format::describe(box.count));
}

}  // namespace apio::runtime
