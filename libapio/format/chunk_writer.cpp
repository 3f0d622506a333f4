#include "format/chunk_writer.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/process_wide.hpp"
#include "format/codec.hpp"

namespace apio::format {
namespace {

constexpr std::size_t write_size = std::size_t{4} << 20;

// New memory takes longer to touch than a small snapshot takes to compress, so one is kept.
template <class Thing>
struct Spare {
  std::mutex mutex;
  std::unique_ptr<Thing> thing;

  static std::unique_ptr<Thing> exchange(std::unique_ptr<Thing> with) {
    auto& spare = base::process_wide<Spare>();
    const std::lock_guard lock(spare.mutex);
    return std::exchange(spare.thing, std::move(with));
  }
};

}  // namespace

struct ChunkWriter::Workspace {
  Encoder encoder;
  base::Pages buffer;
};

// Of two writes in a row, the second began because both would not fit in one.
std::uint64_t room_for_chunks(std::uint64_t block_size, std::uint64_t chunk_size) {
  const std::uint64_t size = base::round_up(block_size, chunk_size);
  return base::whole_pages(size) + (2 * (size / write_size) + 3) * base::page_size;
}

ChunkWriter::ChunkWriter(std::uint64_t first, const Appending& appending)
    : appending_(appending), next_(first) {}

ChunkWriter::~ChunkWriter() = default;

void ChunkWriter::add(storage::File& file, const Encoding& encoding, const std::byte* data,
                      std::size_t size, ChunkRecord& record) {
  if (!workspace_) workspace_ = Spare<Workspace>::exchange(nullptr);
  if (!workspace_) workspace_ = std::make_unique<Workspace>();
  base::Pages& buffer = workspace_->buffer;
  if (used_ + encoding.chunk_size > buffer.size()) flush(file);
  if (encoding.chunk_size > buffer.size()) {
    buffer = base::Pages(std::max<std::size_t>(write_size, encoding.chunk_size));
  }
  std::byte* out = buffer.data() + used_;
  const std::size_t stored = workspace_->encoder.encode(encoding, data, size, out);
  record = {{used_, stored}, base::checksum(out, stored)};
  waiting_.push_back(&record);
  used_ += stored;
}

// Direct I/O passes by the cache, in which two nodes could otherwise both hold one unit.
std::uint64_t ChunkWriter::take(storage::File& file, std::uint64_t size) {
  if (appending_.on && next_ + size > end_) {
    const std::uint64_t unit = file.direct() ? file.direct_unit() : appending_.boundary;
    next_ = file.append_room(next_, size, unit);
    end_ = base::round_up(next_ + size, unit);
  }
  return std::exchange(next_, next_ + size);
}

void ChunkWriter::flush(storage::File& file) {
  if (used_ == 0) return;
  const std::size_t size = base::whole_pages(used_);
  std::memset(workspace_->buffer.data() + used_, 0, size - used_);
  const std::uint64_t offset = take(file, size);
  file.write({{workspace_->buffer.data(), size, offset}});
  for (ChunkRecord* record : std::exchange(waiting_, {})) record->stored.offset += offset;
  used_ = 0;
}

void ChunkWriter::finish(storage::File& file) {
  flush(file);
  if (workspace_) Spare<Workspace>::exchange(std::move(workspace_));
}

}  // namespace apio::format
