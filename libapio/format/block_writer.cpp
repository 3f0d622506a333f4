#include "format/block_writer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <thread>
#include <utility>

#include "format/checksum.hpp"

namespace apio::format {

static_assert(pipeline::smallest_piece % granule_size == 0);

BlockWriter::BlockWriter(const Assignment& assignment) : assignment_(assignment) {
  checksums_.resize(assignment.checksum_count());
  receipt_.writing.resize(assignment.blocks.size());
  receipt_.direct = assignment.direct != storage::Direct::off;
  receipt_.staged = !assignment.stage.empty();
}

// Whether the root has made the file. It may be late, or have dropped the snapshot, so the wait has
// an end.
bool BlockWriter::wait_for_root() const {
  constexpr std::chrono::seconds patience{2};
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds pause{1}; !storage::exists(assignment_.path);) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, std::chrono::milliseconds(50));
    // Opening a directory has NFS look again for the names that it has cached as absent.
    storage::File::open_if_present(assignment_.path.top(), O_RDONLY | O_DIRECTORY);
    if (assignment_.is_part) {
      storage::File::open_if_present(assignment_.path.parent(), O_RDONLY | O_DIRECTORY);
    }
  }
  return true;
}

// Allocating first reports a full disk early, and keeps the ranks' direct writes from queueing on
// the inode to extend the file.
storage::File& BlockWriter::file() {
  if (file_) return *file_;
  const bool creates = !assignment_.made_by_root || !wait_for_root();
  if (creates && assignment_.is_part) storage::make_one_directory(assignment_.path.parent());
  storage::File& file =
      file_.emplace(assignment_.path, O_WRONLY | (creates ? O_CREAT : 0), assignment_.direct);
  receipt_.inode = file.status().inode;
  if (checksums_.empty()) return file;

  std::vector<Extent> mine{{assignment_.blocks.front().slot.checksums,
                            base::whole_pages(checksums_.size() * sizeof(std::uint64_t))}};
  for (const Block& block : assignment_.blocks) {
    if (block.size > 0) mine.push_back({block.slot.data, base::whole_pages(block.size)});
  }
  std::sort(mine.begin(), mine.end(),
            [](const Extent& a, const Extent& b) { return a.offset < b.offset; });
  for (std::size_t i = 0; i < mine.size();) {
    Extent run = mine[i++];
    while (i < mine.size() && mine[i].offset == run.end()) run.size += mine[i++].size;
    file.allocate(run.offset, run.size);
  }
  return file;
}

void BlockWriter::add_checksums(const pipeline::Piece& piece) {
  std::uint64_t* sum =
      &checksums_[assignment_.first_checksum(piece.array) + granules(piece.offset)];
  for (std::size_t done = 0; done < piece.size; done += granule_size) {
    *sum++ = checksum(piece.data + done, std::min(granule_size, piece.size - done));
  }
}

void BlockWriter::write_in_place(const pipeline::Batch& batch) {
  std::vector<storage::Part> parts;
  for (const pipeline::Piece& piece : batch) {
    add_pages(piece, assignment_.blocks[piece.array].slot.data, parts);
  }
  file().write(std::move(parts));
}

void BlockWriter::drain() {
  if (!stage_) return;
  stage_->drain(checksums_, [&](const pipeline::Batch& batch) { write_in_place(batch); });
  stage_.reset();
}

void BlockWriter::write(const pipeline::Batch& batch) {
  if (receipt_.failure) return;
  const auto start = std::chrono::steady_clock::now();
  receipt_.failure = base::attempt([&] {
    for (const pipeline::Piece& piece : batch) add_checksums(piece);
    receipt_.staged = receipt_.staged && !base::attempt([&] {
                        if (!stage_) stage_.emplace(assignment_);
                        stage_->put(batch);
                      });
    if (receipt_.staged) return;
    drain();
    write_in_place(batch);
  });
  // The batch's time is shared out by size.
  const auto time = std::chrono::steady_clock::now() - start;
  double bytes = 0;
  for (const pipeline::Piece& piece : batch) bytes += static_cast<double>(piece.size);
  for (const pipeline::Piece& piece : batch) {
    receipt_.writing[piece.array] += std::chrono::duration_cast<std::chrono::nanoseconds>(
        time * (static_cast<double>(piece.size) / bytes));
  }
}

// From the heap, since mapping and unmapping a page costs more than writing it.
void BlockWriter::write_checksums() {
  struct alignas(base::page_size) Page {
    std::byte bytes[base::page_size];
  };
  const std::size_t size = checksums_.size() * sizeof(std::uint64_t);
  if (size == 0) return;
  std::vector<Page> pages(base::divide_up(size, sizeof(Page)));
  std::memcpy(pages.data(), checksums_.data(), size);
  file().write(pages.data(), base::whole_pages(size), assignment_.blocks.front().slot.checksums);
}

Receipt BlockWriter::finish(Vote vote) {
  const auto start = std::chrono::steady_clock::now();
  std::optional<storage::File> votes;
  const auto cast = [&] {
    if (receipt_.failure) vote.state = Vote::State::failed;
    if (assignment_.votes.empty()) return;
    base::attempt([&] {
      if (!votes) votes.emplace(assignment_.votes, O_WRONLY);
      write_vote(*votes, assignment_.vote_offset, vote);
    });
  };
  cast();  // Before the checksums, so that the next run finds ranks that disagree.
  if (vote.state != Vote::State::failed && !(checksums_.empty() && assignment_.frame.empty())) {
    receipt_.failure = base::attempt([&] {
      drain();
      write_checksums();
      receipt_.direct = file().direct();
      sync_with_frame();
      file().close();
    });
  }
  stage_.reset();
  file_.reset();
  receipt_.digest = std::accumulate(checksums_.begin(), checksums_.end(), std::uint64_t{0});
  if (vote.state != Vote::State::failed) {
    vote.state = Vote::State::synced;
    vote.digest = receipt_.digest;
    vote.inode = receipt_.inode.value_or(0);
    cast();
  }
  receipt_.syncing = std::chrono::steady_clock::now() - start;
  return std::move(receipt_);
}

// The frame is not whole pages, and GPFS cannot take a descriptor out of direct I/O.
void BlockWriter::sync_with_frame() {
  if (assignment_.frame.empty()) return file().sync();
  storage::File plain(assignment_.path, O_WRONLY);
  std::vector<storage::Part> parts;
  parts.reserve(assignment_.frame.size());
  for (const Patch& patch : assignment_.frame) {
    parts.push_back({patch.bytes.data(), patch.bytes.size(), patch.offset});
  }
  plain.write(std::move(parts));
  file().sync();
  plain.close();
}

void BlockWriter::drop() {
  stage_.reset();
  file_.reset();
  if (!receipt_.inode) return;
  base::attempt([&] {
    storage::remove(assignment_.path);
    if (assignment_.is_part) storage::remove_if_empty(assignment_.path.parent());
  });
}

}  // namespace apio::format
