// Arithmetic on whole fields. `HbyA - rAU * grad(p)` computes nothing: it is a formula that an
// assignment evaluates cell by cell, in one pass and with no temporary array. A formula only reads.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/mesh.hpp"

namespace fv {

template <class AtCell>
struct Formula {
  AtCell at;
  auto operator[](Cell cell) const { return at(cell); }
};

template <class AtCell>
Formula(AtCell) -> Formula<AtCell>;

// Fields and formulas: whatever has a value at each cell.
template <class T, class = void>
constexpr bool varies = false;
template <class T>
constexpr bool varies<T, std::void_t<decltype(std::declval<const T&>()[Cell{}])>> = true;

template <class A, class B>
using IfEitherVaries = std::enable_if_t<varies<A> || varies<B>>;

template <class AtCell>
Formula<AtCell> formula(const Formula<AtCell>& operand) {
  return operand;
}

// Refers to a field, and copies a constant.
template <class Operand>
auto formula(const Operand& operand) {
  if constexpr (varies<Operand>) {
    return Formula{[&operand](Cell cell) { return operand[cell]; }};
  } else {
    return Formula{[operand](Cell /*cell*/) { return operand; }};
  }
}

template <class A, class B, class = IfEitherVaries<A, B>>
auto operator+(const A& a, const B& b) {
  return Formula{[a = formula(a), b = formula(b)](Cell cell) { return a[cell] + b[cell]; }};
}

template <class A, class B, class = IfEitherVaries<A, B>>
auto operator-(const A& a, const B& b) {
  return Formula{[a = formula(a), b = formula(b)](Cell cell) { return a[cell] - b[cell]; }};
}

template <class A, class B, class = IfEitherVaries<A, B>>
auto operator*(const A& a, const B& b) {
  return Formula{[a = formula(a), b = formula(b)](Cell cell) { return a[cell] * b[cell]; }};
}

template <class A, class B, class = IfEitherVaries<A, B>>
auto operator/(const A& a, const B& b) {
  return Formula{[a = formula(a), b = formula(b)](Cell cell) { return 1 / b[cell] * a[cell]; }};
}

template <class AtCell>
auto operator-(const Formula<AtCell>& a) {
  return -1.0 * a;
}

template <class A, class = std::enable_if_t<varies<A>>>
auto sqrt(const A& a) {
  return Formula{[a = formula(a)](Cell cell) { return std::sqrt(a[cell]); }};
}

// A vector's outer product with itself.
template <class A>
auto sqr(const A& a) {
  return Formula{[a = formula(a)](Cell cell) {
    const Vector v = a[cell];
    return SymmTensor{v[0] * v[0], v[0] * v[1], v[0] * v[2], v[1] * v[1], v[1] * v[2], v[2] * v[2]};
  }};
}

}  // namespace fv
