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
      size_(reader.schema().block_size(array, rank)),
      file_(reader.file_for({slot_.data, size_})),
      // The disk wants large reads. From the page cache, a granule is hashed while it is still hot.
      most_at_once_(file_.direct() ? direct_read_size : granule_size) {}

void BlockReader::read(std::uint64_t offset, std::uint64_t size, std::byte* out,
                       std::uint64_t wanted_until) {
  wanted_until = std::max(wanted_until, offset + size);
  while (size > 0) {
    std::uint64_t length = std::min(size - size % granule_size, most_at_once_);
    const bool in_buffer = offset >= buffered_.offset && offset < buffered_.end();
    if (!in_buffer && length > 0 && offset % granule_size == 0 &&
        (!file_.direct() || base::page_aligned(out))) {
      load({offset, length}, out);
    } else {
      if (!in_buffer) {
        const std::uint64_t first = offset - offset % granule_size;
        const std::uint64_t end = std::min(granules(wanted_until) * granule_size, size_);
        const Extent ahead{first, std::min(end - first, most_at_once_)};
        if (buffer_.size() < ahead.size) buffer_ = base::Pages(ahead.size);
        buffered_ = {};
        load(ahead, buffer_.data());
        buffered_ = ahead;
      }
      length = std::min(size, buffered_.end() - offset);
      std::memcpy(out, buffer_.data() + (offset - buffered_.offset), length);
    }
    offset += length;
    out += length;
    size -= length;
  }
}

// `out` must have room for the padding after the block's last granule.
void BlockReader::load(const Extent& granules, std::byte* out) {
  const std::uint64_t start = slot_.data + granules.offset;
  if (file_.read(out, base::whole_pages(granules.size), start) < granules.size) {
    base::fail(base::Code::damaged, "'{}' is damaged: it is truncated", reader_.path());
  }
  for (std::uint64_t done = 0; done < granules.size; done += granule_size) {
    const std::size_t size = std::min<std::uint64_t>(granule_size, granules.size - done);
    if (checksum(out + done, size) == stored_checksum((granules.offset + done) / granule_size))
      continue;
    base::fail(base::Code::damaged, "'{}' is damaged: {} has a wrong checksum at bytes {} to {}",
               reader_.path(), reader_.describe_block(array_, rank_), start + done,
               start + done + size - 1);
  }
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
