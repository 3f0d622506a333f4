#include "stream/pipeline_share.hpp"

#include <set>

namespace apio::stream {
namespace {

struct Claims {
  std::weak_ptr<pipeline::Pipeline> pipeline;
  std::multiset<std::uint64_t> caps;
};

// Never destroyed, since a stream may itself be a static object.
Claims& claims() {
  static auto* const instance = new Claims;
  return *instance;
}

}  // namespace

PipelineShare::PipelineShare(std::uint64_t spill_cap)
    : pipeline_(claims().pipeline.lock()), spill_cap_(spill_cap) {
  if (!pipeline_) claims().pipeline = pipeline_ = std::make_shared<pipeline::Pipeline>();
  claims().caps.insert(spill_cap_);
  pipeline_->set_spill_cap(*claims().caps.rbegin());
}

PipelineShare::~PipelineShare() {
  auto& caps = claims().caps;
  caps.erase(caps.find(spill_cap_));
  if (!caps.empty()) pipeline_->set_spill_cap(*caps.rbegin());
}

}  // namespace apio::stream
