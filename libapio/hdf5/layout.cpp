#include "hdf5/layout.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "format/chunk_writer.hpp"
#include "format/manifest.hpp"
#include "format/names.hpp"
#include "hdf5/annotations.hpp"
#include "hdf5/views.hpp"

namespace apio::hdf5 {
namespace {

using format::Codec;
using format::PlannedBlock;

// The names that users read an array by. A layout's ids have one for each of its fields.
std::vector<std::string> names_of(const Schema& schema, std::size_t index) {
  const Array& array = schema.arrays[index];
  std::vector<std::string> names;
  if (!array.holds_ids())
    names.push_back(format::group_of_level(schema.layout_of(index).level) + "fields/" + array.name);
  if (format::needs_alias(array.name)) names.push_back(format::alias_of(index));
  for (std::size_t i = 0; array.holds_ids() && i < schema.arrays.size(); ++i) {
    const Array& field = schema.arrays[i];
    if (!field.holds_ids() && field.layout == array.layout) names.push_back("/ids/" + field.name);
  }
  if (names.empty()) names.push_back(fmt::format("/apio/ids-{}", array.layout));
  return names;
}

class Planner {
 public:
  Planner(const Schema& schema, const format::Nodes& nodes)
      : schema_(schema),
        nodes_(nodes),
        trees_(format::chunk_trees(schema)),
        half_node_(trees_.empty() ? 2 : trees_[0].half_node) {}

  format::Plan run() {
    list_blocks();
    std::vector<std::vector<std::size_t>> ranks_of_files;
    for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
      const std::size_t file = schema_.subfiles.empty() ? 0 : schema_.subfiles[rank];
      if (file >= ranks_of_files.size()) ranks_of_files.resize(file + 1);
      ranks_of_files[file].push_back(rank);
    }
    MemoryFile file(half_node_);
    add_step_info(file);
    if (schema_.subfiles.empty()) {
      areas_.push_back(add_areas(file, schema_, nodes_, chunked_, ranks_of_files[0], plan_));
      offsets_.areas = areas_[0].extents;
    } else {
      for (const auto& ranks : ranks_of_files) add_subfile(ranks);
    }
    add_arrays(file);
    add_attributes(file, schema_);
    add_axes(file, schema_);
    add_tables(file);
    finish(file);
    return std::move(plan_);
  }

 private:
  void list_blocks() {
    plan_.blocks.resize(schema_.ranks);
    chunked_.resize(schema_.arrays.size());
    for (const format::ChunkTree& tree : trees_) chunked_[tree.array] = true;
    for (std::uint32_t array = 0; array < schema_.arrays.size(); ++array) {
      const Array& stored = schema_.arrays[array];
      for (std::size_t block = 0, count = schema_.block_count(array); block < count; ++block) {
        const std::uint64_t size = schema_.block_size(array, block);
        Extent room{0, size};
        if (stored.codec != Codec::raw && size > 0) {
          room.size = nodes_.append ? 0 : format::room_for_chunks(size, stored.chunk_size);
        }
        plan_.blocks[schema_.block_owner(array, block)].push_back(
            {{array, stored.codec, block, room}, size, 0, 0, stored.encoding()});
      }
      blocks_.emplace_back(schema_.block_count(array));
    }
    for (std::vector<PlannedBlock>& of_rank : plan_.blocks) {
      for (PlannedBlock& block : of_rank) blocks_[block.record.array][block.record.block] = &block;
    }
  }

  void add_subfile(const std::vector<std::size_t>& ranks) {
    MemoryFile file(half_node_);
    const Areas& areas =
        areas_.emplace_back(add_areas(file, schema_, nodes_, chunked_, ranks, plan_));
    format::Metadata& metadata = plan_.subfile_metadata.emplace_back();
    metadata.header.magic = format::subfile_magic;
    metadata.header.subfile = offsets_.subfiles.size();
    // This also gives the file its length, if the last area ends in a hole.
    file.add_plain("/apio/part", H5T_STD_U64LE, {1}, &metadata.header.subfile);
    metadata.header.file_size = file.close();
    metadata.patches = file.patches(areas.extents, metadata.header.file_size);
    offsets_.subfiles.push_back({metadata.header.file_size, areas.extents});
  }

