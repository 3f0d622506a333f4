#include "support/array.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <utility>

#include "support/world.hpp"

namespace apio::test {
namespace {

constexpr std::size_t page = 4096;

// Each version is a window on one endless random sequence, so a fill is only a copy.
std::string_view random_bytes(int version, std::size_t size) {
  constexpr std::size_t windows = 1000003;
  static std::vector<std::uint64_t> words;
  static std::mt19937_64 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): alike on every rank.
  while (words.size() * sizeof(std::uint64_t) < size + windows) words.push_back(random());
  const std::size_t offset = static_cast<std::size_t>(version) * 4099 % windows;
  return {reinterpret_cast<const char*>(words.data()) + offset, size};
}

const std::int64_t* data_or_null(const Axes& axes) {
  return axes.empty() ? nullptr : axes.data();
}

}  // namespace

std::size_t size_of(apio_type type) {
  if (type == APIO_U8) return 1;
  return type == APIO_F32 || type == APIO_I32 ? 4 : 8;
}

std::int64_t product(const Axes& axes) {
  return std::accumulate(axes.begin(), axes.end(), std::int64_t{1}, std::multiplies<>());
}

Cells Cells::slab(const Axes& global, std::size_t axis) {
  Cells cells{global, Axes(global.size(), 0), global};
  cells.start[axis] = global[axis] * rank() / ranks();
  cells.count[axis] = (global[axis] * (rank() + 1) / ranks()) - cells.start[axis];
  return cells;
}

Cells Cells::each(std::int64_t count) {
  return slab({count * ranks()});
}

Cells Cells::list(const Axes& counts) {
  const auto sum = [&](int end) {
    return std::accumulate(counts.begin(), counts.begin() + end, std::int64_t{0});
  };
  Cells cells{{sum(ranks())}, {sum(rank())}, {counts.at(rank())}};
  cells.is_list = true;
  return cells;
}

Cells Cells::with_ghosts(std::int64_t before, std::int64_t after) const {
  Cells cells = *this;
  cells.memory_start.assign(count.size(), before);
  cells.memory_shape = count;
  for (std::int64_t& length : cells.memory_shape) length += before + after;
  return cells;
}

int Cells::make_layout(apio_stream* stream, apio_layout** layout) const {
  if (is_list) return apio_list_layout(stream, count[0], data_or_null(ids), layout);
  return apio_box_layout(stream, static_cast<int>(global.size()), data_or_null(global),
                         data_or_null(start), data_or_null(count), data_or_null(memory_shape),
                         data_or_null(memory_start), layout);
}

Array::Array(Cells cells, apio_type type, int components, Alignment alignment)
    : cells_(std::move(cells)),
      type_(type),
      components_(components),
      cell_bytes_(size_of(type) * components),
      size_(cell_bytes_ *
            product(cells_.memory_shape.empty() ? cells_.count : cells_.memory_shape)),
      memory_(size_ + (2 * page), 'g'),
      data_(memory_.data() + page - (reinterpret_cast<std::uintptr_t>(memory_.data()) % page) +
            (alignment == Alignment::odd ? size_of(type) : 0)) {
  fill(0);
}

void Array::fill(int version) {
  version_ = version;
  const char* source = global_bytes(version).data();
  if (product(cells_.count) == 0) return;
  const bool ghosts = !cells_.memory_shape.empty();
  const Axes& shape = ghosts ? cells_.memory_shape : cells_.count;
  const std::int64_t row_cells = cells_.count.back();
  for (std::int64_t cell = 0; cell < product(cells_.count); cell += row_cells) {
    std::int64_t local = 0;
    std::int64_t global = 0;
    std::int64_t stride = product(cells_.count);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      stride /= cells_.count[axis];
      const std::int64_t index = cell / stride % cells_.count[axis];
      local = (local * shape[axis]) + index + (ghosts ? cells_.memory_start[axis] : 0);
      global = (global * cells_.global[axis]) + index + cells_.start[axis];
    }
    std::memcpy(data_ + (local * cell_bytes_), source + (global * cell_bytes_),
                row_cells * cell_bytes_);
  }
}

// The box is never touched, not even with the values it has: the writer may be reading it.
void Array::change_ghosts() {
  Array other(cells_, type_, components_);
  std::fill_n(other.data_, size_, 'h');
  other.fill(version_);
  for (std::size_t i = 0; i < size_; ++i) {
    if (data_[i] != other.data_[i]) data_[i] = other.data_[i];
  }
}

std::string_view Array::global_bytes(int version) const {
  return random_bytes(version, product(cells_.global) * cell_bytes_);
}

Axes Array::global_shape() const {
  Axes shape = cells_.global;
  if (components_ > 1) shape.push_back(components_);
  return shape;
}

void update(Array& array, int version) {
  apio_iwait(array.data());
  array.fill(version);
  apio_iwrite(array.data());
}

}  // namespace apio::test
