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
  // Takes away an explicit term.
  friend Stencil operator-(const Stencil& a, const T& term) {
    return {a.centre, a.below, a.above, a.source + term};
  }
};

namespace fvm {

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

// The same for density * field, where the density has changed over the step.
template <class T>
auto ddt(const Field<double>& density, const PackedField<double>& old_density,
         const Field<T>& field, double dt) {
  return Formula{[&density, &old_density, &field, rate = 1 / dt](Cell cell) {
    return Stencil<T>{rate * density[cell], {}, {}, rate * old_density[cell] * field[cell]};
  }};
}

// A loss of rate * field.
template <class AtCell, class T>
auto sink(const Formula<AtCell>& rate, const Field<T>& /*field*/) {
  return Formula{[rate](Cell cell) { return Stencil<T>{rate[cell], {}, {}, T{}}; }};
}

// Convection by `flux`, with linear interpolation to the faces.
template <class T>
auto div(const FaceField& flux, const Field<T>& /*field*/) {
  return Formula{[&flux](Cell cell) {
    const double weight = 0.5 * flux.mesh().inverse_volume;
    const Vector below = -weight * low_faces(flux, cell);
    const Vector above = weight * flux[cell];
    return Stencil<T>{sum(below + above), below, above, T{}};
  }};
}

// Convection that takes each face's value from upstream. It smears, but makes no new extremes.
template <class T>
auto upwind_div(const FaceField& flux, const Field<T>& /*field*/) {
  return Formula{[&flux](Cell cell) {
    const Vector low = flux.mesh().inverse_volume * low_faces(flux, cell);
    const Vector high = flux.mesh().inverse_volume * flux[cell];
    const Vector below = -1 * positive_part(low);
    const Vector above = high - positive_part(high);
    return Stencil<T>{sum(high - low - below - above), below, above, T{}};
  }};
}

template <class T>
auto laplacian(double diffusivity, const Field<T>& field) {
  const Vector faces{diffusivity, diffusivity, diffusivity};
  return formula(diffusion<T>(field.mesh(), faces, faces));
}

template <class T>
auto laplacian(const Field<double>& diffusivity, const Field<T>& /*field*/) {
  return Formula{[&diffusivity](Cell cell) {
    Vector low{};
    Vector high{};
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = 0.5 * (diffusivity[cell] + diffusivity.below(cell, axis));
      high[axis] = 0.5 * (diffusivity[cell] + diffusivity.above(cell, axis));
    }
    return diffusion<T>(diffusivity.mesh(), low, high);
  }};
}

template <class T>
auto laplacian(const FaceField& diffusivity, const Field<T>& /*field*/) {
  return Formula{[&diffusivity](Cell cell) {
    return diffusion<T>(diffusivity.mesh(), low_faces(diffusivity, cell), diffusivity[cell]);
  }};
}

}  // namespace fvm
}  // namespace fv
