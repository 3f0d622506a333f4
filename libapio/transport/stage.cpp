#include "transport/stage.hpp"

#include <fcntl.h>

#include <algorithm>
#include <random>

#include "pipeline/spiller.hpp"

namespace apio::transport {

storage::File make_nameless_file(const std::string& directory) {
  storage::make_unsynced_directories(directory);
  std::random_device random;
  const std::string path =
      fmt::format("{}/.apio-{:08x}{:08x}.stage", directory, random(), random());
  std::optional<storage::File> file;
  const auto failure =
      base::attempt([&] { file.emplace(path, O_RDWR | O_CREAT, storage::Direct::automatic); });
  storage::remove(path);
  if (failure) throw base::Failure(*failure);
  return std::move(*file);
}

Stage::Stage(const WriteRequest& request)
    : request_(request), file_(make_nameless_file(request.stage)) {
  std::uint64_t size = 0;
  for (const format::PlannedBlock& block : request.blocks) {
    starts_.push_back(size);
    held_.emplace_back(format::granules(block.size));
    size += base::whole_pages(block.size);
  }
  file_.allocate(0, size);
}

void Stage::mark(const base::Batch& batch, bool held) {
  for (const base::Piece& piece : batch) {
    const auto first = static_cast<std::ptrdiff_t>(format::granules(piece.offset));
    std::fill_n(held_[piece.block].begin() + first, format::granules(piece.size), held);
  }
}

void Stage::put(const base::Batch& batch) {
  mark(batch, false);
  std::vector<storage::Write> writes;
  for (const base::Piece& piece : batch)
    format::add_page_writes(piece, starts_[piece.block], writes);
  file_.write(std::move(writes));
  mark(batch, true);
}

// Granules that are neighbours here are read together, and go to the sink together.
void Stage::drain(const format::BlockWriter& blocks,
                  const std::function<void(const base::Batch&)>& sink) {
  static thread_local const base::Pages buffer(pipeline::largest_piece);
  base::Batch batch;
  format::Extent run;
  const auto pass_on = [&] {
    const bool whole = file_.read(buffer.data(), run.size, run.offset) == run.size;
    for (const base::Piece& piece : batch) {
      if (whole && blocks.matches(piece)) continue;
      base::fail(base::Code::io, "the stage '{}' gave back other bytes than it was given",
                 request_.stage);
    }
    if (!batch.empty()) sink(batch);
    batch.clear();
  };
  for (std::size_t block = 0; block < starts_.size(); ++block) {
    const std::uint64_t block_size = request_.blocks[block].size;
    for (std::uint64_t at = 0; at < block_size; at += format::granule_size) {
      if (!held_[block][format::granules(at)]) continue;
      const std::size_t size = std::min<std::uint64_t>(format::granule_size, block_size - at);
      if (starts_[block] + at != run.end() || run.size + size > buffer.size()) {
        pass_on();
        run = {starts_[block] + at, 0};
      }
      batch.push_back({block, at, buffer.data() + run.size, size, nullptr});
      run.size += base::whole_pages(size);
    }
  }
  pass_on();
}

}  // namespace apio::transport
