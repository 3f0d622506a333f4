#include "sample/extractor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "format/grid.hpp"
#include "format/tiles.hpp"
#include "sample/meshes.hpp"

namespace apio::sample {
namespace {

using base::Code;
using base::fail;
using format::LayoutKind;

format::Layout one_block(LayoutKind kind, const base::Shape& shape) {
  format::Layout layout{kind, shape, base::Shape(shape.size())};
  layout.boxes.insert(layout.boxes.end(), shape.begin(), shape.end());
  return layout;
}

// The ids of a numbered list no longer count from 0, so it becomes one with ids.
std::vector<format::Layout> layouts_of(const Cut& cut, const format::Layout& stored) {
  if (!cut.levels.empty()) return cut.levels;
  const LayoutKind kind = stored.has_ids()  ? LayoutKind::list
                          : stored.sparse() ? LayoutKind::box
                                            : stored.kind;
  format::Layout layout = one_block(kind, cut.samples.count);
  layout.mesh = cut.mesh;
  if (cut.entries.empty()) layout.sampling = {cut.samples.start, cut.samples.stride};
  for (std::size_t axis = 0; cut.mesh && cut.mesh->has_axes() && axis < cut.mesh_fields.size();
       ++axis) {
    const std::vector<std::byte>& bytes = cut.mesh_fields[axis].bytes;
    std::memcpy(layout.coordinates.emplace_back(bytes.size() / sizeof(double)).data(), bytes.data(),
                bytes.size());
  }
  return {layout};
}

void read_cut(Source& source, std::size_t array, const Cut& cut, base::Box box, std::byte* out) {
  const format::Layout& stored = source.schema().layout_of(array);
  if (!cut.levels.empty()) {
    for (std::size_t axis = 0; axis < box.start.size(); ++axis)
      box.start[axis] += cut.levels[stored.level].sampling->start[axis];
    return source.read(array, format::Samples::all_of(box), out);
  }
  if (!cut.entries.empty()) {
    return source.gather(array, &cut.entries[box.start[0]], box.count[0], out);
  }
  format::Samples samples{cut.samples.start, box.count, cut.samples.stride};
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    samples.start[axis] += box.start[axis] * samples.stride[axis];
  }
  if (stored.sparse()) return source.read_finest(array, samples, out);
  source.read(array, samples, out);
}

NewSnapshot mesh_snapshot(const std::vector<MeshField>& fields) {
  NewSnapshot mesh;
  mesh.schema.ranks = 1;
  for (const MeshField& field : fields) {
    const format::Array array{field.name, field.type, field.components, mesh.schema.arrays.size()};
    mesh.schema.arrays.push_back(array);
    const auto length = static_cast<std::int64_t>(field.bytes.size() / array.cell_size());
    mesh.schema.layouts.push_back(one_block(LayoutKind::box, {length}));
  }
  mesh.read = [&fields](std::size_t array, const base::Box& box, std::byte* out) {
    const MeshField& field = fields[array];
    const std::size_t cell = size_of(field.type) * field.components;
    std::memcpy(out, &field.bytes[box.start[0] * cell], box.count[0] * cell);
  };
  return mesh;
}

// Those whose owners the extract has.
void add_annotations(format::Schema& schema, const format::Schema& stored) {
  std::set<std::string> owners{""};
  for (const format::Array& array : schema.arrays) owners.insert(array.name);
  for (const format::Value& value : schema.values) owners.insert(value.name);
  for (const format::Vector& vector : stored.vectors) {
    if (schema.arrays_of(vector).empty()) continue;
    schema.vectors.push_back(vector);
    owners.insert(vector.name);
  }
  for (const format::Attribute& attribute : stored.attributes) {
    if (owners.count(attribute.owner) != 0) schema.attributes.push_back(attribute);
  }
}

// Those that a cut of this layout needs beside it. A stored mesh gets them as its own points.
std::vector<std::size_t> positions_needed(const format::Schema& schema,
                                          const format::Layout& layout) {
  return layout.has_stored_mesh() ? std::vector<std::size_t>()
                                  : format::position_arrays(schema, layout);
}

}  // namespace

