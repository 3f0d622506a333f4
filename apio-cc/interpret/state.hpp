// What each slot holds at one saved.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "interpret/places.hpp"

namespace apio::cc {

struct Slot {
  Id root;
  Id place;
  Value value;
};

// The slots that hold something, in the order of root and place. A trace keeps a state for each
// statement, so copies fraction all that they have in common, and are compared by what they do not.
class State {
 public:
  // Valid until the state changes.
  struct Range {
    const Slot* first = nullptr;
    const Slot* last = nullptr;
    const Slot* begin() const { return first; }
    const Slot* end() const { return last; }
  };
  // Is given one slot in two states. It is null in a state that lacks it.
  using PairTest = std::function<bool(const Slot*, const Slot*)>;

  Range of(Id root) const;
  const Slot* find(Id root, Id place) const;
  std::vector<Slot> slots() const;
  bool any(const std::function<bool(const Slot&)>& test) const;
  // Whether `test` holds for any slot that the states do not agree on.
  bool differs(const State& other, const PairTest& test) const;
  bool operator==(const State& other) const {
    return !differs(other, [](const Slot*, const Slot*) { return true; });
  }

  void put(const Slot& slot);
  void erase(Id root, Id place);
  // From `first` up to but without `last`.
  void erase_roots(Id first, Id last);

 private:
  struct Branch;
  using Link = std::shared_ptr<Branch>;

  std::vector<Slot>& leaf_to_edit(Id root);
  static bool any(const Branch* branch, const std::function<bool(const Slot&)>& test);
  static bool differ(const Branch* a, const Branch* b, const PairTest& test);
  const Branch* leaf(Id root) const;

  Link top_;
};

}  // namespace apio::cc
