// How a rank's blocks reach their file: by its own writer thread, or by an I/O rank.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/pipeline.hpp"
#include "series/votes.hpp"
#include "trace/events.hpp"
#include "transport/request.hpp"

namespace apio::transport {

using pipeline::Clock;

// One rank's share of one snapshot.
struct RankSnapshot {
  std::uint64_t serial = 0;  // Counts a run's snapshots, for the names of their hidden files.
  WriteRequest request;
  std::shared_ptr<trace::Log> log;  // With trace=on.

  // Final once the step has ended.
  format::StepInfo info;
  std::optional<base::Failure> failure;
  // The name of a lent field that changed before it was read. Final once every array has been read.
  std::atomic<const std::string*> changed{nullptr};

  // Belongs to the transport until that sets `synced`.
  WriteResult result;
  std::atomic<bool> synced{false};

  // This rank's, once every array has been read.
  series::Vote vote() const {
    series::Vote mine = series::Vote::for_step(serial, info);
    if (failure || changed != nullptr) mine.state = series::Vote::State::failed;
    return mine;
  }
};

// Takes the blocks of one snapshot. The last call is finish or drop, and the work outlives it.
class SnapshotWriter {
 public:
  virtual ~SnapshotWriter() = default;

  // `block` is an index into the request's. A source that cannot be taken in place is bounced.
  virtual std::shared_ptr<pipeline::Transfer> submit(std::unique_ptr<pipeline::Source> source,
                                                     std::size_t block, pipeline::Route route,
                                                     Clock::time_point expected_release) = 0;
  // In time, this gives the snapshot its result, with a record of each block.
  virtual void finish() = 0;
  virtual void drop() = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;

  // These three are about the node that does the writing: its base::node_id(), the time on its
  // clock, and what probe_files() gives there.
  virtual std::uint64_t node() const = 0;
  virtual Clock::time_point writers_time() { return Clock::now(); }
  virtual WriteResult probe(const WriteRequest& request) = 0;

  virtual std::unique_ptr<SnapshotWriter> open(std::shared_ptr<RankSnapshot> snapshot) = 0;

  // For the step calls. Does what cannot be done in the background, and makes no MPI call if idle.
  virtual void drive() {}
  // For close and exit. Waits for work that no commit has waited for, if this thread can.
  virtual void settle() {}
  // Whether a field may be lent to it until an FU.
  virtual bool borrows() const { return true; }
  // If not, it reads arrays only inside AP-IO's calls. It then takes one in place only from
  // SnapshotWriter::submit to SnapshotWriter::finish, which must be in one such call.
  virtual bool reads_in_background() const { return true; }
};

// Gives the inode of the request's file, if there is one to write, or a failure unless the stage
// can be used.
WriteResult probe_files(const WriteRequest& request);

// `writer` takes the pieces, and `sync_thread` drains and syncs.
std::unique_ptr<Transport> make_local_transport(pipeline::Pipeline& writer,
                                                pipeline::Pipeline& sync_thread);

}  // namespace apio::transport
