// Writes one rank's blocks of one snapshot, and their checksums. For a background thread, one at a
// time.
#pragma once

#include <optional>

#include "format/assignment.hpp"
#include "format/stage.hpp"
#include "format/votes.hpp"
#include "pipeline/pipeline.hpp"

namespace apio::format {

// No method throws. The first failure is kept, and nothing is written after it. A stage that takes
// no more is no failure: the rest goes straight to its place.
class BlockWriter {
 public:
  // The file is opened, and perhaps made, at the first write to it. `assignment` must outlive this.
  explicit BlockWriter(const Assignment& assignment);

  // Pieces that are neighbours in the file go in one call. A later batch may have a piece again.
  void write(const pipeline::Batch& batch);

  // The last call is one of these. Drains the stage, adds the checksums, syncs, closes, and stores
  // the vote. If that has failed already, the blocks get no checksums, and so can never commit:
  Receipt finish(Vote vote);
  // Closes, and removes the file if this rank has written to it:
  void drop();

 private:
  storage::File& file();
  bool wait_for_root() const;
  void add_checksums(const pipeline::Piece& piece);
  void write_in_place(const pipeline::Batch& batch);
  void drain();
  void write_checksums();
  void sync_with_frame();

  const Assignment& assignment_;
  std::vector<std::uint64_t> checksums_;
  Receipt receipt_;
  std::optional<Stage> stage_;
  std::optional<storage::File> file_;
};

}  // namespace apio::format
