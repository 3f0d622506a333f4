#include "parallel/snapshot_reader.hpp"

#include <algorithm>
#include <cstring>

#include "fields/annotations.hpp"
#include "format/grid.hpp"
#include "format/names.hpp"
#include "parallel/field_match.hpp"
#include "parallel/find_snapshot.hpp"
#include "series/stored_mesh.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;

void require(const void* pointer, const char* what) {
  if (pointer == nullptr) fail(Code::argument, "{} is NULL", what);
}

std::string owner_in_words(const std::string& owner) {
  return owner.empty() ? "the snapshot" : "'" + owner + "'";
}

}  // namespace

std::unique_ptr<SnapshotReader> SnapshotReader::open(mpi::Team& team, const char* path,
                                                     std::int64_t step) {
  check_source(team, path, step);
  std::vector<std::int64_t> steps;
  team.together([&] {
    if (team.root()) steps = steps_in(path);
  });
  int count = static_cast<int>(steps.size());
  MPI_Bcast(&count, 1, MPI_INT, 0, team.comm());
  steps.resize(count);
  MPI_Bcast(steps.data(), count, MPI_INT64_T, 0, team.comm());
  std::unique_ptr<SnapshotReader> made;
  with_snapshot(team, path, step, [&](const storage::Path& file, std::int64_t found) {
    made = std::make_unique<SnapshotReader>(
        open_together(team, file, found, storage::Direct::automatic,
                      format::Reader::Boxes::unchecked),
        steps);
  });
  return made;
}

std::size_t SnapshotReader::find_field(const char* name) const {
  require(name, "the name");
  if (const auto index = reader_.find_field(name)) return *index;
  fail(Code::argument, "'{}' has no field '{:.255}'; it has {}", reader_.path(), name,
       list_names(field_names(schema())));
}

std::vector<std::string> SnapshotReader::keys_of(const std::string& owner) const {
  std::vector<std::string> keys;
  for (const format::Attribute& attribute : schema().attributes) {
    if (attribute.owner == owner) keys.push_back(attribute.key);
  }
  return keys;
}

std::vector<std::string> SnapshotReader::components_of(const char* name) const {
  for (const format::Vector& vector : schema().vectors) {
    if (name != nullptr && vector.name == name) return vector.fields;
  }
  return schema().arrays[find_field(name)].component_names;
}

const std::vector<const char*>& SnapshotReader::names(int kind, const char* of) {
  const std::string owner = of != nullptr ? of : "";
  if (const auto known = names_.find({kind, owner}); known != names_.end())
    return known->second.pointers;
  std::vector<std::string> names;
  if (kind == APIO_FIELDS) {
    names = field_names(schema());
  } else if (kind == APIO_VALUES) {
    names = value_names(schema());
  } else if (kind == APIO_VECTORS) {
    for (const format::Vector& vector : schema().vectors) names.push_back(vector.name);
  } else if (kind == APIO_ATTRIBUTES) {
    names = keys_of(owner);
  } else if (kind == APIO_COMPONENTS) {
    names = components_of(of);
  } else {
    fail(Code::argument, "the kind of names is {}, which is not an apio_names", kind);
  }
  Names& kept = names_[{kind, owner}] = {std::move(names), {}};
  for (const std::string& name : kept.names) kept.pointers.push_back(name.c_str());
  return kept.pointers;
}

SnapshotReader::Shape SnapshotReader::shape(const char* name) const {
  for (const format::Value& value : schema().values) {
    if (name != nullptr && value.name == name) return {{value.count}, value.type, 1};
  }
  const std::size_t index = find_field(name);
  return {schema().layout_of(index).shape, schema().arrays[index].type,
          schema().arrays[index].components};
}

void SnapshotReader::read(std::size_t array, const base::Box& box, void* data) {
  const format::Layout& layout = schema().layout_of(array);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (box.start[axis] >= 0 && box.count[axis] >= 0 &&
        box.count[axis] <= layout.shape[axis] - box.start[axis])
      continue;
    fail(Code::argument, "start ({}) and count {} reach outside the {} entries in '{}'",
         format::describe_cell(box.start), format::describe(box.count),
         format::describe(layout.shape), reader_.path());
  }
  if (base::volume(box.count) == 0) return;
  require(data, "the data");
  require_cells(reader_, array - layout.level, layout.level, box);
  reader_.read_packed(array, box, data);
}

void SnapshotReader::box(const char* field, int level, const std::int64_t* start,
                         const std::int64_t* count, void* data) {
  const std::size_t array = find_field(field);
  require(start, "start");
  require(count, "count");
  if (level < 0 || level >= schema().levels_of(array)) {
    fail(Code::argument, "field '{}' has the levels 0 to {} in '{}', and not {}", field,
         schema().levels_of(array) - 1, reader_.path(), level);
  }
  const std::size_t axes = schema().layout_of(array).shape.size();
  read(array + level, {{start, start + axes}, {count, count + axes}}, data);
}

