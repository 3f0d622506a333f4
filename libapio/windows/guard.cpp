#include "windows/guard.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/pages.hpp"

namespace apio::windows {
namespace {

using base::granule_size;

// Allocators keep smaller blocks mapped when they are freed, unless many are.
constexpr std::uint64_t smallest_unmapped = std::uint64_t{128} << 10;

}  // namespace

class Guard::WatchedSource final : public pipeline::Source {
 public:
  explicit WatchedSource(std::shared_ptr<Guard> guard) : guard_(std::move(guard)) {}

  std::uint64_t size() const override { return guard_->box_->size(); }
  void copy(std::uint64_t offset, std::size_t size, std::byte* out, pipeline::Store store,
            std::uint64_t* checksums) const override {
    guard_->read(offset, size, out, store, checksums);
  }
  const std::byte* contiguous() const override { return guard_->box_->contiguous(); }

 private:
  std::shared_ptr<Guard> guard_;
};

Guard::Guard(std::unique_ptr<pipeline::BoxSource> box, Span array, bool one_of_many,
             std::function<void()> on_change)
    : box_(std::move(box)),
      array_(array),
      may_be_unmapped_(one_of_many || array.size >= smallest_unmapped),
      on_change_(std::move(on_change)),
      read_(base::divide_up(box_->size(), granule_size)) {}

std::unique_ptr<pipeline::Source> Guard::source() {
  return std::make_unique<WatchedSource>(shared_from_this());
}

// An array that was freed with no FU counts as changed, and must not be touched.
bool Guard::mapped() const {
  return !may_be_unmapped_ || array_.mapped();
}

void Guard::read(std::uint64_t offset, std::size_t size, std::byte* out, pipeline::Store store,
                 std::uint64_t* sums) {
  const std::shared_lock lock(mutex_);
  const std::size_t count = base::divide_up(size, granule_size);
  const bool there = mapped();
  if (there) {
    box_->copy(offset, size, out, store, sums);
  } else {
    std::memset(out, 0, size);
    std::fill_n(sums, count, 0);
  }
  const auto first = static_cast<std::ptrdiff_t>(offset / granule_size);
  std::copy_n(sums, count, read_.begin() + first);
  if (fixed_ && !std::equal(sums, sums + count, fixed_->begin() + first)) on_change_();
}

std::optional<Guard::Sums> Guard::sums_now(const Reads& known) const {
  if (!mapped()) return std::nullopt;
  Sums sums;
  sums.reserve(read_.size());
  pipeline::for_each_granule(box_->size(), [&](std::size_t offset, std::size_t size) {
    const auto sum = known.empty() ? std::nullopt : known[sums.size()];
    sums.push_back(sum ? *sum : box_->checksum(offset, size));
  });
  return sums;
}

bool Guard::note() {
  noted_ = sums_now();
  return noted_.has_value();
}

// A read that began before this call may have seen other bytes, so only later ones count as known.
bool Guard::fix(const std::function<void()>& meanwhile) {
  Reads known;
  if (meanwhile) {
    std::unique_lock lock(mutex_);
    const Reads earlier = read_;
    lock.unlock();
    meanwhile();
    lock.lock();
    known = read_;
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (earlier[i]) known[i].reset();
    }
  }
  std::optional<Sums> now = sums_now(known);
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
