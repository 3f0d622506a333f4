#include "format/manifest.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "format/codec.hpp"

namespace apio::format {
namespace {

using base::Code;
using base::fail;
using nlohmann::json;

constexpr std::string_view kind_names[] = {"box", "list", "numbered", "particles", "blocks"};
constexpr std::string_view mesh_names[] = {"uniform", "rectilinear", "unstructured", "curvilinear",
                                           "scattered"};

constexpr std::string_view codec_names[] = {"raw", "deflate"};
constexpr std::uint64_t most_ranks = std::uint64_t{1} << 24;
constexpr std::uint64_t most_boxes = std::uint64_t{1} << 32;
constexpr int deepest = 5;

// The table that leads to the blocks, in each version from 1 on.
struct IndexTable {
  const char* key;
  std::uint64_t row_size;
};
constexpr IndexTable index_tables[] = {{"slots", 16}, {"slots", 16}, {"chunks", 24}, {"index", 8}};
static_assert(std::size(index_tables) == current_version);

template <class Enum, std::size_t count>
Enum choose(const std::string_view (&names)[count], const std::string& name,
            const char* otherwise) {
  const auto* found = std::find(std::begin(names), std::end(names), name);
  if (found == std::end(names)) fail(Code::damaged, "{}", otherwise);
  return static_cast<Enum>(found - std::begin(names));
}

std::uint64_t number(const json& given, std::uint64_t least, std::uint64_t most) {
  if (!given.is_number_unsigned() || given < least || given > most) {
    fail(Code::damaged, "{:.40} is not a number from {} to {}", given.dump(), least, most);
  }
  return given;
}

const json& list(const json&& given, std::size_t least, std::size_t most) = delete;
const json& list(const json& given, std::size_t least, std::size_t most) {
  if (!given.is_array()) fail(Code::damaged, "{:.40} is not a list", given.dump());
  number(given.size(), least, most);
  return given;  // NOLINT(bugprone-return-const-ref-from-parameter): a temporary is refused above
}

// The JSON library's own way, a callback for each value, takes quadratic time on a long list.
void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    in_string = in_string != (text[i] == '"');
    if (in_string) continue;
    if (text[i] == ']' || text[i] == '}') --depth;
    if ((text[i] == '[' || text[i] == '{') && ++depth > deepest)
      fail(Code::damaged, "it is nested too deeply");
  }
}

Type read_type(const json& given) {
  for (const Type type : all_types) {
    if (given.get<std::string>() == name_of(type)) return type;
  }
  fail(Code::damaged, "{:.40} is not a type", given.dump());
}

// Hands out the bytes of a file to the things that a manifest describes. Since these cannot
// overlap, a reader never allocates or reads more than the file holds.
class SizeBudget {
 public:
  explicit SizeBudget(std::uint64_t file_size) : file_size_(file_size), left_(file_size) {}

  void take(std::uint64_t size) {
    if (size > left_) fail(Code::damaged, "it describes more bytes than the file has");
    left_ -= size;
  }
  std::uint64_t take_at(const json& offset, std::uint64_t size) {
    take(size);
    return number(offset, 0, file_size_ - size);
  }

 private:
  std::uint64_t file_size_;
  std::uint64_t left_;
};

std::vector<Extent> read_areas(const json& given, std::uint64_t file_size) {
  std::vector<Extent> areas;
  std::uint64_t end = header_extent.end();
  for (const json& area : list(given, 0, SIZE_MAX)) {
    const std::uint64_t offset = number(area.at(0), end, file_size);
    areas.push_back({offset, number(area.at(1), 1, file_size - offset)});
    end = areas.back().end();
  }
  return areas;
}

json write_areas(const std::vector<Extent>& areas) {
  json written = json::array();
  for (const Extent& area : areas) written.push_back({area.offset, area.size});
  return written;
}