void SnapshotReader::ids(const char* field, std::int64_t start, std::int64_t count,
                         std::int64_t* ids) {
  const std::size_t array = find_field(field);
  if (!schema().layout_of(array).has_ids()) {
    fail(Code::argument, "field '{}' has no ids in '{}', since it is not a list", field,
         reader_.path());
  }
  read(reader_.ids_of(schema().arrays[array].layout), {{start}, {count}}, ids);
}

void SnapshotReader::axis(const char* field, int axis, double* coordinates) {
  const format::Layout& layout = schema().layout_of(find_field(field));
  require(coordinates, "the array for the coordinates");
  if (!layout.mesh || !layout.mesh->has_axes()) {
    fail(Code::argument, "field '{}' has no uniform or rectilinear mesh in '{}'", field,
         reader_.path());
  }
  if (axis < 0 || static_cast<std::size_t>(axis) >= layout.shape.size()) {
    fail(Code::argument, "field '{}' has {} axes, and no axis {}", field, layout.shape.size(),
         axis);
  }
  std::optional<format::Reader> mesh;
  const std::vector<double> entries = format::entry_coordinates(
      *layout.mesh, series::grid_axis(layout, axis, [&]() -> format::Reader& {
        const storage::Path directory =
            reader_.location().parent().empty() ? "." : reader_.location().parent();
        return mesh.emplace(directory / series::find_mesh(directory, layout.mesh->id) /
                            format::snapshot_name(0));
      }));
  std::copy(entries.begin(), entries.end(), coordinates);
}

const std::vector<apio_block>& SnapshotReader::blocks(const char* field, int& refinement) {
  const std::size_t array = find_field(field);
  const format::Layout* levels = &schema().layout_of(array);
  if (levels->shape.size() > format::most_mesh_axes) {
    fail(Code::argument, "field '{}' has {} axes, and a block has at most {}", field,
         levels->shape.size(), format::most_mesh_axes);
  }
  refinement = levels->refinement;
  std::vector<apio_block>& blocks = blocks_[schema().arrays[array].layout];
  if (!blocks.empty()) return blocks;
  std::vector<std::pair<std::size_t, apio_block>> ordered;
  const std::size_t axes = levels->shape.size();
  for (int level = 0; level < schema().levels_of(array); ++level) {
    for (std::size_t i = 0; i < levels[level].box_count(); ++i) {
      apio_block block{level, {0, 0, 0}, {1, 1, 1}};
      std::copy_n(levels[level].row(i), axes, block.start);
      std::copy_n(levels[level].row(i) + axes, axes, block.count);
      if (base::volume(block.count, axes) > 0)
        ordered.emplace_back(levels->sparse() ? levels[level].order[i] : i, block);
    }
  }
  std::sort(ordered.begin(), ordered.end(), [](auto& a, auto& b) { return a.first < b.first; });
  for (const auto& [place, block] : ordered) blocks.push_back(block);
  return blocks;
}

void SnapshotReader::value(const char* name, void* data, int type, int count) {
  require(name, "the name");
  require(data, "the data");
  const std::vector<std::byte> bytes =
      reader_.read_value(*match_value(reader_, {name, read_type(type, name), count}, false));
  std::memcpy(data, bytes.data(), bytes.size());
}

const format::Attribute& SnapshotReader::find_attribute(const char* owner, const char* key) const {
  require(key, "the key");
  const std::string of = owner != nullptr ? owner : "";
  for (const format::Attribute& attribute : schema().attributes) {
    if (attribute.owner == of && attribute.key == key) return attribute;
  }
  fail(Code::argument, "in '{}', {} has no attribute '{:.255}'; it has {}", reader_.path(),
       owner_in_words(of), key, list_names(keys_of(of)));
}

SnapshotReader::Shape SnapshotReader::attribute_shape(const char* owner, const char* key) const {
  const format::Attribute& attribute = find_attribute(owner, key);
  return {{static_cast<std::int64_t>(attribute.count())}, attribute.type, 1};
}

void SnapshotReader::attribute(const char* owner, const char* key, void* data, int type,
                               int count) const {
  const format::Attribute& stored = find_attribute(owner, key);
  require(data, "the data");
  if (stored.type != read_type(type, key) || static_cast<int>(stored.count()) != count) {
    fail(Code::mismatch, "attribute '{}' is {} x {} in the program, but {} in '{}'", key, count,
         name_of(read_type(type, key)),
         stored.type ? fmt::format("{} x {}", stored.count(), name_of(*stored.type)) : "text",
         reader_.path());
  }
  std::memcpy(data, stored.bytes.data(), stored.bytes.size());
}

const char* SnapshotReader::text(const char* owner, const char* key) {
  const format::Attribute& stored = find_attribute(owner, key);
  if (stored.type) {
    fail(Code::mismatch, "attribute '{}' is {} x {} in '{}', and not text", key, stored.count(),
         name_of(*stored.type), reader_.path());
  }
  return texts_.try_emplace(&stored, stored.text()).first->second.c_str();
}

}  // namespace apio::runtime
