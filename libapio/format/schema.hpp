// What a snapshot holds, and where. docs/format.md describes the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bound.hpp"
#include "base/box.hpp"
#include "format/axis_order.hpp"
#include "format/mesh.hpp"

namespace apio::format {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "snapshots are little-endian");

constexpr int most_dimensions = 8;
constexpr int most_components = 1 << 20;
constexpr int most_value_numbers = 1 << 20;
constexpr std::size_t most_names = 10000;
constexpr std::size_t most_subfiles = 16384;
constexpr std::size_t longest_name = 255;
constexpr int most_levels = 32;
constexpr int most_refinement = 64;
// HDF5 keeps an attribute in at most 64 KiB, unless it is text.
constexpr int most_attribute_numbers = 8000;
constexpr std::size_t longest_text = std::size_t{16} << 20;
constexpr std::size_t most_attributes = 50000;
constexpr int most_named_components = 1024;
// A snapshot has no coordinates for a grid with a longer axis.
constexpr std::int64_t longest_stored_axis = std::int64_t{1} << 17;
constexpr std::uint64_t largest_array = std::uint64_t{1} << 56;  // In bytes.

// Numbered like apio_type.
enum class Type : std::uint8_t { f32 = 1, f64, i32, i64, u8 };
constexpr Type all_types[] = {Type::f32, Type::f64, Type::i32, Type::i64, Type::u8};

std::size_t size_of(Type type);
std::string_view name_of(Type type);

// Whether an array of this shape, whose lengths are not negative, is within largest_array.
bool fits(const base::Shape& shape, std::uint64_t cell_size);
// What readers are shown where an array has no data: NaN, or the least signed or greatest unsigned
// integer. Zeros would look like data.
void fill_with_no_data(Type type, std::byte* out, std::uint64_t numbers);

enum class LayoutKind : std::uint8_t {
  box,
  list,       // One axis, in rank order, with ids that the user gave.
  numbered,   // A list whose ids are 0, 1, 2...
  particles,  // One axis, in rank order, with no ids.
  // One level of a block layout. Its boxes need not cover it. The levels follow each other in the
  // schema, from 0 on, and so do the arrays of each field.
  blocks,
};

// Of an extract's layout: which entries of the source's it has.
struct Sampling {
  base::Shape start;
  base::Shape stride;
};

// A global array's shape, and the boxes into which the ranks have divided it.
struct Layout {
  LayoutKind kind = LayoutKind::box;
  base::Shape shape;
  std::vector<std::int64_t> boxes;  // [box][start, count][axis]
  std::optional<Mesh> mesh = std::nullopt;
  std::optional<Sampling> sampling = std::nullopt;
  std::vector<std::uint32_t> owners = {};  // The rank of each box. If empty, rank i has box i.
  int level = 0;
  int refinement = 1;
  // Of a level: where each box comes among the blocks of all levels, as the ranks listed them.
  std::vector<std::uint32_t> order = {};
  // Of a rectilinear mesh: its points along each axis. Empty if the snapshot does not have them.
  std::vector<std::vector<double>> coordinates = {};

  bool has_ids() const { return kind == LayoutKind::list || kind == LayoutKind::numbered; }
  bool sparse() const { return kind == LayoutKind::blocks; }
  bool has_stored_mesh() const {
    return mesh && (mesh->kind == MeshKind::rectilinear || mesh->kind == MeshKind::unstructured);
  }
  // Of the cells that its boxes hold.
  std::uint64_t stored_cells() const;
  // The start of a box, which its count follows.
  const std::int64_t* row(std::size_t index) const { return &boxes[index * 2 * shape.size()]; }
  std::size_t box_count() const { return boxes.size() / (2 * shape.size()); }
  base::Box box(std::size_t index) const;
  std::size_t owner(std::size_t index) const { return owners.empty() ? index : owners[index]; }
};

