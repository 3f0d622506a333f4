// The rank's one writer, shared by its streams.
#pragma once

#include <cstdint>
#include <memory>

#include "pipeline/pipeline.hpp"

namespace apio::stream {

// A claim on the pipeline, which lives while there is any. The spill pool's cap is the largest
// that a claim asks for.
class PipelineShare {
 public:
  explicit PipelineShare(std::uint64_t spill_cap);
  ~PipelineShare();
  PipelineShare(const PipelineShare&) = delete;
  PipelineShare& operator=(const PipelineShare&) = delete;

  pipeline::Pipeline* get() const { return pipeline_.get(); }

 private:
  std::shared_ptr<pipeline::Pipeline> pipeline_;
  std::uint64_t spill_cap_;
};

}  // namespace apio::stream
