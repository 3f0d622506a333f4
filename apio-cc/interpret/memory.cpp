#include "interpret/memory.hpp"

namespace apio::cc {

// This many objects from one allocation site are told apart. Any more are summarised as one.
constexpr int objects_per_site = 3;

Value Memory::unset(Id slot) {
  const Place& place = places_[slot];
  if (place.kind == Place::member && place.key == buffer_member) {
    return places_.only(places_.first(places_.step(place.parent, Place::owned)));
  }
  const Place& root = places_[place.root];
  const bool elsewhere = root.kind == Place::global && !program_.globals[root.key].defined;
  return places_.only(elsewhere || has_escaped(slot) ? foreign(slot) : Places::null);
}

Value Memory::look_up(const State& state, Id slot) {
  slot = places_.resolved(slot);
  const Place& place = places_[slot];
  if (!place.is_memory()) return slot == Places::anywhere ? places_.only(slot) : 0;
  if (const Slot* own = place.single ? state.find(place.root, slot) : nullptr) return own->value;
  Value value = 0;
  for (const Slot& other : state.of(place.root)) {
    if (places_.may_overlap(other.place, slot)) value = places_.unite(value, other.value);
  }
  if (place.kind == Place::contents) value = places_.unite(value, places_.only(slot));
  if (value == 0) return unset(slot);
  // The overlapping slots are summaries, so this part of them may never have been set.
  const Value null = places_.only(Places::null);
  const Value rest = unset(slot);
  if (rest == null) return places_.unite(value, places_.only(Places::unallocated));
  return place.single ? value : places_.unite(value, rest);
}

bool Memory::is_punned(const State& state, Id slot) const {
  return any_of(state.of(places_[slot].root),
                [&](const Slot& other) { return places_.are_punned(other.place, slot); });
}

Value Memory::load(const State& state, Id slot) {
  const Value value = look_up(state, slot);
  queries_.emplace_back(slot, false, value);
  return value;
}

Value Memory::load_array(const State& state, Id slot) {
  const Value value = load(state, slot);
  const Place& target = places_[places_.sole(value)];
  if (target.kind != Place::any || !places_[slot].single || reassigned_.count(slot) != 0)
    return value;
  Ids& named = named_[places_[slot].root];
  if (!contains(named, slot)) {
    named.push_back(slot);
    ++version_;
  }
  return places_.only(places_.step(target.parent, Place::symbolic, slot));
}

void Memory::note_assignment(Id slot, Value value) {
  const auto named = named_.find(places_[slot].root);
  if (named == named_.end() || places_.sole(value) == Places::unknown) return;
  for (const Id other : named->second) {
    if (places_.may_overlap(other, slot) && reassigned_.insert(other).second) ++version_;
  }
}

Value Memory::held(const State& state, Id object) {
  Ids all;
  for (const Slot& slot : state.of(places_[object].root)) {
    if (places_.may_overlap(slot.place, object)) append(all, places_.members(slot.value));
  }
  const Value value = places_.value(std::move(all));
  queries_.emplace_back(object, true, value);
  return value;
}

Ids Memory::reach(const State& state, Value value) {
  Ids found;
  std::unordered_set<Id> seen;
  for (Ids work = places_.members(value); !work.empty();) {
    const Id place = places_.array_of(work.back());
    work.pop_back();
    if (!places_.is_address(place) && places_[place].kind != Place::function) continue;
    if (!seen.insert(place).second) continue;
    found.push_back(place);
    if (places_[place].is_memory()) append(work, places_.members(held(state, place)));
  }
  return found;
}

void Memory::put(State& state, Id slot, Value value) {
  state.put({places_[slot].root, slot, value});
}

void Memory::add(State& state, Id slot, Value value) {
  if (slot == Places::anywhere) {
    escape(state, value);
    clobber(state);
  }
  if (!places_[slot].is_memory() || value == 0) return;
  slot = places_.resolved(slot);
  note_assignment(slot, value);
  Value own = places_[slot].single ? look_up(state, slot) : 0;
  const State before = state;
  for (const Slot& other : before.of(places_[slot].root)) {
    if (other.place == slot) {
      own = other.value;
    } else if (places_[other.place].single && places_.may_overlap(other.place, slot)) {
      put(state, other.place, places_.unite(other.value, value));
    }
  }
  put(state, slot, places_.unite(own, value));
}

void Memory::store(State& state, Value slots, Value value) {
  if (value == 0) value = places_.only(Places::null);
  const Id slot = places_.sole(slots);
  if (places_[slot].is_memory() && places_[slot].single &&
      places_[slot].bounds != Bounds::outside && !is_punned(state, slot)) {
    note_assignment(slot, value);
    put(state, slot, value);
  } else {
    for (const Id each : places_.members(slots)) add(state, each, value);
  }
  // What is stored in a foreign object may be loaded from another.
  for (const Id each : places_.members(slots)) {
    if (places_.root_of(each).kind == Place::foreign) escape(state, value);
  }
}

void Memory::copy(State& state, Value to, Value from, CopyKind kind) {
  std::vector<std::pair<Id, Value>> copies;
  for (const Id source : places_.members(from)) {
    const bool outside = source == Places::anywhere || has_escaped(source);
    held(state, source);
    for (const Id target : places_.members(to)) {
      if (outside) {
        copies.emplace_back(places_.step(target, Place::contents), places_.only(Places::anywhere));
      }
      for (const Slot& slot : state.of(places_[source].root)) {
        const Place& place = places_[slot.place];
        if (kind == weak_copy && place.kind == Place::member && place.key == buffer_member)
          continue;
        if (!places_.may_overlap(slot.place, source)) continue;
        const Id copy = places_.rebase(slot.place, source, target);
        copies.emplace_back(place.kind == Place::contents ? places_.step(copy, place.kind) : copy,
                            slot.value);
      }
    }
  }
  const Place& target = places_[places_.sole(to)];
  const bool replaces = kind == strong_copy && target.is_memory() && target.single &&
                        places_.members(from).size() == 1 && places_[places_.sole(from)].single;
  if (replaces) erase(state, places_.sole(to));
  for (const auto& [slot, value] : copies) {
    replaces ? store(state, places_.only(slot), value) : add(state, slot, value);
  }
}

void Memory::overwrite(State& state, Id object, Value other) {
  const State before = state;
  for (const Slot& slot : before.of(places_[object].root)) {
    if (!places_.may_overlap(slot.place, object)) continue;
    const Ids& held = places_.members(slot.value);
    const bool null = all_of(held, [&](Id p) { return places_.is_null(p); });
    put(state, slot.place,
        places_.unite(slot.value, null ? other : places_.only(Places::unallocated)));
  }
  const Id rest = places_.step(object, Place::contents);
  if (other != 0 && state.find(places_[object].root, rest) == nullptr) put(state, rest, other);
}

void Memory::erase(State& state, Id object) {
  const State before = state;
  for (const Slot& slot : before.of(places_[object].root)) {
    if (places_.is_within(slot.place, object)) state.erase(slot.root, slot.place);
  }
}

bool Memory::refers_to(const State& state, Id root) const {
  return state.any([&](const Slot& slot) {
    const Ids& members = places_.scan(slot.value);
    return any_of(members, [&](Id place) { return places_[place].root == root; });
  });
}

Id Memory::allocate(const State& state, Id site) {
  for (int instance = 0;; ++instance) {
    const bool last = instance == objects_per_site;
    const Id object = places_.root(Place::heap, (std::int64_t{site} << 8) + instance, !last);
    if (last || (escaped_.count(object) == 0 && !refers_to(state, object))) return object;
  }
}

void Memory::release(State& state, Id object) {
  if (places_[object].kind != Place::heap || !places_[object].single) return;
  erase(state, object);
  for (const Slot& slot : state.slots()) {
    const auto dangles = [&](Id place) { return places_[place].root == object; };
    const Ids& members = places_.scan(slot.value);
    if (!any_of(members, dangles)) continue;
    Ids rest = members;
    std::replace_if(rest.begin(), rest.end(), dangles, Places::unallocated);
    put(state, slot.place, places_.value(std::move(rest)));
  }
}

}  // namespace apio::cc
