#include "listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "console.hpp"
#include "format/grid.hpp"

namespace apio::tool {
namespace {

using format::LayoutKind;

// Of each value or attribute.
constexpr std::size_t numbers_in_text = 4;
constexpr std::size_t numbers_in_json = 64;
constexpr std::size_t letters_in_text = 48;

std::string numbers_as_text(format::Type type, const std::vector<std::byte>& bytes) {
  const std::size_t count = bytes.size() / size_of(type);
  std::string text;
  for (std::size_t at = 0; at < std::min(count, numbers_in_text); ++at) {
    text += (at > 0 ? "," : "") + show(load(type, &bytes[at * size_of(type)]));
  }
  return count > numbers_in_text ? text + ",..." : text;
}

Json numbers_as_json(format::Type type, const std::vector<std::byte>& bytes) {
  Json numbers = Json::array();
  for (std::size_t at = 0; at < std::min(bytes.size() / size_of(type), numbers_in_json); ++at) {
    numbers.push_back(to_json(load(type, &bytes[at * size_of(type)])));
  }
  return numbers;
}

// Adds the lines of an owner's attributes, and returns their records.
Json add_attributes(Listing& listing, const format::Schema& schema, const std::string& owner) {
  Json records = Json::array();
  for (const format::Attribute& attribute : schema.attributes) {
    if (attribute.owner != owner) continue;
    listing.lines.push_back(fmt::format("{} {} = {}", owner.empty() ? "  attribute" : "       ",
                                        attribute.key, show(attribute)));
    Json& record = records.emplace_back(
        Json{{"key", attribute.key}, {"type", attribute.type ? name_of(*attribute.type) : "text"}});
    if (attribute.type) {
      record.update({{"count", attribute.count()},
                     {"numbers", numbers_as_json(*attribute.type, attribute.bytes)}});
    } else {
      record["text"] = attribute.text();
    }
  }
  return records;
}

void add_mesh(Json& field, std::string& line, const format::Layout& layout) {
  const format::Mesh& mesh = *layout.mesh;
  const char* center = mesh.on_points ? "points" : "cells";
  Json& record = field["mesh"] = {{"kind", name_of(mesh.kind)}, {"center", center}};
  line += fmt::format(", on {} {}", name_of(mesh.kind), center);
  if (!mesh.positions.empty()) {
    record["positions"] = mesh.positions;
    line += fmt::format(" at '{}'", mesh.positions);
  }
  if (!format::knows_grid(layout) || base::volume(layout.shape) == 0) return;
  const base::Shape points = format::shape_of_points(layout);
  for (std::size_t axis = points.size(); axis-- > 0;) {
    const double first = format::grid_point(layout, axis, 0);
    const double last = format::grid_point(layout, axis, points[axis] - 1);
    const std::string name(1, "xyz"[points.size() - 1 - axis]);
    field["axes"][name] = {first, last};
    line +=
        fmt::format("{} {} {:.6g}:{:.6g}", axis + 1 == points.size() ? "," : "", name, first, last);
  }
}

// `counted` has the layouts whose counts are in the row already. After the first, a count has the
// name of a field.
Json add_field(Listing& listing, const format::Schema& schema, std::size_t index,
               std::set<std::size_t>& counted) {
  const format::Array& array = schema.arrays[index];
  const format::Layout& layout = schema.layout_of(index);
  std::uint64_t bytes = 0;
  std::vector<std::size_t> blocks;
  for (int level = 0; level < schema.levels_of(index); ++level) {
    bytes += schema.layout_of(index + level).stored_cells() * array.cell_size();
    blocks.push_back(schema.layout_of(index + level).box_count());
  }
  Json field = {{"name", array.name},
                {"type", name_of(array.type)},
                {"layout", layout.has_ids() ? "list" : name_of(layout.kind)},
                {"shape", layout.shape},
                {"components", array.components},
                {"bytes", bytes}};
  const std::string shape = format::describe(layout.shape);
  std::string cells =
      fmt::format("{:>10}  {}{}", show_size(bytes), layout.has_ids() ? "list of " : "", shape);
  std::string count;
  if (layout.kind == LayoutKind::particles) {
    cells = fmt::format("{:>10}  particles", "");
    count = "  particles=" + shape;
  } else if (layout.sparse()) {
    cells = fmt::format("{:>10}  blocks in {}, each level {} times finer", "", shape,
                        layout.refinement);
    count = fmt::format("  blocks={}", fmt::join(blocks, "+"));
    field.update({{"refinement", layout.refinement}, {"blocks", blocks}});
  }
  if (!count.empty() && counted.insert(array.layout).second) {
    if (counted.size() > 1) count.insert(count.find('='), "(" + array.name + ")");
    listing.row += count;
  }
  std::string line = fmt::format("  field {:<12} {:<3} {}", array.name, name_of(array.type), cells);
  if (array.components > 1) line += fmt::format(", {} components", array.components);
  if (!array.component_names.empty()) {
    field["component_names"] = array.component_names;
    line += fmt::format(" ({})", fmt::join(array.component_names, ", "));
  }
  if (layout.mesh) add_mesh(field, line, layout);
  if (const auto& sampling = layout.sampling) {
    field.update({{"start", sampling->start}, {"stride", sampling->stride}});
  }
  listing.lines.push_back(line);
  return field;
}

}  // namespace

std::string show(const format::Attribute& attribute) {
  if (attribute.type) return numbers_as_text(*attribute.type, attribute.bytes);
  const std::string text = attribute.text();
  std::size_t shown = std::min({text.find_first_of("\r\n"), text.size(), letters_in_text});
  if (shown == text.size()) return "'" + text + "'";
  while (shown > 0 && (text[shown] & 0xC0) == 0x80) --shown;  // Not inside a character of UTF-8.
  return fmt::format("'{}...' ({})", text.substr(0, shown), show_size(text.size()));
}

void add_contents(Listing& listing, format::Reader& reader) {
  const format::Schema& schema = reader.schema();
  const auto add = [&](const char* list, Json record) {
    const Json attributes = add_attributes(listing, schema, record["name"]);
    if (!attributes.empty()) record["attributes"] = attributes;
    listing.record[list].push_back(std::move(record));
  };
  for (const char* list : {"fields", "values"}) listing.record[list] = Json::array();
  std::set<std::size_t> counted;
  for (std::size_t i = 0; i < schema.arrays.size(); ++i) {
    if (schema.arrays[i].holds_ids() || schema.layout_of(i).level > 0) continue;
    add("fields", add_field(listing, schema, i, counted));
  }
  for (const format::Vector& vector : schema.vectors) {
    listing.lines.push_back(
        fmt::format("  vector {:<11} ({})", vector.name, fmt::join(vector.fields, ", ")));
    add("vectors", {{"name", vector.name}, {"fields", vector.fields}});
  }
  for (std::size_t i = 0; i < schema.values.size(); ++i) {
    const format::Value& value = schema.values[i];
    const std::vector<std::byte> bytes = reader.read_value(i);
    listing.row += fmt::format("  {}={}", value.name, numbers_as_text(value.type, bytes));
    const auto its = [&](const format::Attribute& each) { return each.owner == value.name; };
    if (std::any_of(schema.attributes.begin(), schema.attributes.end(), its))
      listing.lines.push_back("  value " + value.name);
    add("values", {{"name", value.name},
                   {"type", name_of(value.type)},
                   {"count", value.count},
                   {"numbers", numbers_as_json(value.type, bytes)}});
  }
  if (const Json own = add_attributes(listing, schema, ""); !own.empty())
    listing.record["attributes"] = own;
}

}  // namespace apio::tool
