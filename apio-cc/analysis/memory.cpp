#include "analysis/memory.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

using Kind = Place::Kind;

// So many objects from one allocation are told apart. The rest count as one.
constexpr int instances = 3;

bool before(const Cell& a, const Cell& b) {
  return a.root != b.root ? a.root < b.root : a.place < b.place;
}

}  // namespace

Memory::Range Memory::cells_of(const State& state, Id first_root, Id last_root) const {
  const auto& cells = state.cells();
  const auto first = std::lower_bound(cells.begin(), cells.end(), Cell{first_root, 0, 0}, before);
  auto last = first;
  while (last != cells.end() && last->root <= last_root) ++last;
  return {first - cells.begin(), last - cells.begin()};
}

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
  const Place& place = places_[cell];
  if (!place.is_memory()) return cell == Places::anywhere ? places_.only(cell) : 0;
  const auto& cells = state.cells();
  if (place.single) {
    const auto at = std::lower_bound(cells.begin(), cells.end(), Cell{place.root, cell, 0}, before);
    if (at != cells.end() && at->place == cell) return at->value;
  }
  Value value = 0;
  for (auto [i, end] = cells_of(state, place.root, place.root); i < end; ++i) {
    if (places_.may_overlap(cells[i].place, cell)) value = places_.unite(value, cells[i].value);
  }
  if (place.kind == Kind::contents) value = places_.unite(value, places_.only(cell));
  if (value == 0) return unset(cell);
  // Some of the cells that it stands for may never have been set.
  const Value rest = place.single ? 0 : unset(cell);
  return rest == places_.only(Places::null) ? value : places_.unite(value, rest);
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
  const Id root = places_[object].root;
  for (auto [i, end] = cells_of(state, root, root); i < end; ++i) {
    const Cell& cell = state.cells()[i];
    if (!places_.may_overlap(cell.place, object)) continue;
    const Ids& members = places_.members(cell.value);
    all.insert(all.end(), members.begin(), members.end());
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
    work.insert(work.end(), more.begin(), more.end());
  }
  return found;
}

void Memory::put(State& state, Id cell, Value value) {
  const Cell entry{places_[cell].root, cell, value};
  const auto& cells = state.cells();
  const auto at = std::lower_bound(cells.begin(), cells.end(), entry, before) - cells.begin();
  const bool present = at != static_cast<std::ptrdiff_t>(cells.size()) && cells[at].place == cell;
  if (!present) {
    auto& edited = state.edit();
    edited.insert(edited.begin() + at, entry);
  } else if (cells[at].value != value) {
    state.edit()[at].value = value;
  }
}

