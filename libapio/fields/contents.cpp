#include "fields/contents.hpp"

#include <algorithm>
#include <utility>

#include "fields/marks.hpp"
#include "format/manifest.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;

void check_array(const char* name, const Address& address, std::size_t cell_size,
                 const Layout& layout) {
  const auto fits = [&](const Block& block) { return format::fits(block.local->shape, cell_size); };
  if (!format::fits((layout.finer.empty() ? layout.global : layout.finer.back()).shape,
                    cell_size) ||
      !std::all_of(layout.blocks.begin(), layout.blocks.end(), fits)) {
    fail(Code::argument, "field '{}' has more than 2^56 bytes", name);
  }
  if (address.has_blocks != layout.global.sparse()) {
    fail(Code::argument, "field '{}' {}; apio_add_block_field and apio_block_layout go together",
         name,
         address.has_blocks ? "has blocks, but its layout has none"
                            : "is one array, but its layout has blocks");
  }
  if (address.has_blocks) {
    if (address.locate_block == nullptr)
      fail(Code::argument, "block field '{}' has NULL for locate", name);
  } else if (address.device) {
    if (address.device->fetch == nullptr)
      fail(Code::argument, "device field '{}' has NULL for fetch", name);
  } else if (address.moving && address.locate == nullptr && address.context == nullptr) {
    fail(Code::argument, "moving field '{}' has NULL for both locate and context", name);
  } else if (!address.moving && address.fixed == nullptr && layout.particles == nullptr &&
             layout.cells() > 0) {
    fail(Code::argument, "the data of field '{}' is NULL, but this rank owns cells", name);
  }
}

// After a regrid, a block is expected to be written as soon as the one that had its place.
void give_layout(Field& field, std::shared_ptr<Layout> layout) {
  field.layout = std::move(layout);
  field.blocks.resize(field.layout->blocks.size(),
                      field.blocks.empty() ? BlockState() : field.blocks.back());
  for (BlockState& block : field.blocks) block.address = nullptr;
}

// A regrid keeps the domain, and positions follow their field.
void inherit_mesh(Layout& layout, const Layout& before) {
  const format::Layout& old = before.global;
  if (layout.global.mesh || !old.mesh || old.has_stored_mesh()) return;
  const bool same_domain = old.sparse() && old.shape == layout.global.shape;
  const bool alike =
      old.kind == layout.global.kind && old.shape.size() == layout.global.shape.size();
  if (same_domain || (alike && !old.mesh->positions.empty())) layout.global.mesh = old.mesh;
}

}  // namespace

const Layout* Contents::add_layout(std::shared_ptr<Layout> layout) {
  return layouts_.emplace_back(std::move(layout)).get();
}

std::size_t Contents::index_of(const Layout* layout) const {
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    if (layouts_[i].get() == layout) return i;
  }
  fail(Code::argument, "the layout is NULL, is freed, or does not belong to this stream");
}

bool Contents::has_block_layout(const Layout* layout) const {
  return std::any_of(layouts_.begin(), layouts_.end(), [&](const auto& known) {
    return known.get() == layout && known->global.sparse();
  });
}

const Layout& Contents::agree_on(Team& team, const Layout* layout, const char* what) const {
  std::size_t index = 0;
  team.together([&] { index = index_of(layout); });
  team.require_same(what, fmt::format("layout {}", index + 1));
  return *layout;
}

void Contents::free_layout(Team& team, const Layout* layout) {
  agree_on(team, layout, "which layout to free");
  layouts_.erase(layouts_.begin() + static_cast<std::ptrdiff_t>(index_of(layout)));
}

void Contents::set_mesh(const Layout* layout, std::shared_ptr<DescribedMesh> described,
                        bool on_points) {
  Layout& known = *layouts_[index_of(layout)];
  format::Mesh mesh = described->mesh;
  mesh.on_points = on_points;
  const std::optional<format::Mesh>& before = known.global.mesh;
  mesh.moves = before && (before->moves || !before->same_as(mesh));
  known.global.mesh = mesh;
  known.global.coordinates = described->coordinates;
  known.described = std::move(described);
  ++version_;
}

void Contents::set_positions(Team& team, const Layout* layout, const char* name) {
  agree_on(team, layout, "the layout of a mesh");
  format::Mesh mesh;
  Layout* points = nullptr;
  team.together([&] {
    const format::Vector* vector = name != nullptr ? annotations_.find_vector(name) : nullptr;
    const Field& first = field(vector != nullptr ? vector->fields[0].c_str() : name);
    points = first.layout.get();
    mesh = mesh_of_positions(
        *layout, name, first,
        vector != nullptr ? static_cast<int>(vector->fields.size()) : first.components);
  });
  team.require_same("the field of positions", fmt::format("'{}'", name));
  Layout& known = *layouts_[index_of(layout)];
  ++version_;
  if (mesh.kind != format::MeshKind::unstructured) {
    known.global.mesh = mesh;
    known.global.coordinates.clear();
    known.described = nullptr;
    mesh.on_points = true;
    if (!points->global.mesh) points->global.mesh = mesh;
    return;
  }
  // The cells and the points of the mesh move together.
  const auto move = [&](Layout& each) {
    if (each.described == known.described) each.global.mesh->positions = name;
  };
  for (const auto& each : layouts_) move(*each);
  for (const Field& each : fields_) move(*each.layout);
}

