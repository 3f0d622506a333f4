// The rank's background threads, shared by its streams.
#pragma once

#include <cstdint>
#include <memory>

#include "pipeline/pipeline.hpp"
#include "stream/options.hpp"

namespace apio::stream {

// A claim on the threads, which live while there is any. The spill pool's cap is the largest that
// a claim asks for.
class PipelineShare {
 public:
  // Only a stream's root has a committer.
  PipelineShare(const Options& options, bool root);
  ~PipelineShare();
  PipelineShare(const PipelineShare&) = delete;
  PipelineShare& operator=(const PipelineShare&) = delete;

  pipeline::Pipeline& writer() const { return *writer_; }
  // Finishes this rank's part of each file. With a stage, that must not hold up the writer.
  pipeline::Pipeline& finisher() const { return *finisher_; }
  // For all work on the stream's directory, so that no name waits for a later snapshot's data.
  pipeline::Pipeline& committer() const { return *committer_; }
  std::chrono::nanoseconds cpu_time() const;
  // For all that is queued.
  void wait() const;

 private:
  std::shared_ptr<pipeline::Pipeline> writer_;
  std::shared_ptr<pipeline::Pipeline> finisher_;
  std::shared_ptr<pipeline::Pipeline> committer_;
  std::uint64_t spill_cap_;
};

// The cap that holds now.
std::uint64_t spill_cap();

}  // namespace apio::stream
