// An abstract state: what each slot may hold at one point of the program.
#pragma once

#include <array>
#include <functional>
#include <memory>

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
  // A test of one slot in two states. The pointer is null for a state that lacks the slot.
  using PairTest = std::function<bool(const Slot*, const Slot*)>;

  // The slots of one object. Valid until the state changes.
  Slice<Slot> of(Id root) const;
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
  // Erases the slots of the objects in [first, last).
  void erase_roots(Id first, Id last);

 private:
  struct Branch;
  using Link = std::shared_ptr<Branch>;

  std::vector<Slot>& leaf_to_edit(Id root);
  static bool differ(const Branch* a, const Branch* b, const PairTest& test);
  const Branch* leaf(Id root) const;

  Link top_;
};

}  // namespace apio::cc