std::set<std::string> Extractor::wanted_fields(const Source& source) const {
  const format::Schema& schema = source.schema();
  std::set<std::string> all;
  for (const format::Array& array : schema.arrays) all.insert(array.name);
  all.erase("");
  if (selection_.fields.empty()) return all;
  std::set<std::string> wanted = selection_.fields;
  for (const format::Vector& vector : schema.vectors) {
    if (wanted.erase(vector.name) != 0) wanted.insert(vector.fields.begin(), vector.fields.end());
  }
  for (const std::string& name : std::set(wanted)) {
    const std::optional<std::size_t> array = schema.find_field(name);
    if (!array) {
      fail(Code::argument,
           "'{}' has no field '{}'; give --field once for each of those wanted: '{}'",
           source.path(), name, fmt::join(all, "', '"));
    }
    for (const std::size_t positions : positions_needed(schema, schema.layout_of(*array))) {
      if (!for_csv_) wanted.insert(schema.arrays[positions].name);
    }
  }
  return wanted;
}

Extractor::Outcome Extractor::cut_layout(Source& source, std::size_t array) const {
  format::Layout layout = source.schema().layout_of(array);
  const bool has_positions = !positions_needed(source.schema(), layout).empty();
  if (layout.mesh && !layout.mesh->has_axes() && !layout.has_stored_mesh() && !has_positions)
    layout.mesh.reset();
  const auto& region = selection_.region;
  const std::string shape = format::describe(layout.shape);
  if (!region.empty() && region.size() != layout.shape.size()) {
    return {nullptr, fmt::format("its shape, {}, has other axes than the region", shape)};
  }
  base::Box box = format::whole(layout.shape);
  if (base::volume(box.count) == 0) {
    return {
        std::make_shared<Cut>(Cut{
            format::Samples::all_of(box), {}, 1, has_positions ? layout.mesh : std::nullopt, {}}),
        ""};
  }
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    box.start[axis] = region[axis].first;
    box.count[axis] = std::min(region[axis].last, layout.shape[axis]) - region[axis].first;
    if (box.count[axis] <= 0) return {nullptr, "the region lies outside its shape, " + shape};
  }
  const bool listed = layout.mesh && (layout.mesh->kind == format::MeshKind::unstructured ||
                                      layout.mesh->kind == format::MeshKind::scattered);
  // Bounds are indices only in a snapshot that has no coordinates at all.
  const auto& all = source.schema().layouts;
  const bool placed = layout.mesh || std::none_of(all.begin(), all.end(), [](const auto& each) {
                        return each.mesh.has_value();
                      });
  const bool grid = placed && (layout.kind == LayoutKind::box || layout.sparse()) &&
                    layout.shape.size() <= format::most_mesh_axes;
  if (!selection_.bounds.empty() && !listed && !grid) {
    return {nullptr, "it has no mesh, so no place within the bounds"};
  }
  const CutRequest request{source, selection_, for_csv_};
  std::optional<Cut> cut = layout.sparse() ? cut_blocks(request, array, box)
                           : listed        ? cut_unstructured(request, layout, box)
                           : has_positions ? cut_curvilinear(request, layout, box)
                                           : cut_grid(request, layout, box);
  if (!cut) return {nullptr, "it lies outside the bounds"};
  return {std::make_shared<Cut>(std::move(*cut)), ""};
}

