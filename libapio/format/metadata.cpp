#include "format/metadata.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "format/names.hpp"

namespace apio::format {

void Metadata::set(std::uint64_t offset, const void* data, std::size_t size) {
  for (Patch& patch : patches) {
    if (offset >= patch.offset && offset + size <= patch.offset + patch.bytes.size() && size > 0) {
      std::memcpy(patch.bytes.data() + (offset - patch.offset), data, size);
    }
  }
}

std::uint64_t Metadata::checksum() const {
  std::uint64_t sum = 0;
  for (const Patch& patch : patches)
    sum = chain_checksum(sum, patch.bytes.data(), patch.bytes.size());
  return sum;
}

std::vector<Patch> Metadata::for_subfile(std::uint64_t tag) const {
  Header own = header;
  own.tag = tag;
  own.metadata_checksum = checksum();
  own.own_checksum = own.compute_checksum();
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
  header.metadata_checksum = checksum();
  if (header.chunk_trees != 0) header.unindexed_checksum = header.metadata_checksum;
  header.own_checksum = header.compute_checksum();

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
