// One array on its way from the solver's memory.
#pragma once

#include <memory>
#include <utility>

#include "pipeline/pipeline.hpp"

namespace apio::windows {

// The methods are those of pipeline::Pipeline, and are for any thread.
class Transfer {
 public:
  virtual ~Transfer() = default;
  virtual pipeline::ReleaseCost release(pipeline::Release how,
                                        const pipeline::Witness& witness) = 0;
  virtual pipeline::ReleaseCost withdraw(const pipeline::Witness& witness) = 0;
  // Whether the array will not be read again, though nobody has released it.
  virtual bool finished() const = 0;
};

// By the rank's own writer thread. Make it before the task, so that a task is never queued with no
// one to release it.
struct PipelineTransfer final : Transfer {
  explicit PipelineTransfer(pipeline::Pipeline& pipeline) : writer(pipeline) {}

  pipeline::ReleaseCost release(pipeline::Release how, const pipeline::Witness& witness) override {
    return writer.release(*task, how, witness);
  }
  pipeline::ReleaseCost withdraw(const pipeline::Witness& witness) override {
    return writer.withdraw(*task, witness);
  }
  bool finished() const override { return writer.state(*task) == pipeline::State::finished; }

  pipeline::Pipeline& writer;
  std::shared_ptr<pipeline::Task> task;
};

}  // namespace apio::windows
