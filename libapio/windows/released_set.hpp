// The addresses that an FU has released since their last LU.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace apio::windows {

// A hash table with no lock, since every directive of every step comes here. A race or a crowded
// table may forget an address, which is safe: its field is copied at the end of the step.
class ReleasedSet {
 public:
  void insert(const void* address) { slot(address).store(key(address), std::memory_order_relaxed); }

  // Says whether it was there.
  bool erase(const void* address) {
    bool found = false;
    for (std::size_t i = 0; i < ways; ++i) {
      std::atomic<std::uintptr_t>& way = slots_[bucket(address) + i];
      if (way.load(std::memory_order_relaxed) != key(address)) continue;
      way.store(0, std::memory_order_relaxed);
      found = true;
    }
    return found;
  }

  void clear() {
    for (std::atomic<std::uintptr_t>& way : slots_) way.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t ways = 8;
  static constexpr int bucket_bits = 11;

  static std::uintptr_t key(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address);
  }
  static std::size_t bucket(const void* address) {
    return (key(address) * 0x9e3779b97f4a7c15 >> (64 - bucket_bits)) * ways;
  }

  // The address's own slot, else a free one, else a victim.
  std::atomic<std::uintptr_t>& slot(const void* address) {
    std::size_t chosen = key(address) / 4096 % ways;
    for (std::size_t i = 0; i < ways; ++i) {
      const std::uintptr_t held = slots_[bucket(address) + i].load(std::memory_order_relaxed);
      if (held == key(address)) return slots_[bucket(address) + i];
      if (held == 0) chosen = i;
    }
    return slots_[bucket(address) + chosen];
  }

  std::array<std::atomic<std::uintptr_t>, ways << bucket_bits> slots_{};
};

}  // namespace apio::windows
