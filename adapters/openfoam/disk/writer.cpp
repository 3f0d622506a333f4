#include "disk/writer.hpp"

#include "base/error.hpp"
#include "intercept/file_calls.hpp"

namespace apio::foam {
namespace {

constexpr std::size_t most_held = std::size_t{16} << 20;
constexpr std::size_t size_of_a_job = 256;

}  // namespace

Writer::Writer(std::uint64_t buffer, storage::Direct direct) : workspace_{direct, {}} {
  pipeline_.set_spill_cap(buffer);
  pipeline_.post(stop_watching_this_thread);
}

void Writer::post(Work work, std::size_t bytes) {
  if (held_ > most_held) drain();
  held_ += bytes + size_of_a_job;
  pipeline_.post([this, work = std::move(work), bytes] {
    attempt(work);
    held_ -= bytes + size_of_a_job;
  });
}

void Writer::post_urgent(Work work) {
  pipeline_.post_urgent([this, work = std::move(work)] { attempt(work); });
}

void Writer::drain() {
  pipeline_.run([] {});
}

void Writer::attempt(const Work& work) {
  if (failure()) return;
  if (const auto thrown = base::attempt(work)) fail(thrown->what());
}

void Writer::fail(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = cause;
}

std::optional<std::string> Writer::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

}  // namespace apio::foam
