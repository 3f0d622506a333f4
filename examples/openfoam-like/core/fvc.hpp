// Explicit operators, by central differences. Each gives a formula.
#pragma once

#include <array>

#include "core/field.hpp"

namespace fv::fvc {

template <class T>
T derivative(const Field<T>& field, Cell cell, int axis) {
  return 0.5 * field.mesh().inverse_spacing[axis] *
         (field.above(cell, axis) - field.below(cell, axis));
}

// Element [i][j] is the derivative of component j along axis i.
inline std::array<Vector, 3> gradient(const Field<Vector>& field, Cell cell) {
  return {derivative(field, cell, 0), derivative(field, cell, 1), derivative(field, cell, 2)};
}

inline auto grad(const Field<double>& field) {
  return Formula{[&field](Cell cell) {
    return Vector{derivative(field, cell, 0), derivative(field, cell, 1),
                  derivative(field, cell, 2)};
  }};
}

inline auto curl(const Field<Vector>& field) {
  return Formula{[&field](Cell cell) {
    const auto g = gradient(field, cell);
    return Vector{g[1][2] - g[2][1], g[2][0] - g[0][2], g[0][1] - g[1][0]};
  }};
}

// Half of |rotation|^2 - |strain|^2, which is positive inside a vortex.
inline auto q_criterion(const Field<Vector>& velocity) {
  return Formula{[&velocity](Cell cell) {
    const auto g = gradient(velocity, cell);
    return -0.5 * (g[0][0] * g[0][0] + g[1][1] * g[1][1] + g[2][2] * g[2][2]) -
           (g[0][1] * g[1][0] + g[0][2] * g[2][0] + g[1][2] * g[2][1]);
  }};
}

// What flows out of a cell, over its volume.
inline auto div(const FaceField& flux) {
  return Formula{[&flux](Cell cell) {
    double outflow = 0;
    for (int axis = 0; axis < 3; ++axis) outflow += flux[cell][axis] - flux.below(cell, axis)[axis];
    return outflow * flux.mesh().inverse_volume;
  }};
}

// The rest give values on faces, laid out as in a FaceField.

inline auto interpolate(const Field<double>& field) {
  return Formula{[&field](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) {
      faces[axis] = 0.5 * (field[cell] + field.above(cell, axis));
    }
    return faces;
  }};
}

// The volume that a velocity carries through each face in unit time.
inline auto flux(const Field<Vector>& velocity) {
  return Formula{[&velocity](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) {
      faces[axis] = 0.5 * (velocity[cell][axis] + velocity.above(cell, axis)[axis]);
    }
    return faces * velocity.mesh().face_area;
  }};
}

// The flux of a gradient, from the two cells that share the face. Unlike flux(grad(p)) it sees a
// chequerboard, which keeps pressure and velocity coupled (Rhie and Chow, 1983).
inline auto grad_flux(const Field<double>& field) {
  return Formula{[&field](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) faces[axis] = field.above(cell, axis) - field[cell];
    return faces * field.mesh().inverse_spacing * field.mesh().face_area;
  }};
}

}  // namespace fv::fvc
