// What a cell holds: a number, a vector or a symmetric tensor.
#pragma once

#include <apio/apio.hpp>

#include <algorithm>
#include <array>
#include <cstddef>

namespace fv {

// Arithmetic is component by component.
template <std::size_t N>
struct Vec {
  std::array<double, N> components;

  double& operator[](std::size_t i) { return components[i]; }
  double operator[](std::size_t i) const { return components[i]; }

  friend Vec operator+(Vec a, const Vec& b) {
    for (std::size_t i = 0; i < N; ++i) a[i] += b[i];
    return a;
  }
  friend Vec operator-(Vec a, const Vec& b) {
    for (std::size_t i = 0; i < N; ++i) a[i] -= b[i];
    return a;
  }
  friend Vec operator*(Vec a, const Vec& b) {
    for (std::size_t i = 0; i < N; ++i) a[i] *= b[i];
    return a;
  }
  friend Vec operator*(double factor, Vec a) {
    for (std::size_t i = 0; i < N; ++i) a[i] *= factor;
    return a;
  }
};

using Vector = Vec<3>;
using SymmTensor = Vec<6>;  // xx, xy, xz, yy, yz, zz

inline double dot(double a, double b) {
  return a * b;
}

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline double sum(const Vector& a) {
  return a[0] + a[1] + a[2];
}

// The components that are positive, and zero for the rest.
inline Vector positive_part(const Vector& a) {
  return {std::max(a[0], 0.0), std::max(a[1], 0.0), std::max(a[2], 0.0)};
}

}  // namespace fv

template <std::size_t N>
struct apio::ElementTraits<fv::Vec<N>> : apio::ElementTraits<std::array<double, N>> {};
