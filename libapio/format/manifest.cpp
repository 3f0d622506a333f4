#include "format/manifest.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "format/chunk.hpp"
#include "format/seal.hpp"
#include "format/tiles.hpp"

namespace apio::format {
namespace {

using base::Code;
using base::fail;
using nlohmann::json;

constexpr std::string_view kind_names[] = {"box", "list", "numbered"};
constexpr std::string_view mesh_names[] = {"uniform", "rectilinear", "unstructured"};

constexpr std::uint64_t most_ranks = std::uint64_t{1} << 31;
constexpr int deepest = 5;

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

Type read_type(const json& given) {
  for (const Type type : all_types) {
    if (given.get<std::string>() == name_of(type)) return type;
  }
  fail(Code::damaged, "{:.40} is not a type", given.dump());
}

// Hands out the bytes of a file to the things that a manifest describes. Since these cannot
// overlap, a reader never allocates or reads more than the file holds.
class Room {
 public:
  explicit Room(std::uint64_t file_size) : file_size_(file_size), left_(file_size) {}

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

std::vector<Extent> read_pools(const json& given, std::uint64_t file_size,
                               std::size_t most = std::size(all_types) + 1) {
  std::vector<Extent> pools;
  std::uint64_t end = seal_extent.end();
  for (const json& pool : list(given, 0, most)) {
    const std::uint64_t offset = number(pool.at(0), end, file_size);
    pools.push_back({offset, number(pool.at(1), 1, file_size - offset)});
    end = pools.back().end();
  }
  return pools;
}

json write_pools(const std::vector<Extent>& pools) {
  json written = json::array();
  for (const Extent& pool : pools) written.push_back({pool.offset, pool.size});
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
  const auto* kind =
      std::find(std::begin(kind_names), std::end(kind_names), given.at("kind").get<std::string>());
  if (kind == std::end(kind_names)) fail(Code::damaged, "a layout is of no known kind");
  layout.kind = static_cast<LayoutKind>(kind - std::begin(kind_names));
  const std::size_t most_axes = layout.kind == LayoutKind::box ? most_dimensions : 1;
  for (const json& length : list(given.at("shape"), 1, most_axes)) {
    layout.shape.push_back(static_cast<std::int64_t>(number(length, 0, largest_array)));
  }
  if (!fits(layout.shape, 1)) fail(Code::damaged, "a layout is too large");
  if (given.contains("mesh")) layout.mesh = read_mesh(given.at("mesh"), layout.shape);
  if (given.contains("stride")) {
    layout.sampling = {read_axes(given.at("start"), layout.shape.size(), 0),
                       read_axes(given.at("stride"), layout.shape.size(), 1)};
  }
  return layout;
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
  return array;
}

void read_chunks(const json& given, const Array& array, const base::Shape& shape, Room& room,
                 Places& places) {
  const base::Shape chunk = read_axes(given, shape.size(), 1);
  if (!fits(chunk, array.cell_size()) || base::volume(chunk) * array.cell_size() > largest_chunk) {
    fail(Code::damaged, "a chunk is too large");
  }
  room.take(base::volume(shape) * array.cell_size() / best_ratio);
  const std::uint64_t size = base::volume(tile_counts(shape, chunk)) * sizeof(ChunkEntry);
  room.take(size);
  places.chunks.push_back({chunk, places.chunk_table.size / sizeof(ChunkEntry)});
  places.chunk_table.size += size;
}

}  // namespace

void read_manifest(std::string_view text, std::uint64_t file_size, Schema& schema, Places& places) {
  const json manifest = json::parse(text, [](int depth, json::parse_event_t, json&) {
    if (depth > deepest) fail(Code::damaged, "it is nested too deeply");
    return true;
  });
  Room room(file_size);
  schema.ranks = number(manifest.at("ranks"), 1, most_ranks);
  places.chunked = manifest.contains("chunks");
  places.pools = places.chunked ? read_pools(manifest.at("pools"), file_size, SIZE_MAX)
                                : read_pools(manifest.at("pools"), file_size);
  if (manifest.contains("extract")) schema.extract = manifest.at("extract").get<std::string>();
  places.aliases = manifest.value("aliases", false);
  std::uint64_t parts_size = 0;
  if (manifest.contains("parts")) {
    for (const json& given : list(manifest.at("parts"), 1, most_parts)) {
      const std::uint64_t size = number(given.at("size"), 0, UINT64_MAX / most_parts);
      places.parts.push_back({size, read_pools(given.at("pools"), size)});
      parts_size += size;
    }
    places.parts_of_ranks =
        room.take_at(manifest.at("parts_of_ranks"), schema.ranks * sizeof(std::uint32_t));
  }
  Room in_parts(parts_size);
  Room& for_blocks = places.parts.empty() ? room : in_parts;
  for (const json& given : list(manifest.at("layouts"), 0, most_names)) {
    const Layout& layout = schema.layouts.emplace_back(read_layout(given));
    const std::uint64_t size = schema.ranks * 2 * layout.shape.size() * sizeof(std::int64_t);
    places.boxes.push_back(room.take_at(given.at("boxes"), size));
  }
  for (const json& given : list(manifest.at("arrays"), 0, 2 * most_names)) {
    const Array& array = schema.arrays.emplace_back(read_array(given, schema.layouts));
    const base::Shape& shape = schema.layouts[array.layout].shape;
    if (places.chunked) {
      read_chunks(given.at("chunk"), array, shape, room, places);
    } else {
      for_blocks.take(base::volume(shape) * array.cell_size());
    }
  }
  if (places.chunked) {
    places.chunk_table.offset =
        number(manifest.at("chunks"), 0, file_size - places.chunk_table.size);
  } else {
    places.slots =
        room.take_at(manifest.at("slots"), schema.ranks * schema.arrays.size() * sizeof(Slot));
  }
  for (const json& given : list(manifest.at("values"), 0, most_names)) {
    const Value& value = schema.values.emplace_back(
        Value{given.at("name"), read_type(given.at("type")),
              static_cast<int>(number(given.at("count"), 1, most_value_numbers))});
    check_name(value.name);
    places.values.push_back(room.take_at(given.at("offset"), value.size()));
  }
}

std::string write_manifest(const Schema& schema, const Places& places) {
  json manifest = {{"ranks", schema.ranks},
                   {"pools", write_pools(places.pools)},
                   {"layouts", json::array()},
                   {"arrays", json::array()},
                   {"values", json::array()}};
  if (places.chunked) manifest["chunks"] = places.chunk_table.offset;
  if (!places.chunked) manifest["slots"] = places.slots;
  if (schema.extract) manifest["extract"] = *schema.extract;
  if (places.aliases) manifest["aliases"] = true;
  for (const PartPlaces& part : places.parts) {
    manifest["parts"].push_back({{"size", part.size}, {"pools", write_pools(part.pools)}});
    manifest["parts_of_ranks"] = places.parts_of_ranks;
  }
  for (std::size_t i = 0; i < schema.layouts.size(); ++i) {
    const Layout& layout = schema.layouts[i];
    manifest["layouts"].push_back({{"kind", kind_names[static_cast<int>(layout.kind)]},
                                   {"shape", layout.shape},
                                   {"boxes", places.boxes[i]}});
    if (layout.mesh) manifest["layouts"].back()["mesh"] = write_mesh(*layout.mesh);
    if (const auto& sampling = layout.sampling) {
      manifest["layouts"].back().update({{"start", sampling->start}, {"stride", sampling->stride}});
    }
  }
  for (const Array& array : schema.arrays) {
    manifest["arrays"].push_back({{"name", array.name},
                                  {"type", name_of(array.type)},
                                  {"components", array.components},
                                  {"layout", array.layout}});
  }
  for (std::size_t i = 0; i < places.chunks.size(); ++i) {
    manifest["arrays"][i]["chunk"] = places.chunks[i].shape;
  }
  for (std::size_t i = 0; i < schema.values.size(); ++i) {
    const Value& value = schema.values[i];
    manifest["values"].push_back({{"name", value.name},
                                  {"type", name_of(value.type)},
                                  {"count", value.count},
                                  {"offset", places.values[i]}});
  }
  return manifest.dump();
}

std::string_view name_of(MeshKind kind) {
  return mesh_names[static_cast<int>(kind)];
}

bool needs_alias(std::string_view name) {
  return !std::all_of(name.begin(), name.end(), [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.');
  });
}

std::string alias_of(std::size_t array) {
  return fmt::format("{}/{}", aliases_group, array);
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
