#include "format/block_reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "format/checksum.hpp"

namespace apio::format {

BlockReader::BlockReader(Reader& reader, std::size_t array, std::size_t rank)
    : reader_(reader),
      array_(array),
      rank_(rank),
      slot_(reader.slot(array, rank)),
      size_(reader.schema().block_size(array, rank)) {}

std::size_t BlockReader::size_of_granule(std::uint64_t granule) const {
  return std::min<std::uint64_t>(granule_size, size_ - granule * granule_size);
}

void BlockReader::read(std::uint64_t offset, std::uint64_t size, std::byte* out) {
  while (size > 0) {
    const std::uint64_t granule = offset / granule_size;
    const std::size_t within = offset % granule_size;
    const std::size_t length = std::min<std::uint64_t>(size, size_of_granule(granule) - within);
    if (length == size_of_granule(granule)) {
      load(granule, out);
    } else {
      if (buffer_.size() == 0) buffer_ = base::Pages(size_of_granule(0));
      if (buffered_ != granule) load(granule, buffer_.data());
      buffered_ = granule;
      std::memcpy(out, buffer_.data() + within, length);
    }
    offset += length;
    out += length;
    size -= length;
  }
}

void BlockReader::load(std::uint64_t granule, std::byte* out) {
  const Extent extent{slot_.data + granule * granule_size, size_of_granule(granule)};
  reader_.read_raw(extent, out);
  if (checksum(out, extent.size) == stored_checksum(granule)) return;
  base::fail(base::Code::damaged, "'{}' is damaged: {} has a wrong checksum at bytes {} to {}",
             reader_.path(), reader_.describe_block(array_, rank_), extent.offset,
             extent.end() - 1);
}

std::uint64_t BlockReader::stored_checksum(std::uint64_t granule) {
  if (granule - first_checksum_ >= checksums_.size()) {
    constexpr std::size_t each = sizeof(std::uint64_t);
    first_checksum_ = granule;
    checksums_.resize(std::min<std::uint64_t>(granules(size_) - granule, base::page_size / each));
    reader_.read_raw({slot_.checksums + granule * each, checksums_.size() * each},
                     checksums_.data());
  }
  return checksums_[granule - first_checksum_];
}

}  // namespace apio::format
