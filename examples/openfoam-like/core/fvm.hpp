// Implicit operators. Each gives a formula for the rows of a matrix, per unit volume.
#pragma once

#include "core/field.hpp"

namespace fv {

// A row: centre * x + sum over axes of (below * x_below + above * x_above) - source.
template <class T>
struct Stencil {
  double centre = 0;
  Vector below{};
  Vector above{};
  T source{};

  friend Stencil operator+(const Stencil& a, const Stencil& b) {
    return {a.centre + b.centre, a.below + b.below, a.above + b.above, a.source + b.source};
  }
  friend Stencil operator-(const Stencil& a, const Stencil& b) {
    return {a.centre - b.centre, a.below - b.below, a.above - b.above, a.source - b.source};
  }
};

namespace fvm {

inline Vector low_faces(const FaceField& field, Cell cell) {
  return {field.below(cell, 0)[0], field.below(cell, 1)[1], field.below(cell, 2)[2]};
}

template <class T>
Stencil<T> diffusion(const Mesh& mesh, const Vector& low, const Vector& high) {
  const Vector weight = mesh.inverse_spacing * mesh.inverse_spacing;
  return {-dot(weight, low + high), weight * low, weight * high, T{}};
}

// Backward Euler, from the values that the field has now.
template <class T>
auto ddt(const Field<T>& field, double dt) {
  return Formula{
      [&field, rate = 1 / dt](Cell cell) { return Stencil<T>{rate, {}, {}, rate * field[cell]}; }};
}

// Convection by `flux`, with linear interpolation to the faces.
template <class T>
auto div(const FaceField& flux, const Field<T>& /*field*/) {
  return Formula{[&flux](Cell cell) {
    const double weight = 0.5 * flux.mesh().inverse_volume;
    const Vector below = -weight * low_faces(flux, cell);
    const Vector above = weight * flux[cell];
    return Stencil<T>{dot(Vector{1, 1, 1}, below + above), below, above, T{}};
  }};
}

template <class T>
auto laplacian(double diffusivity, const Field<T>& field) {
  const Vector faces{diffusivity, diffusivity, diffusivity};
  return formula(diffusion<T>(field.mesh(), faces, faces));
}

template <class T>
auto laplacian(const FaceField& diffusivity, const Field<T>& /*field*/) {
  return Formula{[&diffusivity](Cell cell) {
    return diffusion<T>(diffusivity.mesh(), low_faces(diffusivity, cell), diffusivity[cell]);
  }};
}

}  // namespace fvm
}  // namespace fv
