// The rank's background threads, shared by its streams.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "options/options.hpp"
#include "pipeline/pipeline.hpp"

namespace apio::transport {

// A claim on the threads, which live while there is any. The spill pool's cap is the largest that
// a claim asks for. With buffer=auto, that is room for a snapshot of every stream.
class BackgroundThreads {
 public:
  // Only a stream's root has a commit thread.
  BackgroundThreads(const Options& options, bool root, int ranks_on_node);
  ~BackgroundThreads();
  BackgroundThreads(const BackgroundThreads&) = delete;
  BackgroundThreads& operator=(const BackgroundThreads&) = delete;

  pipeline::Pipeline& writer() const { return *writer_; }
  // Drains the stage, writes the records and syncs, while the writer keeps the storage busy with
  // the next snapshot.
  pipeline::Pipeline& sync_thread() const { return *sync_thread_; }
  // For all work on the stream's directory, so that no name waits for a later snapshot's data.
  pipeline::Pipeline& commit_thread() const { return *commit_thread_; }
  std::chrono::nanoseconds cpu_time() const;
  // Sets this rank's share of the stream's next snapshots.
  void expect_snapshots_of(std::uint64_t bytes);
  // For all that is queued.
  void wait() const;

 private:
  void update_spill_cap() const;

  std::shared_ptr<pipeline::Pipeline> writer_;
  std::shared_ptr<pipeline::Pipeline> sync_thread_;
  std::shared_ptr<pipeline::Pipeline> commit_thread_;
  const std::optional<std::uint64_t> buffer_;
  const int ranks_on_node_;
  std::uint64_t snapshot_bytes_ = 0;
};

// The cap that holds now.
const pipeline::SpillCap& spill_cap();

}  // namespace apio::transport
