#include "format/block_reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/threads.hpp"
#include "format/codec.hpp"

namespace apio::format {

std::vector<std::uint64_t> hash_granules(storage::File& file, const Extent& extent,
                                         std::uint64_t piece_size, bool helped,
                                         const PieceMemory& memory) {
  std::vector<std::uint64_t> sums(granules(extent.size));
  const auto read_piece = [&](std::uint64_t piece, int thread) {
    const std::uint64_t first = piece * piece_size;
    const std::uint64_t size = std::min(piece_size, extent.size - first);
    std::byte* out = memory(first, thread);
    if (file.read(out, base::whole_pages(size), extent.offset + first) < size) {
      base::fail(base::Code::damaged, "'{}' is damaged: it is truncated", file.path());
    }
    for (std::uint64_t done = 0; done < size; done += granule_size) {
      sums[(first + done) / granule_size] =
          base::checksum(out + done, std::min<std::uint64_t>(granule_size, size - done));
    }
  };
  base::share_out(base::divide_up(extent.size, piece_size), helped ? 2 : 1, read_piece);
  return sums;
}

BlockReader::BlockReader(Reader& reader, const BlockId& id)
    : reader_(reader),
      id_(id),
      stored_(reader.locate(id)),
      size_(reader.schema().block_size(id.array, id.block)),
      encoding_(reader.schema().arrays[id.array].encoding()),
      file_(stored_.file->file_for(stored_.chunks.empty() ? stored_.record.stored : Extent())),
      most_at_once_(read_size_of(file_)) {}

void BlockReader::read(std::uint64_t offset, std::uint64_t size, std::byte* out,
                       std::uint64_t wanted_until) {
  if (!stored_.chunks.empty()) return read_chunks(offset, size, out);
  wanted_until = std::max(wanted_until, offset + size);
  while (size > 0) {
    std::uint64_t length = std::min(size - size % granule_size, batch_size);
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
  const std::uint64_t start = stored_.record.stored.offset + granules.offset;
  // One thread hashes while the other waits for the disk. Other cores have ranks of their own, so
  // from the page cache a second thread would gain nothing.
  const std::vector<std::uint64_t> sums =
      hash_granules(file_, {start, granules.size}, most_at_once_, file_.direct(),
                    [&](std::uint64_t offset, int) { return out + offset; });
  for (std::uint64_t done = 0; done < granules.size; done += granule_size) {
    compare(sums[done / granule_size], (granules.offset + done) / granule_size,
            {start + done, std::min<std::uint64_t>(granule_size, granules.size - done)});
  }
}

void BlockReader::read_chunks(std::uint64_t offset, std::uint64_t size, std::byte* out) {
  const std::uint64_t whole = encoding_.chunk_size;
  for (std::uint64_t length = 0; size > 0; offset += length, out += length, size -= length) {
    length = std::min(size, whole - offset % whole);
    if (length == whole) {
      inflate(offset / whole, out);
    } else {
      std::memcpy(out, chunk(offset / whole) + offset % whole, length);
    }
  }
}

const std::byte* BlockReader::chunk(std::uint64_t index) {
  const Extent wanted{index * encoding_.chunk_size, encoding_.chunk_size};
  if (buffered_.size == 0 || buffered_.offset != wanted.offset) {
    if (buffer_.size() == 0) buffer_ = base::Pages(wanted.size);
    buffered_ = {};
    inflate(index, buffer_.data());
    buffered_ = wanted;
  }
  return buffer_.data();
}

void BlockReader::inflate(std::uint64_t index, std::byte* out) {
  const auto& [extent, checksum] = stored_.chunks[index];
  static thread_local std::vector<std::byte> encoded;
  encoded.resize(extent.size);
  stored_.file->read(extent, encoded.data());
  if (base::checksum(encoded.data(), extent.size, stored_.seed) != checksum) wrong_checksum(extent);
  if (extent.size == encoding_.chunk_size && reader_.header().chunk_trees != 0) {
    std::memcpy(out, encoded.data(), extent.size);
  } else if (!decode(encoding_, encoded, out)) {
    damaged(file_.path(), reader_.describe_block(id_) + " does not inflate to its size");
  }
}

// Throws unless `computed` is the block's checksum of that index. They are read 4 KiB at a time.
void BlockReader::compare(std::uint64_t computed, std::uint64_t index, const Extent& bytes) {
  if (index - first_checksum_ >= checksums_.size()) {
    const std::uint64_t start = stored_.list + index * sizeof computed;
    const Extent list{start, std::min<std::uint64_t>(stored_.entry.end() - start, base::page_size)};
    first_checksum_ = index;
    checksums_.resize(list.size / sizeof computed);
    stored_.file->read(list, checksums_.data());
  }
  if (computed != checksums_[index - first_checksum_]) wrong_checksum(bytes);
}

void BlockReader::wrong_checksum(const Extent& bytes) const {
  damaged(file_.path(), fmt::format("{} has a wrong checksum at bytes {} to {}",
                                    reader_.describe_block(id_), bytes.offset, bytes.end() - 1));
}

}  // namespace apio::format
