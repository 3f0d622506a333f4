#include "extractor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "catalog.hpp"
#include "format/tiles.hpp"
#include "meshes.hpp"

namespace apio::tool {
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
format::Layout layout_of(const Cut& cut, LayoutKind kind) {
  format::Layout layout =
      one_block(kind == LayoutKind::box ? kind : LayoutKind::list, cut.samples.count);
  layout.mesh = cut.mesh;
  if (cut.entries.empty()) layout.sampling = {cut.samples.start, cut.samples.stride};
  return layout;
}

void read_cut(format::Reader& source, std::size_t array, const Cut& cut, const base::Box& box,
              std::byte* out) {
  if (!cut.entries.empty()) {
    return gather(source, array, &cut.entries[box.start[0]], box.count[0], out);
  }
  format::Samples samples{cut.samples.start, box.count, cut.samples.stride};
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    samples.start[axis] += box.start[axis] * samples.stride[axis];
  }
  source.read_samples(array, samples, {out, box.count, format::whole(box.count).start});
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

void require_fields(const format::Reader& source, const std::set<std::string>& names) {
  for (const std::string& name : names) {
    if (source.find_field(name)) continue;
    std::vector<std::string> all;
    for (const format::Array& array : source.schema().arrays) {
      if (!array.holds_ids()) all.push_back("'" + array.name + "'");
    }
    fail(Code::argument, "'{}' has no field '{}'; give --field once for each of those wanted: {}",
         source.path(), name, fmt::join(all, ", "));
  }
}

}  // namespace

bool Extractor::wanted(const format::Array& array) const {
  return !array.holds_ids() &&
         (selection_.fields.empty() || selection_.fields.count(array.name) > 0);
}

Extractor::Outcome Extractor::cut_layout(const std::string& snapshot,
                                         const format::Layout& layout) const {
  const auto& region = selection_.region;
  const std::string shape = format::describe(layout.shape);
  if (!region.empty() && region.size() != layout.shape.size()) {
    return {nullptr, fmt::format("its shape, {}, has other axes than the region", shape)};
  }
  base::Box box = format::whole(layout.shape);
  if (base::volume(box.count) == 0) {
    return {std::make_shared<Cut>(Cut{format::Samples::all_of(box), {}, 1, {}, {}}), ""};
  }
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    box.start[axis] = region[axis].first;
    box.count[axis] = std::min(region[axis].last, layout.shape[axis]) - region[axis].first;
    if (box.count[axis] <= 0) return {nullptr, "the region lies outside its shape, " + shape};
  }
  const bool unstructured = layout.mesh && layout.mesh->kind == format::MeshKind::unstructured;
  const bool grid = layout.kind == LayoutKind::box && layout.shape.size() <= format::most_mesh_axes;
  if (!selection_.bounds.empty() && !unstructured && !grid) {
    return {nullptr, "it has no mesh, so no place within the bounds"};
  }
  std::optional<Cut> cut = unstructured ? cut_unstructured(snapshot, layout, box, selection_)
                                        : cut_grid(snapshot, layout, box, selection_);
  if (!cut) return {nullptr, "it lies outside the bounds"};
  return {std::make_shared<Cut>(std::move(*cut)), ""};
}

// Those with a wanted field.
std::map<std::size_t, Extractor::Outcome> Extractor::cut_layouts(const format::Reader& source) {
  std::map<std::size_t, Outcome> outcomes;
  std::map<MeshKey, Outcome> used;
  for (const format::Array& array : source.schema().arrays) {
    if (!wanted(array) || outcomes.count(array.layout) > 0) continue;
    const format::Layout& layout = source.schema().layouts[array.layout];
    if (!layout.has_stored_mesh()) {
      outcomes[array.layout] = cut_layout(source.path(), layout);
      continue;
    }
    const MeshKey key{layout.mesh->id, layout.mesh->on_points, layout.shape};
    if (last_.count(key) == 0) last_[key] = cut_layout(source.path(), layout);
    outcomes[array.layout] = used[key] = last_[key];
  }
  last_ = std::move(used);
  return outcomes;
}

Extract Extractor::plan(format::Reader& source) {
  require_fields(source, selection_.fields);
  const format::Schema& stored = source.schema();
  const std::map<std::size_t, Outcome> outcomes = cut_layouts(source);

  Extract extract{values_of(source), {}, {}};
  format::Schema& schema = extract.snapshot.schema;
  schema.ranks = 1;
  schema.extract = selection_.describe();
  extract.snapshot.header.extracted_from = source.header().identity();
  std::map<std::size_t, std::size_t> new_layout;
  for (const auto& [layout, outcome] : outcomes) {
    if (!outcome.cut) continue;
    new_layout[layout] = schema.layouts.size();
    schema.layouts.push_back(layout_of(*outcome.cut, stored.layouts[layout].kind));
    extract.cuts.push_back(outcome.cut);
  }
  std::vector<std::pair<std::size_t, std::shared_ptr<const Cut>>> origins;  // Of each array.
  for (std::size_t i = 0; i < stored.arrays.size(); ++i) {
    const format::Array& array = stored.arrays[i];
    if (new_layout.count(array.layout) > 0 && (wanted(array) || array.holds_ids())) {
      schema.arrays.emplace_back(array).layout = new_layout[array.layout];
      origins.emplace_back(i, outcomes.at(array.layout).cut);
    } else if (wanted(array)) {
      extract.left_out.emplace_back(array.name, outcomes.at(array.layout).cause);
    }
  }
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

void Extractor::store_meshes(const Extract& extract, const TargetDirectory& place) {
  for (const auto& cut : extract.cuts) {
    if (cut->mesh_fields.empty() || stored_.count(cut->mesh->id) > 0) continue;
    const storage::Path directory = place.directory() / format::mesh_directory(cut->mesh->id);
    if (!is_sound(directory / format::snapshot_name(0))) {
      TargetDirectory(directory).put(mesh_snapshot(cut->mesh_fields));
    }
    stored_.insert(cut->mesh->id);
  }
}

}  // namespace apio::tool
