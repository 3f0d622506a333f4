// libapio's pipeline, with the rule that the writer does nothing more after its first failure.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "disk/paged_file.hpp"
#include "pipeline/pipeline.hpp"

namespace apio::foam {

using Clock = pipeline::Clock;

class Writer {
 public:
  // May throw.
  using Work = std::function<void()>;

  Writer(std::optional<std::uint64_t> buffer, storage::Direct direct);
  pipeline::Pipeline& pipeline() { return pipeline_; }

  // With buffer=auto, the pool gets room for the largest time so far. These two measure that.
  void add_to_time(std::uint64_t bytes);
  void end_time() { time_bytes_ = 0; }

  // Queues `work` behind everything else. `bytes` is the memory that it holds. If the queued work
  // holds too much already, this call first waits for the writer.
  void post(Work work, std::size_t bytes = 0);
  void post_urgent(Work work);
  void drain();

  // For the writer's thread.
  Workspace& workspace() { return workspace_; }
  // These three are for any thread. attempt() runs `work` at once, unless there has been a failure,
  // and records what it throws.
  void attempt(const Work& work);
  void fail(const std::string& cause);
  std::optional<std::string> failure() const;

 private:
  const std::optional<std::uint64_t> buffer_;
  std::uint64_t time_bytes_ = 0;
  std::uint64_t largest_time_ = 0;
  Workspace workspace_;
  std::atomic<std::size_t> held_ = 0;
  mutable std::mutex mutex_;  // Guards failure_.
  std::optional<std::string> failure_;
  pipeline::Pipeline pipeline_;
};

}  // namespace apio::foam
