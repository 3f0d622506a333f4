#include "interpret/memory.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

using Kind = Place::Kind;

// So many objects from one allocation are told apart. The rest count as one.
constexpr int instances = 3;

}  // namespace

Value Memory::unset(Id cell) {
  const Place& place = places_[cell];
  if (place.kind == Kind::member && place.key == buffer_member) {
    return places_.only(places_.first(places_.step(place.parent, Kind::owned)));
  }
  const Place& root = places_[place.root];
  const bool elsewhere = root.kind == Kind::global && !program_.globals[root.key].defined;
  return places_.only(elsewhere || escaped_at(cell) <= epoch_ ? foreign(cell) : Places::null);
}

Value Memory::look_up(const State& state, Id cell) {
  cell = places_.resolved(cell);
  const Place& place = places_[cell];
  if (!place.is_memory()) return cell == Places::anywhere ? places_.only(cell) : 0;
  if (const Cell* own = place.single ? state.find(place.root, cell) : nullptr) return own->value;
  Value value = 0;
  for (const Cell& other : state.of(place.root)) {
    if (places_.may_overlap(other.place, cell)) value = places_.unite(value, other.value);
  }
  if (place.kind == Kind::contents) value = places_.unite(value, places_.only(cell));
  if (value == 0) return unset(cell);
  // Some of the cells that the others stand for may never have been set.
  const Value null = places_.only(Places::null);
  const Value rest = unset(cell);
  if (rest == null) return places_.unite(value, places_.only(Places::unborn));
  return place.single ? value : places_.unite(value, rest);
}

bool Memory::is_punned(const State& state, Id cell) const {
  const State::Range others = state.of(places_[cell].root);
  return any_of(others, [&](const Cell& other) { return places_.are_punned(other.place, cell); });
}

Value Memory::load(const State& state, Id cell) {
  const Value value = look_up(state, cell);
  answers_.push_back({cell, false, value});
  return value;
}

Value Memory::load_array(const State& state, Id cell) {
  const Value value = load(state, cell);
  const Place& target = places_[places_.sole(value)];
  if (target.kind != Kind::any || !places_[cell].single || restless_.count(cell) != 0) return value;
  Ids& named = named_[places_[cell].root];
  if (std::find(named.begin(), named.end(), cell) == named.end()) {
    named.push_back(cell);
    ++news_;
  }
  return places_.only(places_.step(target.parent, Kind::marked, cell));
}

void Memory::unsettle(Id cell, Value value) {
  const auto named = named_.find(places_[cell].root);
  if (named == named_.end() || places_.sole(value) == Places::unknown) return;
  for (const Id other : named->second) {
    if (places_.may_overlap(other, cell) && restless_.insert(other).second) ++news_;
  }
}

Value Memory::held(const State& state, Id object) {
  Ids all;
  for (const Cell& cell : state.of(places_[object].root)) {
    if (!places_.may_overlap(cell.place, object)) continue;
    const Ids& members = places_.members(cell.value);
    append(all, members);
  }
  const Value value = places_.value(std::move(all));
  answers_.push_back({object, true, value});
  return value;
}

Ids Memory::reach(const State& state, Value value) {
  Ids found;
  std::unordered_set<Id> seen;
  for (Ids work = places_.members(value); !work.empty();) {
    const Id place = places_.array_of(work.back());
    work.pop_back();
    const bool memory = places_[place].is_memory();
    if (!(memory || places_[place].kind == Kind::function || place == Places::anywhere) ||
        !seen.insert(place).second) {
      continue;
    }
    found.push_back(place);
    if (!memory) continue;
    const Ids& more = places_.members(held(state, place));
    append(work, more);
  }
  return found;
}

void Memory::put(State& state, Id cell, Value value) {
  state.put({places_[cell].root, cell, value});
}

void Memory::add(State& state, Id cell, Value value) {
  if (cell == Places::anywhere) {
    escape(state, value);
    clobber(state);
  }
  if (!places_[cell].is_memory() || value == 0) return;
  cell = places_.resolved(cell);
  unsettle(cell, value);
  Value own = places_[cell].single ? look_up(state, cell) : 0;
  const State before = state;
  for (const Cell& other : before.of(places_[cell].root)) {
    if (other.place == cell) {
      own = other.value;
    } else if (places_[other.place].single && places_.may_overlap(other.place, cell)) {
      put(state, other.place, places_.unite(other.value, value));
    }
  }
  put(state, cell, places_.unite(own, value));
}