  void add_step_info(MemoryFile& file) {
    plan_.metadata.step_offset = file.add_plain("/step", H5T_STD_I64LE, {});
    plan_.metadata.time_offset = file.add_plain("/time", H5T_IEEE_F64LE, {});
    file.add_group("/values");
    for (const format::Value& value : schema_.values) {
      const Dimensions count{static_cast<hsize_t>(value.count)};
      offsets_.values.push_back(
          file.add_plain("/values/" + value.name, hdf5_type(value.type), count));
      plan_.metadata.values.push_back({offsets_.values.back(), value.size()});
    }
  }

  void add_arrays(MemoryFile& file) {
    file.add_group("/fields");
    file.add_group("/ids");
    int levels = 1;
    for (const format::Layout& layout : schema_.layouts)
      levels = std::max(levels, layout.level + 1);
    if (levels > 1) file.add_group("/levels");
    for (int level = 1; level < levels; ++level) {
      file.add_group(format::group_of_level(level));
      file.add_group(format::group_of_level(level) + "fields");
    }
    const auto odd = [](const auto& named) { return format::needs_alias(named.name); };
    offsets_.aliases = std::any_of(schema_.arrays.begin(), schema_.arrays.end(), odd) ||
                       std::any_of(schema_.vectors.begin(), schema_.vectors.end(), odd);
    if (offsets_.aliases) file.add_group(format::aliases_group);
    std::vector<std::vector<std::string>> names(schema_.arrays.size());
    for (std::size_t array = 0; array < names.size(); ++array)
      names[array] = names_of(schema_, array);
    const auto is_flat = [](const format::ChunkTree& tree) { return tree.flat; };
    if (std::any_of(trees_.begin(), trees_.end(), is_flat)) file.add_group(flat_group);
    std::vector<const format::ChunkTree*> flat(names.size());
    for (const format::ChunkTree& tree : trees_) {
      if (tree.flat) flat[tree.array] = &tree;
      chunked_datasets_.push_back(file.add_chunked(
          tree.flat ? flat_dataset(tree.array) : names[tree.array][0], schema_.arrays[tree.array],
          tree, !tree.flat && schema_.layout_of(tree.array).sparse()));
    }
    Views views(file, schema_, areas_);
    for (std::size_t array = 0; array < names.size(); ++array) {
      if (!chunked_[array] || flat[array] != nullptr)
        views.add(names[array][0], array, blocks_[array], flat[array]);
      for (std::size_t i = 1; i < names[array].size(); ++i)
        file.add_alias(names[array][i], names[array][0]);
    }
    for (int level = 0; level < levels && !schema_.vectors.empty(); ++level)
      add_vectors(file, views, level);
  }

  void add_vectors(MemoryFile& file, Views& views, int level) {
    const std::string group = format::group_of_level(level) + "vectors/";
    file.add_group(group);
    for (std::size_t i = 0; i < schema_.vectors.size(); ++i) {
      const format::Vector& vector = schema_.vectors[i];
      const std::vector<std::size_t> arrays = schema_.arrays_of(vector, level);
      if (arrays.empty()) continue;
      views.add_vector(group + vector.name, arrays);
      if (format::needs_alias(vector.name)) {
        file.add_alias(format::alias_of_vector(i, level), group + vector.name);
      }
    }
  }

  void add_attribute_bytes(MemoryFile& file) {
    if (schema_.attributes.empty()) return;
    std::vector<std::byte> all;
    for (const format::Attribute& attribute : schema_.attributes) {
      offsets_.attributes.push_back({all.size(), attribute.bytes.size()});
      all.insert(all.end(), attribute.bytes.begin(), attribute.bytes.end());
    }
    const std::uint64_t start =
        file.add_plain("/apio/attributes", H5T_STD_U8LE, {all.size()}, all.data());
    for (Extent& extent : offsets_.attributes) extent.offset += start;
  }

