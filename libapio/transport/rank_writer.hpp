// Carries out one rank's WriteRequest, on that rank or on its I/O rank: opens the file, passes the
// blocks through the stage if there is one, syncs, and votes. For one background thread at a time.
#pragma once

#include <memory>
#include <optional>

#include "format/block_writer.hpp"
#include "series/votes.hpp"
#include "trace/events.hpp"
#include "transport/stage.hpp"

namespace apio::transport {

// No method throws. The first failure is kept, and nothing is written after it. A stage that takes
// no more is no failure: the rest goes straight to the snapshot's file.
class RankWriter {
 public:
  // The file is opened, and perhaps made, at the first write. `request` must outlive this. `log`
  // may be null; its events belong to `step`.
  RankWriter(const WriteRequest& request, std::shared_ptr<trace::Log> log, std::int64_t step);

  // Opens it ahead of that, if this rank has blocks.
  void open();
  void write(const base::Batch& batch);

  // The last call is one of these two.
  // Drains the stage, writes the records, syncs, closes, and stores the vote. If that is a vote
  // against the snapshot, the blocks get no records, and so can never commit.
  WriteResult finish(series::Vote vote);
  // Closes, and removes the file if this rank has written to it.
  void drop();

 private:
  storage::File& file();
  bool wait_for_root() const;
  void drain();
  void sync_with_metadata();

  const WriteRequest& request_;
  const std::shared_ptr<trace::Log> log_;
  const std::int64_t step_;
  format::BlockWriter blocks_;
  WriteResult result_;
  std::optional<Stage> stage_;
  std::optional<storage::File> file_;
};

}  // namespace apio::transport
