#include "format/block_writer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace apio::format {

void add_page_writes(const base::Piece& piece, std::uint64_t block_offset,
                     std::vector<storage::Write>& writes) {
  const std::size_t last = piece.last_page != nullptr ? base::page_size : 0;
  const std::size_t size = base::whole_pages(piece.size) - last;
  writes.push_back({piece.data, size, block_offset + piece.offset});
  if (last > 0) writes.push_back({piece.last_page, last, block_offset + piece.offset + size});
}

BlockWriter::BlockWriter(const std::vector<PlannedBlock>& blocks)
    : blocks_(blocks), first_checksums_{0} {
  for (const PlannedBlock& block : blocks) {
    const BlockRecord& record = records_.emplace_back(block.record);
    if (block.size > 0) {
      checksums_.resize(checksums_.size() + checksum_count(record.codec, block.size));
      if (record.codec != Codec::raw && next_compressed_ == 0) {
        next_compressed_ = record.stored.offset;
      }
    }
    first_checksums_.push_back(checksums_.size());
  }
}

Extent BlockWriter::record_pages() const {
  const std::uint64_t start = blocks_.front().record_offset;
  const std::uint64_t end = blocks_.back().record_offset + blocks_.back().record_size();
  return {start, base::whole_pages(end - start)};
}

void BlockWriter::allocate(storage::File& file) const {
  if (empty()) return;
  std::vector<Extent> extents{record_pages()};
  for (const BlockRecord& record : records_) {
    if (record.codec == Codec::raw && record.stored.size > 0) extents.push_back(record.padded());
  }
  std::sort(extents.begin(), extents.end());
  for (std::size_t i = 0; i < extents.size();) {
    Extent run = extents[i++];
    while (i < extents.size() && extents[i].offset == run.end()) run.size += extents[i++].size;
    file.allocate(run.offset, run.size);
  }
}

void BlockWriter::add(const base::Batch& batch) {
  for (const base::Piece& piece : batch) {
    BlockRecord& record = records_[piece.block];
    std::uint64_t* sum = &checksums_[first_checksums_[piece.block] + granules(piece.offset)];
    if (piece.checksums != nullptr) {
      std::copy_n(piece.checksums, granules(piece.size), sum);
      continue;
    }
    const std::size_t unit = record.codec == Codec::raw ? granule_size : piece.size;
    for (std::size_t done = 0; done < piece.size; done += unit) {
      *sum++ = base::checksum(piece.data + done, std::min(unit, piece.size - done));
    }
    if (record.codec == Codec::raw) continue;
    record.stored = {next_compressed_, piece.size};
    next_compressed_ += piece.size;
  }
}

void BlockWriter::store(storage::File& file, const base::Batch& batch) const {
  std::vector<storage::Write> writes;
  for (const base::Piece& piece : batch) {
    const BlockRecord& record = records_[piece.block];
    if (record.codec == Codec::raw) {
      add_page_writes(piece, record.stored.offset, writes);
    } else {
      writes.push_back({piece.data, piece.size, record.stored.offset});
    }
  }
  file.write(std::move(writes));
}

bool BlockWriter::matches(const base::Piece& granule) const {
  return base::checksum(granule.data, granule.size) ==
         checksums_[first_checksums_[granule.block] + granules(granule.offset)];
}

std::vector<BlockRecord> BlockWriter::finish(storage::File& file) {
  if (empty()) return {};
  // From the heap, since mapping and unmapping a page costs more than writing it.
  struct alignas(base::page_size) Page {
    std::byte bytes[base::page_size];
  };
  const Extent extent = record_pages();
  std::vector<Page> pages(extent.size / sizeof(Page));
  auto* out = reinterpret_cast<std::byte*>(pages.data());
  std::vector<BlockRecord> written;
  for (std::size_t i = 0; i < blocks_.size(); out += blocks_[i++].record_size()) {
    if (blocks_[i].size == 0) continue;
    const std::uint64_t* first = checksums_.data() + first_checksums_[i];
    const std::uint64_t* last = checksums_.data() + first_checksums_[i + 1];
    BlockRecord& record = written.emplace_back(records_[i]);
    record.checksum = std::accumulate(first, last, std::uint64_t{0});
    record.own_checksum = record.compute_checksum();
    std::memcpy(out, &record, sizeof record);
    std::memcpy(out + sizeof record, first, (last - first) * sizeof *first);
  }
  file.write(pages.data(), extent.size, extent.offset);
  return written;
}

}  // namespace apio::format