void Memory::store(State& state, Value cells, Value value) {
  if (value == 0) value = places_.only(Places::null);
  const Id cell = places_.sole(cells);
  if (places_[cell].is_memory() && places_[cell].single &&
      places_[cell].bounds != Bounds::outside && !is_punned(state, cell)) {
    unsettle(cell, value);
    put(state, cell, value);
  } else {
    for (const Id each : places_.members(cells)) add(state, each, value);
  }
  // What is stored in a foreign object may be loaded from another.
  for (const Id each : places_.members(cells)) {
    if (places_[places_[each].root].kind == Kind::foreign) escape(state, value);
  }
}

void Memory::copy(State& state, Value to, Value from, Copy kind) {
  std::vector<std::pair<Id, Value>> copies;
  for (const Id source : places_.members(from)) {
    const bool outside = source == Places::anywhere || escaped_at(source) <= epoch_;
    held(state, source);
    for (const Id target : places_.members(to)) {
      if (outside) {
        copies.emplace_back(places_.step(target, Kind::contents), places_.only(Places::anywhere));
      }
      for (const Cell& cell : state.of(places_[source].root)) {
        const Place& place = places_[cell.place];
        if (kind == added_copy && place.kind == Kind::member && place.key == buffer_member)
          continue;
        if (!places_.may_overlap(cell.place, source)) continue;
        const Id copy = places_.rebase(cell.place, source, target);
        copies.emplace_back(place.kind == Kind::contents ? places_.step(copy, place.kind) : copy,
                            cell.value);
      }
    }
  }
  const Place& target = places_[places_.sole(to)];
  const bool replaces = kind == exact_copy && target.is_memory() && target.single &&
                        places_.members(from).size() == 1 && places_[places_.sole(from)].single;
  if (replaces) erase(state, places_.sole(to));
  for (const auto& [cell, value] : copies) {
    replaces ? store(state, places_.only(cell), value) : add(state, cell, value);
  }
}

void Memory::overwrite(State& state, Id object, Value other) {
  const State before = state;
  for (const Cell& cell : before.of(places_[object].root)) {
    if (!places_.may_overlap(cell.place, object)) continue;
    const Ids& held = places_.members(cell.value);
    const bool null = all_of(held, [&](Id p) { return places_.is_null(p); });
    put(state, cell.place, places_.unite(cell.value, null ? other : places_.only(Places::unborn)));
  }
  const Id rest = places_.step(object, Kind::contents);
  if (other != 0 && state.find(places_[object].root, rest) == nullptr) put(state, rest, other);
}

void Memory::erase(State& state, Id object) {
  const Id root = places_[object].root;
  Ids inside;
  for (const Cell& cell : state.of(root)) {
    if (places_.is_within(cell.place, object)) inside.push_back(cell.place);
  }
  for (const Id place : inside) state.erase(root, place);
}

bool Memory::refers_to(const State& state, Id root) const {
  return state.any([&](const Cell& cell) {
    const Ids& members = places_.members(cell.value);
    return any_of(members, [&](Id place) { return places_[place].root == root; });
  });
}

Id Memory::allocate(const State& state, Id site) {
  for (int instance = 0;; ++instance) {
    const bool last = instance == instances;
    const Id object = places_.root(Kind::heap, (std::int64_t{site} << 8) + instance, !last);
    if (last || (escaped_.count(object) == 0 && !refers_to(state, object))) return object;
  }
}

void Memory::release(State& state, Id object) {
  if (places_[object].kind != Kind::heap || !places_[object].single) return;
  erase(state, object);
  for (const Cell& cell : state.cells()) {
    const auto dangles = [&](Id place) { return places_[place].root == object; };
    const Ids& members = places_.members(cell.value);
    if (!any_of(members, dangles)) continue;
    Ids rest = members;
    std::replace_if(rest.begin(), rest.end(), dangles, Places::unborn);
    put(state, cell.place, places_.value(std::move(rest)));
  }
}

}  // namespace apio::cc
