// Compresses one rank's chunks, and writes them a few MiB at a time. One thread at a time.
//
// No rank knows where its chunks go before all are compressed, and a writer thread may not call
// MPI. So the file's length counts the bytes that are given out: a writer makes the file longer
// under a lock, and the new bytes are its own.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "format/block.hpp"
#include "storage/file.hpp"

namespace apio::format {

// The most bytes that the chunks of such a block take in a file, with the padding between writes.
std::uint64_t room_for_chunks(std::uint64_t block_size, std::uint64_t chunk_size);

class ChunkWriter {
 public:
  // Unless it appends, it writes from `first` on, in a room of its own. Otherwise `first` is the
  // start of the chunk area.
  ChunkWriter(std::uint64_t first, const Appending& appending);
  ~ChunkWriter();

  // `record` gets its offset by the next flush(), and must live until then.
  void add(storage::File& file, const Encoding& encoding, const std::byte* data, std::size_t size,
           ChunkRecord& record);
  void flush(storage::File& file);
  // Flushes, and gives up its memory.
  void finish(storage::File& file);

 private:
  struct Workspace;
  std::uint64_t take(storage::File& file, std::uint64_t size);

  const Appending appending_;
  std::uint64_t next_;
  std::uint64_t end_ = 0;  // Of the room that it has appended.
  std::unique_ptr<Workspace> workspace_;
  std::size_t used_ = 0;
  std::vector<ChunkRecord*> waiting_;
};

}  // namespace apio::format
