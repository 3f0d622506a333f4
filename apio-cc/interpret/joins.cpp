// The part of Memory that makes one state of two, where paths meet.
#include "interpret/memory.hpp"

namespace apio::cc {

bool Memory::are_distinct(const State& a, const State& b, bool all_arrays) const {
  Ids left;
  Ids right;
  const bool watched = a.differs(b, [&](const Slot* slot, const Slot* other) {
    if (slot == nullptr || other == nullptr) return false;
    const Id x = places_.sole(slot->value);
    const Id y = places_.sole(other->value);
    if (!places_.is_exact(x) || !places_.is_exact(y) ||
        places_.array_of(x) == places_.array_of(y)) {
      return false;
    }
    left.push_back(x);
    right.push_back(y);
    return watched_.count(places_.array_of(x)) != 0 || watched_.count(places_.array_of(y)) != 0;
  });
  if (watched || !all_arrays) return watched;
  std::sort(right.begin(), right.end());
  return any_of(left, [&](Id x) { return std::binary_search(right.begin(), right.end(), x); });
}

// One of two states that are being joined.
class Memory::Side {
 public:
  Side(Places& places, const State& whole) : state(whole), places_(places) {}

  bool refers_to(Id root) {
    if (roots_.empty()) {
      roots_.resize(places_.size());
      state.any([&](const Slot& slot) {
        for (const Id place : places_.scan(slot.value)) roots_[places_[place].root] = true;
        return false;
      });
    }
    return root < roots_.size() && roots_[root];
  }

  const State& state;

 private:
  Places& places_;
  std::vector<bool> roots_;
};

Value Memory::joined(Side& a, Value in_a, Side& b, Value in_b) {
  const Value null = places_.only(Places::null);
  if (in_b == null && in_a != null) return joined(b, in_b, a, in_a);
  const Id root = places_[places_.sole(in_b)].root;
  const bool unallocated = in_a == null && places_[root].kind == Place::heap && !a.refers_to(root);
  return places_.unite(unallocated ? places_.only(Places::unallocated) : in_a, in_b);
}

// An array that is allocated in one arm of a branch, and its counterpart in the other, never exist
// together. One name for both lets later code be sure of which array it has.
bool Memory::rename_counterparts(Side& a, State& b) {
  const auto is_new = [&](Id root, Side& other) {
    return places_[root].kind == Place::heap && places_[root].single &&
           watched_roots_.count(root) == 0 && !other.refers_to(root);
  };
  const State before = b;
  Side old(places_, before);
  std::map<Id, Id> names;
  std::set<Id> taken;
  a.state.differs(before, [&](const Slot* slot, const Slot* other) {
    if (slot == nullptr || other == nullptr) return false;
    const Id x = places_[places_.sole(slot->value)].root;
    const Id y = places_[places_.sole(other->value)].root;
    if (x != y && names.count(y) == 0 && is_new(x, old) && is_new(y, a) && taken.insert(x).second) {
      names[y] = x;
    }
    return false;
  });
  if (names.empty()) return false;
  const auto renamed = [&](Id place) {
    const auto found = names.find(places_[place].root);
    return found != names.end() ? places_.rebase(place, found->first, found->second) : place;
  };
  const auto is_renamed = [&](Id place) { return names.count(places_[place].root) != 0; };
  for (const auto& [from, to] : names) {
    erase(b, from);
    erase(b, to);
  }
  for (const Slot& slot : before.slots()) {
    const Ids& held = places_.scan(slot.value);
    if (taken.count(slot.root) != 0 || (!is_renamed(slot.place) && !any_of(held, is_renamed))) {
      continue;
    }
    const Value value = places_.map(slot.value, renamed);
    put(b, renamed(slot.place), value);
  }
  for (const auto& [from, to] : names) {
    if (escaped_.count(from) == 0) continue;
    blame(causes_[escaped_.at(from).front().second]);
    escape(b, places_.only(to));
  }
  return true;
}

State Memory::join(const State& a, State b) {
  Side left(places_, a);
  while (rename_counterparts(left, b)) continue;
  Side right(places_, b);
  State result = a;
  a.differs(b, [&](const Slot* x, const Slot* y) {
    Slot slot = x != nullptr ? *x : *y;
    if (x != nullptr && y != nullptr) {
      slot.value = joined(left, x->value, right, y->value);
    } else if (places_[slot.place].single) {
      Side& lacking = x != nullptr ? right : left;
      // An object that exists on one path only has the slots that it has there.
      const bool absent = places_[slot.root].kind == Place::heap && !lacking.refers_to(slot.root);
      const bool unmade = places_[slot.place].key == buffer_member && !has_escaped(slot.place) &&
                          places_[slot.root].kind != Place::heap;
      if (!absent && !unmade) {
        slot.value = joined(lacking, look_up(lacking.state, slot.place),
                            x != nullptr ? left : right, slot.value);
      }
    }
    result.put(slot);
    return false;
  });
  return result;
}

}  // namespace apio::cc
