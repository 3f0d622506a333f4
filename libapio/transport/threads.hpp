// The rank's background threads, shared by its streams.
#pragma once

#include <cstdint>
#include <memory>

#include "options/options.hpp"
#include "pipeline/pipeline.hpp"

namespace apio::transport {

// A claim on the threads, which live while there is any. The spill pool's cap is the largest that
// a claim asks for.
class BackgroundThreads {
 public:
  // Only a stream's root has a commit thread.
  BackgroundThreads(const Options& options, bool root);
  ~BackgroundThreads();
  BackgroundThreads(const BackgroundThreads&) = delete;
  BackgroundThreads& operator=(const BackgroundThreads&) = delete;

  pipeline::Pipeline& writer() const { return *writer_; }
  // Drains the stage and syncs. With no stage it is the writer; with one, it must not hold up the
  // writer.
  pipeline::Pipeline& sync_thread() const { return *sync_thread_; }
  // For all work on the stream's directory, so that no name waits for a later snapshot's data.
  pipeline::Pipeline& commit_thread() const { return *commit_thread_; }
  std::chrono::nanoseconds cpu_time() const;
  // For all that is queued.
  void wait() const;

 private:
  std::shared_ptr<pipeline::Pipeline> writer_;
  std::shared_ptr<pipeline::Pipeline> sync_thread_;
  std::shared_ptr<pipeline::Pipeline> commit_thread_;
  std::uint64_t spill_cap_;
};

// The cap that holds now.
std::uint64_t spill_cap();

}  // namespace apio::transport