// A kind that a later release adds is shown as no mesh.
std::optional<Mesh> read_mesh(const json& given, const base::Shape& shape) {
  const auto* kind =
      std::find(std::begin(mesh_names), std::end(mesh_names), given.at("kind").get<std::string>());
  if (kind == std::end(mesh_names)) return std::nullopt;
  number(shape.size(), 1, most_mesh_axes);
  Mesh mesh;
  mesh.kind = static_cast<MeshKind>(kind - std::begin(mesh_names));
  mesh.on_points = given.at("center") == "points";
  mesh.moves = given.value("moves", false);
  mesh.positions = given.value("positions", "");
  if (mesh.kind == MeshKind::curvilinear || mesh.kind == MeshKind::scattered) return mesh;
  if (mesh.kind == MeshKind::uniform) {
    list(given.at("origin"), shape.size(), shape.size()).get_to(mesh.origin);
    list(given.at("spacing"), shape.size(), shape.size()).get_to(mesh.spacing);
    return mesh;
  }
  mesh.id = std::stoull(given.at("id").get<std::string>(), nullptr, 16);
  if (mesh.kind == MeshKind::rectilinear) given.at("depth").get_to(mesh.depth);
  if (mesh.kind == MeshKind::unstructured) {
    mesh.points = static_cast<std::int64_t>(number(given.at("points"), 0, largest_array));
    mesh.cells = static_cast<std::int64_t>(number(given.at("cells"), 0, largest_array));
    mesh.topology = static_cast<std::int64_t>(number(given.at("topology"), 0, largest_array));
  }
  return mesh;
}

json write_mesh(const Mesh& mesh) {
  json written = {{"kind", name_of(mesh.kind)}, {"center", mesh.on_points ? "points" : "cells"}};
  if (mesh.moves) written["moves"] = true;
  if (!mesh.positions.empty()) written["positions"] = mesh.positions;
  if (mesh.kind == MeshKind::curvilinear || mesh.kind == MeshKind::scattered) return written;
  if (mesh.kind == MeshKind::uniform) {
    written.update({{"origin", mesh.origin}, {"spacing", mesh.spacing}});
    return written;
  }
  written["id"] = fmt::format("{:016x}", mesh.id);
  if (mesh.kind == MeshKind::rectilinear) written["depth"] = mesh.depth;
  if (mesh.kind == MeshKind::unstructured) {
    written.update({{"points", mesh.points}, {"cells", mesh.cells}, {"topology", mesh.topology}});
  }
  return written;
}

// A number for each axis.
base::Shape read_axes(const json& given, std::size_t axes, std::uint64_t least) {
  base::Shape numbers;
  for (const json& entry : list(given, axes, axes)) {
    numbers.push_back(static_cast<std::int64_t>(number(entry, least, largest_array)));
  }
  return numbers;
}

Layout read_layout(const json& given) {
  Layout layout;
  layout.kind = choose<LayoutKind>(kind_names, given.at("kind"), "a layout is of no known kind");
  const std::size_t most_axes = layout.kind == LayoutKind::box ? most_dimensions
                                : layout.sparse()              ? most_mesh_axes
                                                               : 1;
  for (const json& length : list(given.at("shape"), 1, most_axes)) {
    layout.shape.push_back(static_cast<std::int64_t>(number(length, 0, largest_array)));
  }
  if (!fits(layout.shape, 1)) fail(Code::damaged, "a layout is too large");
  if (given.contains("mesh")) layout.mesh = read_mesh(given.at("mesh"), layout.shape);
  if (given.contains("stride")) {
    layout.sampling = {read_axes(given.at("start"), layout.shape.size(), 0),
                       read_axes(given.at("stride"), layout.shape.size(), 1)};
  }
  if (!layout.sparse()) return layout;
  layout.level = static_cast<int>(number(given.at("level"), 0, most_levels - 1));
  layout.refinement = static_cast<int>(number(given.at("refinement"), 1, most_refinement));
  if (layout.mesh && (layout.mesh->kind != MeshKind::uniform || layout.mesh->on_points)) {
    fail(Code::damaged, "a level is not on uniform cells");
  }
  return layout;
}

// For the last of `layouts`.
void require_level_before(const std::vector<Layout>& layouts) {
  const Layout& level = layouts.back();
  if (level.level == 0) return;
  const Layout& before = layouts[std::max<std::size_t>(layouts.size(), 2) - 2];
  base::Shape refined = before.shape;
  for (std::int64_t& length : refined) length *= level.refinement;
  if (!before.sparse() || before.level != level.level - 1 || refined != level.shape ||
      before.refinement != level.refinement) {
    fail(Code::damaged, "level {} does not refine the one before", level.level);
  }
}

// For the last of the arrays.
void require_level_before(const Schema& schema) {
  const Array& array = schema.arrays.back();
  if (schema.layouts[array.layout].level == 0) return;
  const Array& before = schema.arrays[std::max<std::size_t>(schema.arrays.size(), 2) - 2];
  if (before.layout + 1 != array.layout || before.name != array.name || before.type != array.type ||
      before.components != array.components) {
    fail(Code::damaged, "field '{}' lacks a level", array.name);
  }
}