Field& Contents::field(const char* name) {
  if (name == nullptr) fail(Code::argument, "the name is NULL");
  const auto found = field_numbers_.find(name);
  if (found == field_numbers_.end()) {
    fail(Code::argument, "the stream has no field '{:.255}'{}", name,
         names_.count(name) != 0 ? "; that is a vector or a value" : "");
  }
  return fields_[found->second];
}

void Contents::set_attribute(Team& team, const AttributeArguments& given) {
  annotations_.set_attribute(team, given, [&] {
    if (given.owner != nullptr && names_.count(given.owner) == 0) field(given.owner);
  });
}

void Contents::name_components(Team& team, const char* name, const char* const* names) {
  annotations_.name_components(team, names, [&]() -> const Field& { return field(name); });
}

void Contents::add_vector(Team& team, const char* name, int count, const char* const* fields) {
  annotations_.add_vector(
      team, name, count, fields, [&](const char* each) -> const Field& { return field(each); },
      [&] { check_new_name(name); });
  names_.insert(name);
}

void Contents::count_particles(Team& team) {
  std::vector<const Layout*> counted;
  for (const Field& field : fields_) {
    Layout& layout = *field.layout;
    if (layout.particles == nullptr) continue;
    if (std::count(counted.begin(), counted.end(), &layout) == 0) {
      counted.push_back(&layout);
      if (runtime::count_particles(team, layout)) ++version_;
    }
    if (!format::fits(layout.global.shape, field.cell_size())) {
      fail(Code::argument, "field '{}' has more than 2^56 bytes", field.name);
    }
  }
}

void Contents::forget_mesh_data() {
  for (const Field& field : fields_) {
    if (field.layout->described) field.layout->described->fields = {};
  }
}

void Contents::note_moving_mesh(Field& field) {
  field.mesh_moves = true;
  ++version_;
}

void Contents::check_new_name(const char* name) const {
  if (name == nullptr) fail(Code::argument, "the name is NULL");
  format::check_name(name);
  if (names_.count(name) != 0) {
    fail(Code::argument, "the name '{}' is repeated: the stream already has it", name);
  }
  if (names_.size() >= format::most_names) {
    fail(Code::argument, "a stream holds at most {} fields and values", format::most_names);
  }
}

void Contents::add_field(Team& team, const char* name, const Address& address, int type,
                         int components, const Layout* layout) {
  std::string description;
  team.together([&] {
    check_new_name(name);
    const format::Type element = read_type(type, name);
    check_count(components, format::most_components, "components", name);
    const std::size_t index = index_of(layout);
    const std::size_t cell = format::size_of(element) * static_cast<std::size_t>(components);
    check_array(name, address, cell, *layout);
    description = fmt::format("'{}' ({} x {}, layout {})", name, components,
                              format::name_of(element), index + 1);
  });
  team.require_same("a field", description);

  Marks::exclusively([&] {
    Field& field = fields_.emplace_back();
    field.name = name;
    field.address = address;
    field.type = read_type(type, name);
    const bool narrow = options_.precision == Precision::f32 && field.type == format::Type::f64;
    field.stored_type = narrow ? format::Type::f32 : field.type;
    field.components = components;
    give_layout(field, layouts_[index_of(layout)]);
  });
  note_layout(*layout);
  field_numbers_[name] = fields_.size() - 1;
  names_.insert(name);
  ++version_;
}

void Contents::note_layout(const Layout& layout) {
  if (layout.particles != nullptr) note_change_in_step();
  has_new_blocks_ = has_new_blocks_ || layout.global.sparse();
}

void Contents::add_value(Team& team, const char* name, void* data, int type, int count) {
  format::Value value;
  team.together([&] {
    check_new_name(name);
    check_count(count, format::most_value_numbers, "count", name);
    if (data == nullptr) fail(Code::argument, "the data of value '{}' is NULL", name);
    value = {name, read_type(type, name), count};
  });
  team.require_same("a value",
                    fmt::format("'{}' ({} x {})", name, count, format::name_of(value.type)));
  values_.push_back({value, data});
  names_.insert(name);
  ++version_;
}

void Contents::add_control(Team& team, const char* name, double* value) {
  add_value(team, name, value, static_cast<int>(format::Type::f64), 1);
  values_.back().is_control = true;
}

void Contents::set_layout(Team& team, const char* name, void* data, const Layout* layout,
                          const std::function<void(Field&)>& before) {
  Field* field = nullptr;
  Address address;
  std::size_t index = 0;
  team.together([&] {
    field = &this->field(name);
    index = index_of(layout);
    address = field->address;
    if (!address.moving && !address.has_blocks && !address.device) address.fixed = data;
    check_array(name, address, field->cell_size(), *layout);
  });
  team.require_same("a new layout", fmt::format("layout {} for '{}'", index + 1, name));
  before(*field);
  inherit_mesh(*layouts_[index], *field->layout);
  note_layout(*layout);
  Marks::exclusively([&] {
    field->address = address;
    give_layout(*field, layouts_[index]);
  });
  ++version_;
}

std::vector<std::byte> Contents::read_values() const {
  std::vector<std::byte> bytes;
  for (const Value& value : values_) {
    const auto* first = static_cast<const std::byte*>(value.data);
    bytes.insert(bytes.end(), first, first + value.stored.size());
  }
  return bytes;
}

}  // namespace apio::runtime