  void add_tables(MemoryFile& file) {
    std::vector<std::uint64_t> index;
    for (const auto& of_array : blocks_) {
      for (const PlannedBlock* block : of_array)
        index.push_back(block->size > 0 ? block->record_offset : 0);
    }
    offsets_.index = file.add_plain("/apio/index", H5T_STD_U64LE, {index.size()}, index.data());
    file.add_group("/apio/boxes");
    for (const format::Layout& layout : schema_.layouts) {
      const std::string name = fmt::format("/apio/boxes/{}", offsets_.layouts.size());
      auto& [count, boxes, owners, order, coordinates] = offsets_.layouts.emplace_back();
      count = layout.box_count();
      boxes =
          file.add_plain(name, H5T_STD_I64LE, {count, 2, layout.shape.size()}, layout.boxes.data());
      for (const std::vector<double>& points : layout.coordinates) {
        coordinates.push_back(file.add_plain(fmt::format("{}-axis-{}", name, coordinates.size()),
                                             H5T_IEEE_F64LE, {points.size()}, points.data()));
      }
      if (layout.owners.empty()) continue;
      owners = file.add_plain(name + "-owners", H5T_STD_U32LE, {count}, layout.owners.data());
      if (layout.order.empty()) continue;
      order = file.add_plain(name + "-order", H5T_STD_U32LE, {count}, layout.order.data());
    }
    add_attribute_bytes(file);
    if (!schema_.subfiles.empty()) {
      offsets_.subfiles_of_ranks = file.add_plain("/apio/parts_of_ranks", H5T_STD_U32LE,
                                                  {schema_.ranks}, schema_.subfiles.data());
    }
    const std::string text = write_manifest(schema_, offsets_);
    format::Header& header = plan_.metadata.header;
    header.manifest = {file.add_plain("/apio/manifest", H5T_STD_U8LE, {text.size()}, text.data()),
                       text.size()};
    header.manifest_checksum = base::checksum(text.data(), text.size());
  }

  // The chunk index follows all that HDF5 has laid out, and the chunk area follows that.
  void finish(MemoryFile& file) {
    format::Metadata& metadata = plan_.metadata;
    format::Header& header = metadata.header;
    header.file_size = format::place_trees(trees_, file.close());
    if (!trees_.empty())
      header.chunk_area.offset = header.file_size = base::whole_pages(header.file_size);
    metadata.patches = file.patches(offsets_.areas, header.file_size);
    if (!schema_.subfiles.empty()) find_links();
    if (trees_.empty()) return;

    const std::uint64_t start = base::round_up(header.file_size, areas_[0].boundary);
    for (std::size_t i = 0; i < trees_.size(); ++i) {
      const format::ChunkTree& tree = trees_[i];
      const std::uint64_t root = tree.offset + tree.size() - tree.node_size();
      metadata.set(file.chunk_index_field(chunked_datasets_[i]), &root, sizeof root);
      for (PlannedBlock* block : blocks_[tree.array]) block->record.stored.offset += start;
      if (schema_.arrays[tree.array].codec == Codec::raw) {
        index_raw_chunks(tree);
      } else {
        header.chunk_trees = trees_[0].offset;
      }
    }
    header.chunk_area.size = header.file_size - header.chunk_area.offset;
    metadata.set(format::file_size_field, &header.file_size, sizeof header.file_size);
  }

  // They lie where they are planned, in every snapshot. The file ends with the last.
  void index_raw_chunks(const format::ChunkTree& tree) {
    std::uint64_t& end = plan_.metadata.header.file_size;
    std::vector<format::ChunkTree::Chunk> chunks;
    for (const PlannedBlock* block : blocks_[tree.array]) {
      if (block->size == 0) continue;
      chunks.push_back({tree.first_chunks[block->record.block], block->record.stored});
      end = std::max(end, block->record.padded().end());
    }
    const std::vector<std::byte> nodes = tree.build(schema_.arrays[tree.array], std::move(chunks));
    plan_.metadata.set(tree.offset, nodes.data(), nodes.size());
  }

  // A link goes on with the subfile's name, a NUL and the path there, as no text of a user's can.
  void find_links() {
    const std::string link = format::subfiles_link(0, 0);
    for (const auto& [offset, patch] : plan_.metadata.patches) {
      const std::string_view bytes(reinterpret_cast<const char*>(patch.data()), patch.size());
      for (auto at = bytes.find(link); at != std::string_view::npos;
           at = bytes.find(link, at + 1)) {
        const std::string_view path =
            bytes.substr(std::min(bytes.find('\0', at), bytes.size() - 1) + 1);
        if (path.substr(0, std::strlen(areas_group)) == areas_group)
          plan_.metadata.links.push_back(offset + at);
      }
    }
  }

  const Schema& schema_;
  const format::Nodes& nodes_;
  std::vector<format::ChunkTree> trees_;
  const unsigned half_node_;
  format::Plan plan_;
  format::Offsets offsets_;
  std::vector<std::vector<PlannedBlock*>> blocks_;  // Those of the plan, by array and number.
  std::vector<Areas> areas_;                        // Of each subfile, or else of the one file.
  std::vector<bool> chunked_;                       // For each array.
  std::vector<std::uint64_t> chunked_datasets_;     // For each tree.
};

}  // namespace

format::Plan lay_out(const Schema& schema, const format::Nodes& nodes) {
  return Planner(schema, nodes).run();
}

}  // namespace apio::hdf5
