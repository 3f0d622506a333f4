#include "windows/guard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/checksum.hpp"
#include "pipeline/pipeline.hpp"

namespace apio::windows {
namespace {

static_assert(pipeline::smallest_piece % Guard::slice_size == 0);

// Shorter runs are packed before they are hashed, since each call of the hash has a fixed cost.
constexpr std::uint64_t shortest_run = 256;
// Allocators keep smaller blocks mapped when they are freed.
constexpr std::uint64_t smallest_unmapped = std::uint64_t{128} << 10;

}  // namespace

class Guard::WatchedSource final : public pipeline::Source {
 public:
  explicit WatchedSource(std::shared_ptr<Guard> guard) : guard_(std::move(guard)) {}

  std::uint64_t size() const override { return guard_->box_->size(); }
  void pack(std::uint64_t offset, std::size_t size, std::byte* out) const override {
    guard_->read(offset, size, out);
  }
  const std::byte* contiguous() const override { return guard_->box_->contiguous(); }

 private:
  std::shared_ptr<Guard> guard_;
};

Guard::Guard(std::unique_ptr<pipeline::BoxSource> box, Span array, std::function<void()> on_change)
    : box_(std::move(box)),
      array_(array),
      on_change_(std::move(on_change)),
      read_(base::divide_up(box_->size(), slice_size)) {}

std::unique_ptr<pipeline::Source> Guard::source() {
  return std::make_unique<WatchedSource>(shared_from_this());
}

// An array that was freed with no FU counts as changed, and must not be touched.
bool Guard::mapped() const {
  if (array_.size < smallest_unmapped) return true;
  const std::uintptr_t skipped = array_.begin % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the system call only looks the range up
  return msync(reinterpret_cast<void*>(array_.begin - skipped), array_.size + skipped, MS_ASYNC) ==
             0 ||
         errno != ENOMEM;
}

// Hashing runs where they lie lets the wait for memory overlap with the arithmetic.
std::uint64_t Guard::sum_of(std::uint64_t offset, std::size_t size, const std::byte* copy) const {
  if (box_->run_size() < shortest_run) {
    if (copy != nullptr) return base::checksum(copy, size);
    alignas(64) std::array<std::byte, slice_size> packed;
    box_->pack(offset, size, packed.data());
    return base::checksum(packed.data(), size);
  }
  std::array<std::uint64_t, slice_size / shortest_run + 1> sums;
  std::size_t count = 0;
  box_->for_each_run(offset, size, [&](const std::byte* bytes, std::size_t length) {
    sums[count++] =
        base::checksum(copy != nullptr ? std::exchange(copy, copy + length) : bytes, length);
  });
  return base::checksum(sums.data(), count * sizeof sums[0]);
}

void Guard::read(std::uint64_t offset, std::size_t size, std::byte* out) {
  const std::shared_lock lock(mutex_);
  const bool there = mapped();
  bool changed = false;
  for (std::size_t done = 0; done < size; done += slice_size) {
    const std::size_t length = std::min(slice_size, size - done);
    const std::size_t index = (offset + done) / slice_size;
    if (there) {
      box_->pack(offset + done, length, out + done);
    } else {
      std::memset(out + done, 0, length);
    }
    read_[index] = sum_of(offset + done, length, out + done);
    changed = changed || (fixed_ && read_[index] != (*fixed_)[index]);
  }
  if (changed) on_change_();
}

std::optional<Guard::Sums> Guard::sums_now() const {
  if (!mapped()) return std::nullopt;
  Sums sums;
  sums.reserve(read_.size());
  for (std::uint64_t offset = 0; offset < box_->size(); offset += slice_size) {
    const std::size_t length = std::min<std::uint64_t>(slice_size, box_->size() - offset);
    sums.push_back(sum_of(offset, length, nullptr));
  }
  return sums;
}

bool Guard::note() {
  noted_ = sums_now();
  return noted_.has_value();
}

bool Guard::fix() {
  std::optional<Sums> now = sums_now();
  if (!now || (noted_ && noted_ != now)) return false;
  const std::unique_lock lock(mutex_);
  fixed_ = std::move(now);
  return std::equal(read_.begin(), read_.end(), fixed_->begin(),
                    [](const auto& read, std::uint64_t sum) { return !read || *read == sum; });
}

bool Guard::unchanged() const {
  return sums_now() == fixed_;
}

}  // namespace apio::windows
