#include "pipeline/spill_pool.hpp"

#include <utility>

namespace apio::pipeline {

void SpillPool::set_cap(std::uint64_t cap) {
  cap_ = cap;
  shrink_to(cap_);
}

std::optional<base::Pages> SpillPool::take(std::size_t size) {
  size = base::whole_pages(size);
  if (taken_ + size > cap_) return std::nullopt;
  base::Pages buffer;
  if (const auto idle = idle_.find(size); idle != idle_.end()) {
    buffer = std::move(idle_.extract(idle).mapped());
  } else {
    shrink_to(cap_ - size);
    try {
      buffer = base::Pages(size);
    } catch (const std::bad_alloc&) {
      return std::nullopt;
    }
    allocated_ += size;
  }
  taken_ += size;
  return buffer;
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
  idle_.emplace(size, std::move(buffer));
  shrink_to(cap_);
}

void SpillPool::shrink_to(std::uint64_t size) {
  while (allocated_ > size && !idle_.empty()) {
    allocated_ -= idle_.begin()->first;
    idle_.erase(idle_.begin());
  }
}

}  // namespace apio::pipeline