// How a block's bytes are stored. format/codec.hpp has the code.
enum class Codec : std::uint32_t { raw, deflate };

// A compressed block is cut into chunks, each compressed on its own. The last is padded with zeros.
struct Encoding {
  Type type = Type::f64;
  std::uint32_t chunk_size = 0;  // In bytes, before compression.
  base::Bound bound = {};
};

// A field, or the ids of a list layout. It is stored as blocks, each a box packed in C order.
struct Array {
  std::string name;  // Empty for ids.
  Type type = Type::f64;
  int components = 1;
  std::size_t layout = 0;
  Codec codec = Codec::raw;
  // If empty, the blocks are the layout's boxes. Otherwise they are tiles of this shape, in C
  // order, which rank 0 writes. Tiles that reach past the array's end are padded with zeros.
  base::Shape tile = {};
  // Of a level, only the tiles that touch a box are stored, and they are padded as having no data.
  // These are their positions in C order.
  std::vector<std::uint64_t> stored_tiles = {};
  std::vector<std::string> component_names = {};  // None, or one for each.
  std::uint32_t chunk_size = 0;  // If it is compressed: a whole tile, or at most a granule.
  base::Bound bound = {};  // What a writer is to round to. A reader finds it among the attributes.

  Encoding encoding() const { return {type, chunk_size, bound}; }
  bool holds_ids() const { return name.empty(); }
  bool tiled() const { return !tile.empty(); }
  std::size_t cell_size() const { return size_of(type) * static_cast<std::size_t>(components); }
};

struct Value {
  std::string name;
  Type type = Type::f64;
  int count = 1;

  std::size_t size() const { return size_of(type) * static_cast<std::size_t>(count); }
};

// Fields of one component each, which readers are also shown side by side.
struct Vector {
  std::string name;
  std::vector<std::string> fields;
};

// The attributes of a field that was rounded.
constexpr const char* bits_key = "apio_bits";
constexpr const char* tolerance_key = "apio_tolerance";

struct Attribute {
  std::string owner;  // A field, vector or value. Empty for the snapshot itself.
  std::string key;
  std::optional<Type> type;  // Nothing for text.
  std::vector<std::byte> bytes;

  std::size_t count() const { return bytes.size() / (type ? size_of(*type) : 1); }
  bool is_bound() const { return key == bits_key || key == tolerance_key; }
  std::string text() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
};

struct Schema {
  std::size_t ranks = 0;
  std::vector<Layout> layouts;
  std::vector<Array> arrays;
  std::vector<Value> values;
  // The subfile that holds each rank's blocks. If empty, all are in the snapshot's own file.
  std::vector<std::uint32_t> subfiles;
  std::optional<std::string> extract = std::nullopt;  // Of an extract: the options that made it.
  std::vector<Vector> vectors = {};
  std::vector<Attribute> attributes = {};

  // An index into the arrays.
  std::optional<std::size_t> find_field(std::string_view name, int level = 0) const;
  bool is_rounded(std::string_view field) const;
  // How many levels the field of that array has. It must be the array of level 0.
  int levels_of(std::size_t array) const;
  // The arrays of a vector on one level. Empty unless all are there, with one type and one shape.
  std::vector<std::size_t> arrays_of(const Vector& vector, int level = 0) const;
  const Layout& layout_of(std::size_t array) const { return layouts[arrays[array].layout]; }
  std::size_t block_count(std::size_t array) const;
  std::size_t block_owner(std::size_t array, std::size_t block) const;
  // These two include a tile's padding. The size is in bytes, before compression.
  base::Box block_box(std::size_t array, std::size_t block) const;
  std::uint64_t block_size(std::size_t array, std::size_t block) const;
};

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + size; }
  bool operator<(const Extent& other) const { return offset < other.offset; }
  bool inside(const Extent& whole) const {
    return offset >= whole.offset && offset <= whole.end() && size <= whole.end() - offset;
  }
};

}  // namespace apio::format
