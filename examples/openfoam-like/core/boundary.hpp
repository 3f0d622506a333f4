// Boundary conditions, as rules that fill the ghosts outside the domain.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/formula.hpp"
#include "core/mesh.hpp"

namespace fv {

// ghost = factor * (the cell inside) + offset.
template <class T>
struct Condition {
  double factor = 0;
  T uniform{};
  std::vector<T> profile{};  // Unless empty, an offset for each of Side::cells.

  T offset(std::size_t i) const { return profile.empty() ? uniform : profile[i]; }
};

template <class T>
Condition<T> fixed_value(const T& value) {
  return {-1, 2 * value};
}

template <class T>
Condition<T> zero_gradient() {
  return {1, T{}};
}

// For a FaceField on a low side, where the ghosts are the boundary's own faces.
template <class AtCell>
auto fixed_faces(const Side& side, const Formula<AtCell>& faces) {
  Condition<decltype(faces[Cell{}])> condition;
  for (const Cell cell : side.cells) condition.profile.push_back(faces[cell]);
  return condition;
}

// A fixed value that varies over the side.
template <class AtCell>
auto fixed_profile(const Side& side, const Formula<AtCell>& values) {
  auto condition = fixed_faces(side, 2.0 * values);
  condition.factor = -1;
  return condition;
}

template <class T>
using Boundary = std::array<Condition<T>, side_count>;

template <class T>
Boundary<T> all_sides(const Condition<T>& condition) {
  Boundary<T> boundary;
  boundary.fill(condition);
  return boundary;
}

// Zero on all sides. On a mesh one cell deep the flow is 2-D, and back and front are not walls.
template <class T>
Boundary<T> walls(const Mesh& mesh) {
  Boundary<T> boundary = all_sides(fixed_value(T{}));
  if (mesh.cells[2] == 1) boundary[back] = boundary[front] = zero_gradient<T>();
  return boundary;
}

}  // namespace fv
