// Distributed arrays whose true global contents every rank can name.
#pragma once

#include <apio/apio.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace apio::test {

using Axes = std::vector<std::int64_t>;

constexpr std::int64_t kib = 1024;
constexpr std::int64_t mib = 1024 * kib;

// This rank's cells: the arguments of a box layout, or of a list layout.
struct Cells {
  Axes global;
  Axes start;
  Axes count;
  Axes memory_shape = {};  // Empty where there are no ghosts.
  Axes memory_start = {};
  bool is_list = false;
  Axes ids = {};

  // Splits one axis of `global` between the ranks.
  static Cells slab(const Axes& global, std::size_t axis = 0);
  // A 1-D box with `count` cells on each rank.
  static Cells each(std::int64_t count);
  // A list with `counts[r]` entries on rank r.
  static Cells list(const Axes& counts);

  Cells with_ghosts(std::int64_t before, std::int64_t after) const;
  int make_layout(apio_stream* stream, apio_layout** layout) const;
};

enum class Alignment : std::uint8_t { page, odd };

// A field's local array. Its contents are a numbered version of a global array of random bits, so
// a misplaced, stale or converted value shows. Ghosts hold a value that must reach no file.
class Array {
 public:
  explicit Array(Cells cells = Cells::each(1000), apio_type type = APIO_F64, int components = 1,
                 Alignment alignment = Alignment::page);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  void fill(int version);
  void change_ghosts();

  // The global array after fill(version) on every rank. Valid until a larger Array is made.
  std::string_view global_bytes(int version) const;
  Axes global_shape() const;

  char* data() const { return data_; }
  std::size_t size() const { return size_; }
  const Cells& cells() const { return cells_; }
  apio_type type() const { return type_; }
  int components() const { return components_; }

 private:
  Cells cells_;
  apio_type type_;
  int components_;
  std::size_t cell_bytes_;
  std::size_t size_;
  std::vector<char> memory_;
  char* data_;
  int version_ = 0;
};

std::size_t size_of(apio_type type);
std::int64_t product(const Axes& axes);

// FU, a change, LU.
void update(Array& array, int version);

}  // namespace apio::test
