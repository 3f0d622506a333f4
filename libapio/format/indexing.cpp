#include "format/indexing.hpp"

#include <algorithm>

#include "format/chunk_index.hpp"
#include "format/metadata.hpp"
#include "format/reader.hpp"

namespace apio::format {
namespace {

// As the root wrote it, even if an attempt to index it was cut short. A checksum that is taken of
// the file's own bytes must not cover up damage to them.
Metadata unindexed_metadata(storage::File& file, const Reader& reader, const Extent& trees) {
  const Header& header = reader.header();
  Metadata metadata;
  for (const Extent& extent : metadata_extents(reader.offsets().areas, header.file_size)) {
    Patch& patch = metadata.patches.emplace_back(Patch{extent.offset, {}});
    patch.bytes.resize(extent.size);
    file.read(patch.bytes.data(), extent.size, extent.offset);
  }
  if (trees.end() > header.chunk_area.offset) damaged(file.path(), "it has no room for its index");
  metadata.set(0, hdf5_signature.data(), hdf5_signature.size());
  metadata.set(file_size_field, &header.chunk_area.offset, sizeof header.file_size);
  metadata.set(trees.offset, std::vector<std::byte>(trees.size).data(), trees.size);
  if (metadata.checksum() != header.unindexed_checksum) {
    damaged(file.path(), "its metadata has a wrong checksum");
  }
  return metadata;
}

}  // namespace

Header index_chunks(storage::File& file, Header header) {
  if (header.chunk_trees == 0) return header;
  header.file_size = file.status().size;
  if (header.file_size <= header.chunk_area.offset) damaged(file.path(), "it has no chunks");
  header.chunk_area.size = header.file_size - header.chunk_area.offset;
  header.own_checksum = header.compute_checksum();

  // Only final bytes are written, since those of a stalled job may land after another job has
  // recovered the snapshot.
  Reader reader(file.path(), storage::Direct::off, Reader::Boxes::unchecked, &header);
  const Schema& schema = reader.schema();
  std::vector<ChunkTree> trees = chunk_trees(schema);
  const Extent all{header.chunk_trees, place_trees(trees, header.chunk_trees) - header.chunk_trees};
  Metadata metadata = unindexed_metadata(file, reader, all);

  std::vector<std::byte> nodes;
  std::vector<Extent> taken;
  for (const ChunkTree& tree : trees) {
    std::vector<ChunkTree::Chunk> chunks;
    for (std::size_t block = 0; block < tree.first_chunks.size(); ++block) {
      if (schema.block_size(tree.array, block) == 0) continue;
      std::uint64_t number = tree.first_chunks[block];
      for (const ChunkRecord& chunk : reader.locate({tree.array, block}).chunks) {
        chunks.push_back({number++, chunk.stored});
        taken.push_back(chunk.stored);
      }
    }
    const std::vector<std::byte> built = tree.build(schema.arrays[tree.array], std::move(chunks));
    nodes.insert(nodes.end(), built.begin(), built.end());
  }
  std::sort(taken.begin(), taken.end());
  const auto overlap = [](const Extent& a, const Extent& b) { return a.end() > b.offset; };
  if (std::adjacent_find(taken.begin(), taken.end(), overlap) != taken.end()) {
    damaged(file.path(), "two ranks wrote to one place, so a lock on the file has failed");
  }

  metadata.set(all.offset, nodes.data(), nodes.size());
  metadata.set(file_size_field, &header.file_size, sizeof header.file_size);
  header.metadata_checksum = metadata.checksum();
  file.write({{&header.file_size, sizeof header.file_size, file_size_field},
              {nodes.data(), nodes.size(), all.offset}});
  return header;
}

}  // namespace apio::format
