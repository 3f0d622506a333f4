// Page-aligned memory, as direct I/O needs it.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace apio::base {

// The unit of the file format, on every machine. It divides the kernel's page.
constexpr std::size_t page_size = 4096;

// The kernel's page, which is 64 KiB on some Arm and POWER systems.
inline std::size_t memory_page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

constexpr std::uint64_t divide_up(std::uint64_t size, std::uint64_t unit) {
  return size / unit + (size % unit != 0 ? 1 : 0);
}

constexpr std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) {
  return divide_up(size, unit) * unit;
}

constexpr std::uint64_t whole_pages(std::uint64_t size) {
  return round_up(size, page_size);
}

inline bool page_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % memory_page_size() == 0;
}

// Zeroed pages that cost nothing until touched. A forked child does not inherit them, so fork
// neither copies them nor disturbs a transfer from them.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t size) : size_(whole_pages(size)) {
    if (size_ == 0) return;
    void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, size_, MADV_DONTFORK);
    madvise(memory, size_, MADV_HUGEPAGE);
    data_ = static_cast<std::byte*>(memory);
  }
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages() {
    if (data_ != nullptr) munmap(data_, size_);
  }

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  // Lets the kernel take any page until it is next written. One that it leaves costs nothing to
  // use again. Where it cannot do that, it takes them at once.
  void offer_to_kernel() const {
    if (madvise(data_, size_, MADV_FREE) != 0) madvise(data_, size_, MADV_DONTNEED);
  }

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace apio::base
