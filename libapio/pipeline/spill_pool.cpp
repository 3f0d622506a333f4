#include "pipeline/spill_pool.hpp"

#include <algorithm>
#include <utility>

#include "base/free_memory.hpp"

namespace apio::pipeline {
namespace {

constexpr std::uint64_t least_wanted = std::uint64_t{256} << 20;
// Idle buffers up to this size stay resident, which spares small snapshots all system calls.
constexpr std::uint64_t most_resident = std::uint64_t{8} << 20;
// The solver and the other ranks allocate too. So the free memory is measured again when the pool
// grows after this long, or has grown by this part of its share.
constexpr std::chrono::milliseconds measure_interval{100};
constexpr std::uint64_t measures_per_share = 16;

}  // namespace

SpillCap SpillCap::automatic(std::uint64_t snapshot_bytes, int ranks_on_node) {
  return {0, std::max(snapshot_bytes, least_wanted),
          std::max(ranks_on_node, base::launched_on_node())};
}

void SpillPool::set_cap(const SpillCap& cap) {
  const bool first = cap_.wanted == 0 || cap.ranks_on_node != cap_.ranks_on_node;
  cap_ = cap;
  if (first) measure_share();
  shrink_to(this->cap());
}

std::uint64_t SpillPool::cap() const {
  return std::max(cap_.fixed, std::min(cap_.wanted, share_));
}

// The share counts what the pool holds as free. The kernel may do so too, for pages that it was
// offered and that are in use again. So the share can rise only while the pool is empty.
void SpillPool::measure_share() {
  if (cap_.wanted <= cap_.fixed) return;
  const base::FreeMemory free = base::free_memory();
  const std::uint64_t share =
      std::min(free.shared / static_cast<std::uint64_t>(cap_.ranks_on_node) / 2 + taken_ / 2,
               free.own / 2 + allocated_ / 2);
  share_ = taken_ == 0 || share_ == 0 ? share : std::min(share_, share);
  measured_ = Clock::now();
  grown_ = 0;
}

void SpillPool::measure_share_if_due(bool grows) {
  const bool may_rise = taken_ == 0 && share_ < cap_.wanted;
  if ((grows && grown_ > share_ / measures_per_share) ||
      ((grows || may_rise) && Clock::now() - measured_ > measure_interval)) {
    measure_share();
  }
}

std::optional<base::Pages> SpillPool::allocate(std::size_t size) {
  try {
    base::Pages buffer(size);
    allocated_ += size;
    grown_ += size;
    taken_ += size;
    return buffer;
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

std::optional<base::Pages> SpillPool::take(std::size_t size) {
  size = base::whole_pages(size);
  const auto resident = resident_.find(size);
  measure_share_if_due(resident == resident_.end());
  if (taken_ + size > cap()) return std::nullopt;
  base::Pages buffer;
  if (resident != resident_.end()) {
    buffer = std::move(resident_.extract(resident).mapped());
    resident_size_ -= size;
  } else if (const auto offered = offered_.find(size); offered != offered_.end()) {
    buffer = std::move(offered_.extract(offered).mapped());
    grown_ += size;
  } else {
    shrink_to(cap() - size);
    return allocate(size);
  }
  taken_ += size;
  return buffer;
}

std::optional<base::Pages> SpillPool::take_new(std::size_t size) {
  measure_share_if_due(true);
  return allocated_ + size <= cap() ? allocate(size) : std::nullopt;
}

base::Pages SpillPool::take_past_cap(std::size_t size) {
  if (std::optional<base::Pages> within = take(size)) return std::move(*within);
  base::Pages buffer(size);
  allocated_ += buffer.size();
  taken_ += buffer.size();
  return buffer;
}

void SpillPool::give_back(base::Pages buffer) {
  const std::size_t size = buffer.size();
  taken_ -= size;
  if (idle_ == Idle::kept || resident_size_ + size <= most_resident) {
    resident_.emplace(size, std::move(buffer));
    resident_size_ += size;
  } else {
    buffer.offer_to_kernel();
    offered_.emplace(size, std::move(buffer));
  }
  shrink_to(cap());
}

Lease SpillPool::lease(std::optional<base::Pages> buffer) {
  if (!buffer) return nullptr;
  return {new base::Pages(std::move(*buffer)), [this](base::Pages* done) {
            give_back(std::move(*done));
            delete done;
          }};
}

void SpillPool::shrink_to(std::uint64_t size) {
  for (Buffers* idle : {&offered_, &resident_}) {
    for (; allocated_ > size && !idle->empty(); idle->erase(idle->begin())) {
      allocated_ -= idle->begin()->first;
      if (idle == &resident_) resident_size_ -= idle->begin()->first;
    }
  }
}

}  // namespace apio::pipeline
