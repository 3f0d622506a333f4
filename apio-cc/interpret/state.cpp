// A state is a trie over the digits of a root's id. Branches are copied on write.
#include "interpret/state.hpp"

namespace apio::cc {
namespace {

constexpr int digit_bits = 3;
constexpr Id digits = 1U << digit_bits;
constexpr int levels = 5;
constexpr int leaf_bits = 4;  // The roots in a leaf differ in so many bits, except in the last one.
constexpr Id last_leaf = (1U << (levels * digit_bits)) - 1;

Id leaf_of(Id root) {
  return std::min(root >> leaf_bits, last_leaf);
}

Id digit(Id root, int level) {
  return (leaf_of(root) >> ((levels - 1 - level) * digit_bits)) % digits;
}

bool before(const Slot& a, const Slot& b) {
  return a.root != b.root ? a.root < b.root : a.place < b.place;
}

template <class Cells>
auto first_from(Cells& slots, Id root, Id place = 0) {
  return std::lower_bound(slots.begin(), slots.end(), Slot{root, place, 0}, before);
}

}  // namespace

struct State::Branch {
  std::array<Link, digits> branches;
  std::vector<Slot> slots;  // In a leaf.
};

const State::Branch* State::leaf(Id root) const {
  const Branch* at = top_.get();
  for (int level = 0; level < levels && at != nullptr; ++level) {
    at = at->branches[digit(root, level)].get();
  }
  return at;
}

std::vector<Slot>& State::leaf_to_edit(Id root) {
  Link* at = &top_;
  for (int level = 0;; ++level) {
    if (at->use_count() != 1) *at = std::make_shared<Branch>(*at ? **at : Branch());
    if (level == levels) return (*at)->slots;
    at = &(*at)->branches[digit(root, level)];
  }
}

Slice<Slot> State::of(Id root) const {
  const Branch* at = leaf(root);
  if (at == nullptr) return {};
  const auto address = [&](Id from) {
    return at->slots.data() + (first_from(at->slots, from) - at->slots.begin());
  };
  return {address(root), address(root + 1)};
}

const Slot* State::find(Id root, Id place) const {
  const Branch* at = leaf(root);
  if (at == nullptr) return nullptr;
  const auto found = first_from(at->slots, root, place);
  return found != at->slots.end() && found->place == place ? &*found : nullptr;
}

bool State::any(const std::function<bool(const Slot&)>& test) const {
  return differs(State(), [&](const Slot* slot, const Slot*) { return test(*slot); });
}

std::vector<Slot> State::slots() const {
  std::vector<Slot> all;
  any([&](const Slot& slot) {
    all.push_back(slot);
    return false;
  });
  return all;
}

bool State::differ(const Branch* a, const Branch* b, const PairTest& test) {
  if (a == b) return false;
  static const Branch empty;
  const Branch& left = a != nullptr ? *a : empty;
  const Branch& right = b != nullptr ? *b : empty;
  for (Id i = 0; i < digits; ++i) {
    const Branch* x = left.branches[i].get();
    const Branch* y = right.branches[i].get();
    if (x != y && differ(x, y, test)) return true;
  }
  auto x = left.slots.begin();
  auto y = right.slots.begin();
  while (x != left.slots.end() || y != right.slots.end()) {
    const bool in_a = y == right.slots.end() || (x != left.slots.end() && !before(*y, *x));
    const bool in_b = x == left.slots.end() || (y != right.slots.end() && !before(*x, *y));
    const bool same = in_a && in_b && x->value == y->value;
    if (!same && test(in_a ? &*x : nullptr, in_b ? &*y : nullptr)) return true;
    if (in_a) ++x;
    if (in_b) ++y;
  }
  return false;
}

bool State::differs(const State& other, const PairTest& test) const {
  return differ(top_.get(), other.top_.get(), test);
}

void State::put(const Slot& slot) {
  const Slot* old = find(slot.root, slot.place);
  if (old != nullptr && old->value == slot.value) return;
  std::vector<Slot>& slots = leaf_to_edit(slot.root);
  const auto at = first_from(slots, slot.root, slot.place);
  if (old != nullptr) {
    *at = slot;
  } else {
    slots.insert(at, slot);
  }
}

void State::erase(Id root, Id place) {
  if (find(root, place) == nullptr) return;
  std::vector<Slot>& slots = leaf_to_edit(root);
  slots.erase(first_from(slots, root, place));
}

void State::erase_roots(Id first, Id last) {
  if (first >= last) return;
  for (Id index = leaf_of(first); index <= leaf_of(last - 1); ++index) {
    const Branch* at = leaf(index << leaf_bits);
    if (at == nullptr || first_from(at->slots, first) == first_from(at->slots, last)) continue;
    std::vector<Slot>& slots = leaf_to_edit(index << leaf_bits);
    slots.erase(first_from(slots, first), first_from(slots, last));
  }
}

}  // namespace apio::cc