void Memory::add(State& state, Id cell, Value value) {
  if (cell == Places::anywhere) {
    escape(state, value);
    clobber(state);
  }
  if (!places_[cell].is_memory() || value == 0) return;
  unsettle(cell, value);
  Value own = places_[cell].single ? look_up(state, cell) : 0;
  const Id root = places_[cell].root;
  for (auto [i, end] = cells_of(state, root, root); i < end; ++i) {
    const Cell other = state.cells()[i];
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
  if (places_[cell].is_memory() && places_[cell].single) {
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
      const Id root = places_[source].root;
      for (auto [i, end] = cells_of(state, root, root); i < end; ++i) {
        const Cell& cell = state.cells()[i];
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

void Memory::erase(State& state, Id object) {
  const auto [first, last] = cells_of(state, places_[object].root, places_[object].root);
  if (first == last) return;
  auto& cells = state.edit();
  const auto inside = [&](const Cell& cell) { return places_.is_within(cell.place, object); };
  cells.erase(std::remove_if(cells.begin() + first, cells.begin() + last, inside),
              cells.begin() + last);
}

void Memory::erase_roots(State& state, Id first, Id last) {
  if (first >= last) return;
  const auto [begin, end] = cells_of(state, first, last - 1);
  if (begin == end) return;
  auto& cells = state.edit();
  cells.erase(cells.begin() + begin, cells.begin() + end);
}

bool Memory::refers_to(const State& state, Id root) const {
  return std::any_of(state.cells().begin(), state.cells().end(), [&](const Cell& cell) {
    const Ids& members = places_.members(cell.value);
    return std::any_of(members.begin(), members.end(),
                       [&](Id place) { return places_[place].root == root; });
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
  for (std::size_t i = 0; i < state.cells().size(); ++i) {
    const auto dangles = [&](Id place) { return places_[place].root == object; };
    const Ids& members = places_.members(state.cells()[i].value);
    if (std::none_of(members.begin(), members.end(), dangles)) continue;
    Ids rest = members;
    std::replace_if(rest.begin(), rest.end(), dangles, Places::unborn);
    state.edit()[i].value = places_.value(std::move(rest));
  }
}

bool Memory::are_distinct(const State& a, const State& b) const {
  if (a == b) return false;
  std::set<Id> left;
  std::set<Id> right;
  auto other = b.cells().begin();
  for (const Cell& cell : a.cells()) {
    while (other != b.cells().end() && before(*other, cell)) ++other;
    if (other == b.cells().end()) break;
    if (other->place != cell.place || other->value == cell.value) continue;
    const Id x = places_.sole(cell.value);
    const Id y = places_.sole(other->value);
    if (!places_.is_exact(x) || !places_.is_exact(y) ||
        places_.array_of(x) == places_.array_of(y)) {
      continue;
    }
    if (watched_.count(places_.array_of(x)) != 0 || watched_.count(places_.array_of(y)) != 0) {
      return true;
    }
    left.insert(x);
    right.insert(y);
  }
  return std::any_of(left.begin(), left.end(), [&](Id x) { return right.count(x) != 0; });
}

Value Memory::joined(const State& a, Value in_a, const State& b, Value in_b) {
  const Value null = places_.only(Places::null);
  if (in_b == null && in_a != null) return joined(b, in_b, a, in_a);
  const Id root = places_[places_.sole(in_b)].root;
  const bool unborn = in_a == null && places_[root].kind == Kind::heap && !refers_to(a, root);
  return places_.unite(unborn ? places_.only(Places::unborn) : in_a, in_b);
}

// An array that is allocated in one arm of a choice, and its counterpart in the other, never exist
// together. One name for both lets later code be sure of which array it has.
bool Memory::rename_counterpart(const State& a, State& b) {
  const auto is_new = [&](Id root, const State& other) {
    return places_[root].kind == Kind::heap && places_[root].single &&
           watched_roots_.count(root) == 0 && !refers_to(other, root);
  };
  Id from = 0;
  Id to = 0;
  auto other = b.cells().begin();
  for (const Cell& cell : a.cells()) {
    while (other != b.cells().end() && before(*other, cell)) ++other;
    if (other == b.cells().end()) break;
    if (other->place != cell.place || other->value == cell.value) continue;
    const Id x = places_[places_.sole(cell.value)].root;
    const Id y = places_[places_.sole(other->value)].root;
    if (x == y || !is_new(x, b) || !is_new(y, a)) continue;
    std::tie(from, to) = std::pair(y, x);
    break;
  }
  if (from == 0) return false;
  const auto renamed = [&](Id place) {
    return places_[place].root == from ? places_.rebase(place, from, to) : place;
  };
  erase(b, to);
  for (Cell& cell : b.edit()) {
    Ids members = places_.members(cell.value);
    std::transform(members.begin(), members.end(), members.begin(), renamed);
    cell = {renamed(cell.root), renamed(cell.place), places_.value(std::move(members))};
  }
  std::sort(b.edit().begin(), b.edit().end(), before);
  if (escaped_.count(from) != 0) escape(b, places_.only(to));
  return true;
}

State Memory::join(const State& a, State b) {
  if (a == b) return a;
  while (rename_counterpart(a, b)) continue;
  State result;
  std::vector<Cell>& cells = result.edit();
  cells.reserve(a.cells().size());
  auto x = a.cells().begin();
  auto y = b.cells().begin();
  while (x != a.cells().end() || y != b.cells().end()) {
    const bool in_a = y == b.cells().end() || (x != a.cells().end() && !before(*y, *x));
    const bool in_b = x == a.cells().end() || (y != b.cells().end() && !before(*x, *y));
    Cell cell = in_a ? *x : *y;
    if (in_a && in_b) {
      if (x->value != y->value) cell.value = joined(a, x->value, b, y->value);
    } else if (places_[cell.place].single) {
      const State& lacking = in_a ? b : a;
      // An object that exists on one path only has the cells that it has there.
      const bool absent = places_[cell.root].kind == Kind::heap && !refers_to(lacking, cell.root);
      const bool unmade = places_[cell.place].key == buffer_member &&
                          escaped_at(cell.place) > epoch_ && places_[cell.root].kind != Kind::heap;
      if (!absent && !unmade) {
        cell.value = joined(lacking, look_up(lacking, cell.place), in_a ? a : b, cell.value);
      }
    }
    cells.push_back(cell);
    if (in_a) ++x;
    if (in_b) ++y;
  }
  return result;
}

}  // namespace apio::cc
