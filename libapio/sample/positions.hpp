// The coordinates of a mesh's points, where they are listed one by one: in fields of the snapshot,
// or in a stored mesh.
#pragma once

#include <functional>
#include <vector>

#include "sample/selection.hpp"
#include "sample/source.hpp"

namespace apio::sample {

// Every point is given as x, y and z. A missing z is 0.
class Positions {
 public:
  // The arrays are as format::position_arrays() gives them.
  Positions(Source& reader, std::vector<std::size_t> arrays)
      : reader_(reader), arrays_(std::move(arrays)) {}

  std::vector<double> of(const format::Samples& samples) const;
  // For rising entries of a list.
  std::vector<double> of(const std::vector<std::int64_t>& entries) const;
  // For each point in C order, whether it lies within the bounds. A probe gets the nearest point.
  std::vector<bool> within(const Selection& selection) const;

 private:
  std::vector<double> widen(std::size_t count,
                            const std::function<void(std::size_t array, std::byte*)>& read) const;

  Source& reader_;
  std::vector<std::size_t> arrays_;
};

}  // namespace apio::sample
