#include "disk/writer.hpp"

#include "base/error.hpp"
#include "intercept/file_calls.hpp"

namespace apio::foam {
namespace {

constexpr std::size_t most_held = std::size_t{16} << 20;
constexpr std::size_t size_of_a_job = 256;

}  // namespace

Writer::Writer(std::optional<std::uint64_t> buffer, storage::Direct direct)
    : buffer_(buffer), workspace_{direct, {}} {
  pipeline_.set_spill_cap(buffer ? pipeline::SpillCap{*buffer}
                                 : pipeline::SpillCap::automatic(0, 1));
  pipeline_.post(stop_watching_this_thread);
}

void Writer::add_to_time(std::uint64_t bytes) {
  time_bytes_ += base::whole_pages(bytes);
  if (buffer_ || time_bytes_ <= largest_time_) return;
  largest_time_ = time_bytes_;
  pipeline_.set_spill_cap(pipeline::SpillCap::automatic(largest_time_, 1));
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