LayoutOffsets read_tables(const json& given, const Layout& layout, std::size_t ranks,
                          SizeBudget& budget) {
  const std::size_t axes = layout.shape.size();
  LayoutOffsets its{ranks};
  if (layout.sparse() || given.contains("owners")) {
    its.box_count = number(given.at("box_count"), layout.sparse() ? 0 : 1, most_boxes);
    its.owners = budget.take_at(given.at("owners"), its.box_count * sizeof(std::uint32_t));
  }
  if (layout.sparse()) {
    its.order = budget.take_at(given.at("order"), its.box_count * sizeof(std::uint32_t));
  }
  its.boxes = budget.take_at(given.at("boxes"), its.box_count * 2 * axes * sizeof(std::int64_t));
  if (layout.mesh && layout.mesh->kind == MeshKind::rectilinear && given.contains("coordinates")) {
    for (const json& offset : list(given.at("coordinates"), axes, axes)) {
      const std::int64_t points =
          layout.shape[its.coordinates.size()] + (layout.mesh->on_points ? 0 : 1);
      its.coordinates.push_back(budget.take_at(offset, points * sizeof(double)));
    }
  }
  return its;
}

std::vector<std::string> read_names(const json& given, std::size_t least, std::size_t most) {
  auto names = list(given, least, most).get<std::vector<std::string>>();
  for (const std::string& name : names) check_name(name);
  return names;
}

void read_annotations(const json& manifest, Schema& schema, Offsets& offsets, SizeBudget& budget) {
  const json vectors = manifest.value("vectors", json::array());
  for (const json& given : list(vectors, 0, most_names)) {
    schema.vectors.push_back(
        {given.at("name"), read_names(given.at("fields"), 1, most_named_components)});
    check_name(schema.vectors.back().name);
  }
  const json attributes = manifest.value("attributes", json::array());
  // Each field may also have the two of its bound.
  for (const json& given : list(attributes, 0, most_attributes + 2 * most_names)) {
    Attribute& attribute = schema.attributes.emplace_back();
    given.at("of").get_to(attribute.owner);
    check_key(given.at("key").get_to(attribute.key));
    if (given.at("type") != "text") attribute.type = read_type(given.at("type"));
    const std::uint64_t size =
        attribute.type
            ? size_of(*attribute.type) * number(given.at("count"), 1, most_attribute_numbers)
            : number(given.at("count"), 0, longest_text);
    offsets.attributes.push_back({budget.take_at(given.at("offset"), size), size});
  }
}

void write_annotations(json& manifest, const Schema& schema, const Offsets& offsets) {
  for (const Vector& vector : schema.vectors) {
    manifest["vectors"].push_back({{"name", vector.name}, {"fields", vector.fields}});
  }
  for (std::size_t i = 0; i < schema.attributes.size(); ++i) {
    const Attribute& attribute = schema.attributes[i];
    manifest["attributes"].push_back({{"of", attribute.owner},
                                      {"key", attribute.key},
                                      {"type", attribute.type ? name_of(*attribute.type) : "text"},
                                      {"count", attribute.count()},
                                      {"offset", offsets.attributes[i].offset}});
  }
}

Array read_array(const json& given, const std::vector<Layout>& layouts) {
  if (layouts.empty()) fail(Code::damaged, "an array has no layout");
  Array array{given.at("name"), read_type(given.at("type")),
              static_cast<int>(number(given.at("components"), 1, most_components)),
              number(given.at("layout"), 0, layouts.size() - 1)};
  if (!fits(layouts[array.layout].shape, array.cell_size())) {
    fail(Code::damaged, "an array is too large");
  }
  if (!array.holds_ids()) {
    check_name(array.name);
  } else if (array.type != Type::i64 || array.components != 1) {
    fail(Code::damaged, "ids are not single i64s");
  }
  if (given.contains("component_names")) {
    array.component_names =
        read_names(given.at("component_names"), array.components, array.components);
  }
  return array;
}

