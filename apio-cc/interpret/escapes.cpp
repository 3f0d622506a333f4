// The part of Memory that keeps track of what unseen code can reach.
#include <limits>

#include "interpret/memory.hpp"

namespace apio::cc {

// The longest chain of foreign objects that are told apart.
constexpr int deepest_foreign = 4;

Id Memory::foreign(Id origin) {
  const auto outer = foreign_depths_.find(places_[origin].root);
  const int depth = outer == foreign_depths_.end() ? 1 : outer->second + 1;
  if (depth > deepest_foreign) return Places::anywhere;
  const Id object = places_.root(Place::foreign, origin, places_[origin].single);
  foreign_depths_[object] = depth;
  const Cause* inherited = cause_of_escape(origin);
  foreign_causes_.try_emplace(object, inherited != nullptr ? *inherited : cause_);
  return places_.first(object);
}

Id Memory::escaped_at(Id place) const {
  const Id root = places_[place].root;
  if (places_[root].kind == Place::foreign || place == Places::anywhere) return 0;
  Id epoch = std::numeric_limits<Id>::max();
  if (const auto found = escaped_.find(root); found != escaped_.end()) {
    for (const auto& [part, since] : found->second) {
      if (places_.may_overlap(part, place)) epoch = std::min(epoch, since);
    }
  }
  return epoch;
}

const Memory::Cause* Memory::cause_of_escape(Id place) const {
  const auto foreign = foreign_causes_.find(places_[place].root);
  if (foreign != foreign_causes_.end()) return &foreign->second;
  const Id epoch = escaped_at(place);
  return epoch != 0 && epoch < causes_.size() ? &causes_[epoch] : nullptr;
}

bool Memory::may_alias(Id a, Id b, Id epoch) const {
  const auto outside = [&](Id place) {
    return place == Places::anywhere || places_.root_of(place).kind == Place::foreign;
  };
  if (!places_.is_address(a) || !places_.is_address(b)) return false;
  if (places_[a].root == places_[b].root)
    return places_.may_overlap(places_.array_of(a), places_.array_of(b));
  return (outside(a) && escaped_at(b) <= epoch) || (outside(b) && escaped_at(a) <= epoch);
}

bool Memory::may_alias(Value a, Value b) const {
  for (const Id x : places_.members(a)) {
    for (const Id y : places_.members(b)) {
      if (may_alias(x, y, epoch_)) return true;
    }
  }
  return false;
}

// The globals that the function and its callees name. Each function is visited once, by `seen`.
Value Memory::globals_of(Id function, std::unordered_set<Id>& seen) {
  Ids globals;
  for (Ids work{function}; !work.empty();) {
    const Id id = work.back();
    work.pop_back();
    if (!seen.insert(id).second) continue;
    append(work, program_.functions[id].functions);
    for (const Id global : program_.functions[id].globals) {
      const Global& facts = program_.globals[global];
      if (!facts.constant || facts.holds_pointers)
        globals.push_back(places_.root(Place::global, global));
    }
  }
  return places_.value(std::move(globals));
}

Value Memory::globals_of(Id function) {
  std::unordered_set<Id> seen;
  return globals_of(function, seen);
}

void Memory::escape(const State& state, Value value) {
  for (const Id place : reach(state, value)) {
    if (places_[place].kind == Place::function) {
      // Unseen code may call the function, so the globals that it uses escape too.
      if (!escaped_functions_.insert(places_[place].key).second) continue;
      escape(state, globals_of(places_[place].key, externally_called_));
    } else if (places_[place].is_memory()) {
      auto& parts = escaped_[places_[place].root];
      if (!any_of(parts, [&](const auto& part) { return places_.is_within(place, part.first); })) {
        parts.emplace_back(place, ++epoch_);
        causes_.push_back(cause_);
      }
    }
  }
}

void Memory::type_pun(State& state, Value address, bool writes) {
  for (const Id place : places_.members(address)) {
    // What a container holds is lumped together, numbers and pointers alike.
    if (!places_[place].is_memory() || places_[place].kind == Place::contents) continue;
    if (held(state, place) == 0) continue;
    const State before = state;
    for (const Slot& slot : before.of(places_[place].root)) {
      if (places_[slot.place].kind == Place::contents || !places_.may_overlap(slot.place, place) ||
          places_.are_punned(slot.place, place)) {
        continue;
      }
      // The slot may also be that of an integer whose value is followed.
      const Ids& values = places_.members(slot.value);
      const auto is_number = [&](Id value) {
        return value == Places::unknown ||
               (places_[value].kind == Place::number && value != Places::null);
      };
      if (all_of(values, is_number)) continue;
      escape(state, slot.value);
      if (writes) put(state, slot.place, places_.unite(slot.value, places_.only(Places::anywhere)));
    }
  }
}

void Memory::subtract(const State& state, Value a, Value b) {
  const Place& x = places_[places_.sole(a)];
  const Place& y = places_[places_.sole(b)];
  if (x.is_memory() && y.is_memory() && x.root != y.root) escape(state, places_.unite(a, b));
}

void Memory::escape_globals(const State& state) {
  if (std::exchange(globals_escaped_, true)) return;
  Ids exported;
  for (Id global = 1; global < program_.globals.size(); ++global) {
    const Global& facts = program_.globals[global];
    if (facts.exported && (!facts.constant || facts.holds_pointers)) {
      exported.push_back(places_.root(Place::global, global));
    }
  }
  for (Id function = 1; function < program_.functions.size(); ++function) {
    if (program_.functions[function].exported && function != program_.main()) {
      exported.push_back(places_.root(Place::function, function));
    }
  }
  escape(state, places_.value(std::move(exported)));
}

void Memory::clobber(State& state, const Ids* only) {
  for (Id before = 0; before != epoch_;) {
    before = epoch_;
    for (const Slot& slot : state.slots()) {
      if (escaped_.count(slot.root) == 0 && places_[slot.root].kind != Place::foreign) continue;
      if (!has_escaped(slot.place)) continue;
      escape(state, slot.value);
      const auto holds_slot = [&](Id object) { return places_[object].root == slot.root; };
      if (only != nullptr && places_.sole(slot.value) != Places::unknown &&
          !any_of(*only, holds_slot))
        continue;
      put(state, slot.place, places_.unite(slot.value, places_.only(Places::anywhere)));
    }
  }
}

}  // namespace apio::cc
