#include "sample/positions.hpp"

#include <cmath>

#include "format/tiles.hpp"
#include "sample/number_at.hpp"

namespace apio::sample {

std::vector<double> Positions::widen(
    std::size_t count, const std::function<void(std::size_t, std::byte*)>& read) const {
  std::vector<double> xyz(3 * count);
  for (std::size_t first_axis = 0; first_axis < arrays_.size(); ++first_axis) {
    const format::Array& array = reader_.schema().arrays[arrays_[first_axis]];
    std::vector<std::byte> bytes(count * array.cell_size());
    read(arrays_[first_axis], bytes.data());
    const std::byte* next = bytes.data();
    for (std::size_t point = 0; point < count; ++point) {
      for (int axis = 0; axis < array.components; ++axis, next += size_of(array.type)) {
        xyz[3 * point + first_axis + axis] = static_cast<double>(number_at(array.type, next));
      }
    }
  }
  return xyz;
}

std::vector<double> Positions::of(const format::Samples& samples) const {
  return widen(base::volume(samples.count),
               [&](std::size_t array, std::byte* out) { reader_.read(array, samples, out); });
}

std::vector<double> Positions::of(const std::vector<std::int64_t>& entries) const {
  return widen(entries.size(), [&](std::size_t array, std::byte* out) {
    reader_.gather(array, entries.data(), entries.size(), out);
  });
}

std::vector<bool> Positions::within(const Selection& selection) const {
  constexpr std::uint64_t points_at_once = 1 << 16;
  const base::Shape& shape = reader_.schema().layout_of(arrays_[0]).shape;
  std::vector<bool> inside;
  std::size_t nearest = 0;
  double least = HUGE_VAL;
  const base::Shape slab = format::slab_of(base::Shape(shape.size(), 1), shape, points_at_once);
  format::for_each_tile(format::whole(shape), slab, [&](const base::Box& box) {
    const std::vector<double> xyz = of(format::Samples::all_of(box));
    for (std::size_t first = 0; first < xyz.size(); first += 3) {
      double distance = 0;
      for (std::size_t axis = 0; axis < selection.bounds.size(); ++axis) {
        const double x = xyz[first + axis];
        const auto [low, high] = selection.bounds[axis];
        if (!(x >= low && x <= high)) distance = std::hypot(distance, x < low ? low - x : x - high);
      }
      if (distance < least) nearest = inside.size();
      least = std::min(least, distance);
      inside.push_back(distance == 0);
    }
    return true;
  });
  if (selection.is_probe() && least < HUGE_VAL) inside[nearest] = true;
  return inside;
}

}  // namespace apio::sample