// Version 3 has no key for the codec: all its arrays are tiled and compressed.
void read_storage(const json& given, std::uint64_t version, const base::Shape& shape,
                  Array& array) {
  if (version == 3 || given.contains("chunk")) {
    array.tile = read_axes(given.at("chunk"), shape.size(), 1);
    if (!fits(array.tile, array.cell_size()) ||
        base::volume(array.tile) * array.cell_size() > largest_chunk) {
      fail(Code::damaged, "a chunk is too large");
    }
  }
  const std::string codec = given.value("codec", version == 3 ? "deflate" : "raw");
  array.codec = choose<Codec>(codec_names, codec, "an array has no known codec");
  if (array.codec == Codec::raw) return;
  array.chunk_size = array.tiled() ? base::volume(array.tile) * array.cell_size()
                                   : number(given.at("chunk_size"), 1, granule_size);
  if (array.chunk_size % size_of(array.type) != 0) fail(Code::damaged, "a chunk cuts a number");
}

}  // namespace

void read_manifest(std::string_view text, const Header& header, Schema& schema, Offsets& offsets) {
  check_depth(text);
  const json manifest = json::parse(text);
  SizeBudget budget(header.file_size);
  schema.ranks = number(manifest.at("ranks"), 1, most_ranks);
  json areas = manifest.at("pools");
  if (const Extent& last = header.chunk_area; last.size > 0)
    areas.push_back({last.offset, last.size});
  offsets.areas = read_areas(areas, header.file_size);
  if (manifest.contains("extract")) schema.extract = manifest.at("extract").get<std::string>();
  offsets.aliases = manifest.value("aliases", false);

  std::uint64_t subfiles_size = 0;
  if (manifest.contains("parts")) {
    for (const json& given : list(manifest.at("parts"), 1, most_subfiles)) {
      const std::uint64_t size = number(given.at("size"), 0, UINT64_MAX / most_subfiles);
      offsets.subfiles.push_back({size, read_areas(given.at("pools"), size)});
      subfiles_size += size;
    }
    offsets.subfiles_of_ranks =
        budget.take_at(manifest.at("parts_of_ranks"), schema.ranks * sizeof(std::uint32_t));
  }
  SizeBudget in_subfiles(subfiles_size);
  SizeBudget& for_blocks = offsets.subfiles.empty() ? budget : in_subfiles;

  for (const json& given : list(manifest.at("layouts"), 0, most_levels * most_names)) {
    const Layout& layout = schema.layouts.emplace_back(read_layout(given));
    require_level_before(schema.layouts);
    offsets.layouts.push_back(read_tables(given, layout, schema.ranks, budget));
  }
  const IndexTable& index = index_tables[header.version - 1];
  std::uint64_t rows = 0;
  for (const json& given : list(manifest.at("arrays"), 0, most_levels * most_names)) {
    Array& array = schema.arrays.emplace_back(read_array(given, schema.layouts));
    require_level_before(schema);
    const Layout& layout = schema.layouts[array.layout];
    read_storage(given, header.version, layout.shape, array);
    const std::uint64_t ratio = array.codec == Codec::raw ? 1 : best_ratio;
    if (!layout.sparse()) for_blocks.take(base::volume(layout.shape) * array.cell_size() / ratio);
    std::uint64_t blocks = offsets.layouts[array.layout].box_count;
    if (array.tiled()) {
      blocks = layout.sparse() ? number(given.at("chunk_count"), 0, most_boxes)
                               : schema.block_count(schema.arrays.size() - 1);
    }
    offsets.block_counts.push_back(blocks);
    budget.take(blocks * index.row_size);
    offsets.first_rows.push_back(rows);
    rows += blocks;
  }
  offsets.index = number(manifest.at(index.key), 0, header.file_size - rows * index.row_size);
  for (const json& given : list(manifest.at("values"), 0, most_names)) {
    const Value& value = schema.values.emplace_back(
        Value{given.at("name"), read_type(given.at("type")),
              static_cast<int>(number(given.at("count"), 1, most_value_numbers))});
    check_name(value.name);
    offsets.values.push_back(budget.take_at(given.at("offset"), value.size()));
  }
  read_annotations(manifest, schema, offsets, budget);
}

