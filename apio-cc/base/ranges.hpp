// Standard algorithms over whole containers, which C++17 lacks.
#pragma once

#include <algorithm>

namespace apio::cc {

// Some neighbouring items of an array that someone else owns.
template <class Item>
struct Slice {
  const Item* first = nullptr;
  const Item* last = nullptr;
  const Item* begin() const { return first; }
  const Item* end() const { return last; }
};

template <class Range, class Test>
bool any_of(const Range& range, const Test& test) {
  return std::any_of(std::begin(range), std::end(range), test);
}

template <class Range, class Test>
bool all_of(const Range& range, const Test& test) {
  return std::all_of(std::begin(range), std::end(range), test);
}

template <class Range>
bool contains(const Range& range, const typename Range::value_type& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

template <class Range>
bool intersect(const Range& a, const Range& b) {
  return std::find_first_of(a.begin(), a.end(), b.begin(), b.end()) != a.end();
}

template <class Vector, class Range = Vector>
void append(Vector& items, const Range& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <class Vector, class Test>
void erase_if(Vector& items, const Test& test) {
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

template <class Vector>
void sort_unique(Vector& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace apio::cc