// Those with a wanted field. A block layout is there by its level 0.
std::map<std::size_t, Extractor::Outcome> Extractor::cut_layouts(
    Source& source, const std::set<std::string>& wanted) {
  const format::Schema& schema = source.schema();
  std::map<std::size_t, Outcome> outcomes;
  std::map<MeshKey, Outcome> used;
  for (std::size_t i = 0; i < schema.arrays.size(); ++i) {
    const format::Array& array = schema.arrays[i];
    const format::Layout& layout = schema.layout_of(i);
    if (wanted.count(array.name) == 0 || layout.level > 0 || outcomes.count(array.layout) > 0)
      continue;
    if (!layout.has_stored_mesh() || !layout.mesh->positions.empty()) {
      outcomes[array.layout] = cut_layout(source, i);
      continue;
    }
    const MeshKey key{layout.mesh->id, layout.mesh->on_points, layout.shape};
    if (last_.count(key) == 0) last_[key] = cut_layout(source, i);
    outcomes[array.layout] = used[key] = last_[key];
  }
  last_ = std::move(used);

  // The points of a curvilinear grid may have a layout of their own, which must be cut to match.
  for (const auto& [layout, outcome] : std::map(outcomes)) {
    for (const std::size_t array : positions_needed(schema, schema.layouts[layout])) {
      const std::size_t its = schema.arrays[array].layout;
      if (for_csv_ || !outcome.cut || its == layout) continue;
      Cut points = *outcome.cut;
      for (std::int64_t& count : points.samples.count) count += points.mesh->on_points ? 0 : 1;
      points.mesh->on_points = true;
      outcomes[its] = {std::make_shared<Cut>(std::move(points)), ""};
    }
  }
  return outcomes;
}

Extract Extractor::plan(Source& source) {
  const std::set<std::string> wanted = wanted_fields(source);
  const format::Schema& stored = source.schema();
  const std::map<std::size_t, Outcome> outcomes = cut_layouts(source, wanted);

  Extract extract{values_of(source), {}, {}};
  format::Schema& schema = extract.snapshot.schema;
  schema.ranks = 1;
  schema.extract = selection_.describe();
  extract.snapshot.header.extracted_from = source.header().identity();
  std::map<std::size_t, std::size_t> new_layout;
  for (const auto& [layout, outcome] : outcomes) {
    if (!outcome.cut) continue;
    for (format::Layout& level : layouts_of(*outcome.cut, stored.layouts[layout])) {
      new_layout[layout + level.level] = schema.layouts.size();
      schema.layouts.push_back(std::move(level));
      extract.cuts.push_back(outcome.cut);
    }
  }
  std::vector<std::pair<std::size_t, std::shared_ptr<const Cut>>> origins;  // Of each array.
  for (std::size_t i = 0; i < stored.arrays.size(); ++i) {
    const format::Array& array = stored.arrays[i];
    const bool is_wanted = wanted.count(array.name) > 0;
    if (new_layout.count(array.layout) > 0 && (is_wanted || array.holds_ids())) {
      schema.arrays.emplace_back(array).layout = new_layout[array.layout];
      schema.arrays.back().stored_tiles.clear();
      origins.emplace_back(i, extract.cuts[new_layout[array.layout]]);
    } else if (is_wanted && stored.layout_of(i).level == 0) {
      extract.left_out.emplace_back(array.name, outcomes.at(array.layout).cause);
    }
  }
  add_annotations(schema, stored);
  if (!extract.left_out.empty() && (origins.empty() || !selection_.fields.empty())) {
    fail(Code::argument, "nothing can be taken of field '{}' of '{}': {}",
         extract.left_out[0].first, source.path(), extract.left_out[0].second);
  }
  if (origins.empty()) fail(Code::argument, "'{}' has no fields", source.path());
  extract.snapshot.read = [&source, origins](std::size_t array, const base::Box& box,
                                             std::byte* out) {
    read_cut(source, origins[array].first, *origins[array].second, box, out);
  };
  return extract;
}

std::map<std::uint64_t, NewSnapshot> Extract::meshes() const {
  std::map<std::uint64_t, NewSnapshot> all;
  for (const auto& cut : cuts) {
    if (!cut->mesh_fields.empty()) all.emplace(cut->mesh->id, mesh_snapshot(cut->mesh_fields));
  }
  return all;
}

}  // namespace apio::sample
