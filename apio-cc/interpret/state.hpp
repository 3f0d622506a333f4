// What each cell holds at one moment.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "interpret/places.hpp"

namespace apio::cc {

struct Cell {
  Id root;
  Id place;
  Value value;
};

// The cells that hold something, in the order of root and place. A trace keeps a state for each
// statement, so copies share all that they have in common, and are compared by what they do not.
class State {
 public:
  // Valid until the state changes.
  struct Range {
    const Cell* first = nullptr;
    const Cell* last = nullptr;
    const Cell* begin() const { return first; }
    const Cell* end() const { return last; }
  };
  // Is given one cell in two states. It is null in a state that lacks it.
  using PairTest = std::function<bool(const Cell*, const Cell*)>;

  Range of(Id root) const;
  const Cell* find(Id root, Id place) const;
  std::vector<Cell> cells() const;
  bool any(const std::function<bool(const Cell&)>& test) const;
  // Whether `test` holds for any cell that the states do not agree on.
  bool differs(const State& other, const PairTest& test) const;
  bool operator==(const State& other) const {
    return !differs(other, [](const Cell*, const Cell*) { return true; });
  }

  void put(const Cell& cell);
  void erase(Id root, Id place);
  // From `first` up to but without `last`.
  void erase_roots(Id first, Id last);

 private:
  struct Branch;
  using Link = std::shared_ptr<Branch>;

  std::vector<Cell>& leaf_to_edit(Id root);
  static bool any(const Branch* branch, const std::function<bool(const Cell&)>& test);
  static bool differ(const Branch* a, const Branch* b, const PairTest& test);
  const Branch* leaf(Id root) const;

  Link top_;
};

}  // namespace apio::cc
