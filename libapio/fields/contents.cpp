#include "fields/contents.hpp"

#include <algorithm>
#include <utility>

#include "fields/marks.hpp"
#include "format/manifest.hpp"

namespace apio::runtime {
namespace {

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

void check_array(const char* name, const Address& address, std::size_t cell_size,
                 const Layout& layout) {
  if (!format::fits(layout.global.shape, cell_size) ||
      !format::fits(layout.memory_shape, cell_size)) {
    fail(Code::argument, "field '{}' has more than 2^56 bytes", name);
  }
  if (address.moving && address.locate == nullptr && address.context == nullptr) {
    fail(Code::argument, "moving field '{}' has NULL for both locate and context", name);
  }
  if (!address.moving && address.fixed == nullptr && layout.cells() > 0) {
    fail(Code::argument, "the data of field '{}' is NULL, but this rank owns cells", name);
  }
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
  known.described = std::move(described);
  ++version_;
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
  if (fields_.size() + values_.size() >= format::most_names) {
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
    field.layout = layouts_[index_of(layout)];
  });
  names_.insert(name);
  ++version_;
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

void Contents::set_layout(Team& team, const char* name, void* data, const Layout* layout,
                          const std::function<void(Field&)>& before) {
  auto field = fields_.end();
  Address address;
  std::size_t index = 0;
  team.together([&] {
    if (name == nullptr) fail(Code::argument, "the name is NULL");
    field = std::find_if(fields_.begin(), fields_.end(), [&](auto& f) { return f.name == name; });
    if (field == fields_.end()) fail(Code::argument, "the stream has no field '{:.255}'", name);
    index = index_of(layout);
    address = field->address;
    if (!address.moving) address.fixed = data;
    check_array(name, address, field->cell_size(), *layout);
  });
  team.require_same("a new layout", fmt::format("layout {} for '{}'", index + 1, name));
  before(*field);
  Marks::exclusively([&] {
    field->address = address;
    field->layout = layouts_[index];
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
