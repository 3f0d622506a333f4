#include "format/metadata.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/error.hpp"
#include "format/names.hpp"

namespace apio::format {
namespace {

constexpr std::string_view hdf5_signature = "\x89HDF\r\n\x1a\n";

void add_checksums(Header& header, const std::vector<Patch>& patches) {
  std::uint64_t sum = 0;
  for (const Patch& patch : patches)
    sum = chain_checksum(sum, patch.bytes.data(), patch.bytes.size());
  header.metadata_checksum = sum;
  header.own_checksum = header.compute_checksum();
}

// The file ends with the last chunk.
template <class FindRecord>
void build_index(Metadata& metadata, const FindRecord& find_record) {
  const auto& [schema, trees, blocks] = metadata.to_index;
  const unsigned half_node = half_node_for(schema);
  Header& header = metadata.header;
  header.file_size = header.chunk_area.offset;
  for (std::size_t i = 0; i < trees.size(); ++i) {
    std::vector<BlockRecord> records;
    for (const PlannedBlock& block : blocks[i]) {
      const BlockRecord& record = records.emplace_back(find_record(block));
      header.file_size = std::max(header.file_size, record.padded().end());
    }
    const std::vector<std::byte> nodes = trees[i].build(schema, half_node, records);
    metadata.set(trees[i].offset, nodes.data(), nodes.size());
  }
  header.chunk_area.size = header.file_size - header.chunk_area.offset;
  metadata.set(file_size_field, &header.file_size, sizeof header.file_size);
}

}  // namespace

void Metadata::set(std::uint64_t offset, const void* data, std::size_t size) {
  for (Patch& patch : patches) {
    if (offset >= patch.offset && offset < patch.offset + patch.bytes.size()) {
      std::memcpy(patch.bytes.data() + (offset - patch.offset), data, size);
    }
  }
}

void Metadata::index_plan() {
  build_index(*this, [](const PlannedBlock& block) { return block.record; });
  const std::vector<Array>& arrays = to_index.schema.arrays;
  const auto raw = [](const Array& array) { return array.codec == Codec::raw; };
  if (std::all_of(arrays.begin(), arrays.end(), raw)) to_index = {};
}

bool Metadata::index_records(storage::File& file) {
  if (to_index.trees.empty()) return false;
  build_index(*this, [&](const PlannedBlock& block) {
    BlockRecord record;
    file.read(&record, sizeof record, block.record_offset);
    if (record.describes(block.record.array, block.record.block)) return record;
    base::fail(base::Code::io, "'{}' lacks the record of a block", file.path());
  });
  return true;
}

std::vector<Patch> Metadata::for_subfile(std::uint64_t tag) const {
  Header own = header;
  own.tag = tag;
  add_checksums(own, patches);
  const auto* bytes = reinterpret_cast<const std::byte*>(&own);
  std::vector<Patch> all = patches;
  all.push_back({header_extent.offset, {bytes, bytes + sizeof own}});
  return all;
}

Header Metadata::write_unsigned(storage::File& file, const StepInfo& info) {
  set(step_offset, &info.step, sizeof info.step);
  set(time_offset, &info.time, sizeof info.time);
  const std::byte* next_value = info.values.data();
  for (const Extent& value : values) {
    set(value.offset, next_value, value.size);
    next_value += value.size;
  }
  const std::string link = subfiles_link(info.step, info.tag);
  for (const std::uint64_t offset : links) set(offset, link.data(), link.size());

  header.step = info.step;
  header.time = info.time;
  header.tag = info.tag;
  add_checksums(header, patches);

  std::vector<storage::Write> writes{{&header, sizeof header, header_extent.offset}};
  for (const auto& [offset, bytes] : patches) {
    const std::size_t skipped = offset == 0 ? hdf5_signature.size() : 0;
    writes.push_back({bytes.data() + skipped, bytes.size() - skipped, offset + skipped});
  }
  file.write(std::move(writes));
  return header;
}

Header sign(storage::File& file, Header header, std::uint64_t digest) {
  header.digest = digest;
  header.own_checksum = header.compute_checksum();
  // What lies between the two is written again, since each write may queue behind others' data.
  std::array<std::byte, header_extent.offset> first_page{};
  file.read(first_page.data(), first_page.size(), 0);
  std::memcpy(first_page.data(), hdf5_signature.data(), hdf5_signature.size());
  file.write(
      {{first_page.data(), first_page.size(), 0}, {&header, sizeof header, header_extent.offset}});
  return header;
}

}  // namespace apio::format