std::string write_manifest(const Schema& schema, const Offsets& offsets) {
  json manifest = {{"ranks", schema.ranks},   {"pools", write_areas(offsets.areas)},
                   {"index", offsets.index},  {"layouts", json::array()},
                   {"arrays", json::array()}, {"values", json::array()}};
  if (schema.extract) manifest["extract"] = *schema.extract;
  if (offsets.aliases) manifest["aliases"] = true;
  for (const SubfileOffsets& subfile : offsets.subfiles) {
    manifest["parts"].push_back({{"size", subfile.size}, {"pools", write_areas(subfile.areas)}});
    manifest["parts_of_ranks"] = offsets.subfiles_of_ranks;
  }
  for (std::size_t i = 0; i < schema.layouts.size(); ++i) {
    const Layout& layout = schema.layouts[i];
    const auto& [box_count, boxes, owners, order, coordinates] = offsets.layouts[i];
    json& entry = manifest["layouts"].emplace_back(
        json{{"kind", name_of(layout.kind)}, {"shape", layout.shape}, {"boxes", boxes}});
    if (owners != 0 || layout.sparse())
      entry.update({{"owners", owners}, {"box_count", box_count}});
    if (layout.sparse()) {
      // The checksum makes equal manifests mean equal blocks.
      const std::uint64_t sum =
          base::checksum(layout.boxes.data(), layout.boxes.size() * sizeof(std::int64_t));
      entry.update({{"level", layout.level},
                    {"refinement", layout.refinement},
                    {"order", order},
                    {"boxes_checksum", fmt::format("{:016x}", sum)}});
    }
    if (!coordinates.empty()) entry["coordinates"] = coordinates;
    if (layout.mesh) entry["mesh"] = write_mesh(*layout.mesh);
    if (const auto& sampling = layout.sampling) {
      entry.update({{"start", sampling->start}, {"stride", sampling->stride}});
    }
  }
  for (const Array& array : schema.arrays) {
    json& entry = manifest["arrays"].emplace_back(
        json{{"name", array.name},
             {"type", name_of(array.type)},
             {"components", array.components},
             {"layout", array.layout},
             {"codec", codec_names[static_cast<int>(array.codec)]}});
    if (array.tiled()) entry["chunk"] = array.tile;
    if (!array.tiled() && array.codec != Codec::raw) entry["chunk_size"] = array.chunk_size;
    if (array.tiled() && schema.layouts[array.layout].sparse())
      entry["chunk_count"] = array.stored_tiles.size();
    if (!array.component_names.empty()) entry["component_names"] = array.component_names;
  }
  for (std::size_t i = 0; i < schema.values.size(); ++i) {
    const Value& value = schema.values[i];
    manifest["values"].push_back({{"name", value.name},
                                  {"type", name_of(value.type)},
                                  {"count", value.count},
                                  {"offset", offsets.values[i]}});
  }
  write_annotations(manifest, schema, offsets);
  return manifest.dump();
}

std::string_view name_of(MeshKind kind) {
  return mesh_names[static_cast<int>(kind)];
}

std::string_view name_of(LayoutKind kind) {
  return kind_names[static_cast<int>(kind)];
}

std::string group_of_level(int level) {
  return level == 0 ? "/" : fmt::format("/levels/{}/", level);
}

bool needs_alias(std::string_view name) {
  return !std::all_of(name.begin(), name.end(), [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.');
  });
}

std::string alias_of(std::size_t array) {
  return fmt::format("{}/{}", aliases_group, array);
}

std::string alias_of_vector(std::size_t vector, int level) {
  return fmt::format("{}/vector-{}-{}", aliases_group, vector, level);
}

// HDF5's dimension scales have the keys in capitals.
void check_key(std::string_view key) {
  std::string name(key);
  std::replace(name.begin(), name.end(), '/', '_');
  check_name(name);
  for (const char* own : {"apio_format_version", component_names_key, "CLASS", "DIMENSION_LIST"}) {
    if (key == own) fail(Code::argument, "the key '{}' is kept for the file format", key);
  }
}

void check_name(std::string_view name) {
  if (name.empty() || name.size() > longest_name) {
    fail(Code::argument, "a name must have 1 to {} bytes, and this one has {}", longest_name,
         name.size());
  }
  const std::string shown = json(name).dump(-1, ' ', false, json::error_handler_t::replace);
  const auto forbidden = [](unsigned char c) { return c == '/' || c < ' ' || c == 0x7f; };
  if (name == "." || name == ".." || std::any_of(name.begin(), name.end(), forbidden)) {
    fail(Code::argument,
         "the name {} is illegal: a name has no '/' or control character, and is not '.' or '..'",
         shown);
  }
  if (json::parse(shown).get<std::string>() != name) {
    fail(Code::argument, "the name {} is illegal: it is not UTF-8", shown);
  }
}

}  // namespace apio::format
