#include "interpret/places.hpp"

namespace apio::cc {

// A deeper access path is summarised, so that a loop over a linked list reaches a fixed point.
constexpr int deepest = 24;

template <class Item>
static std::size_t hash_of(const Item* items, std::size_t count) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(items), count * sizeof(Item)});
}

std::size_t Places::Hash::operator()(const Key& key) const {
  const auto [parent, kind, number] = key;
  const std::int64_t words[] = {(std::int64_t{parent} << 8) + kind, number};
  return hash_of(words, 2);
}

std::size_t Places::Hash::operator()(const Ids& ids) const {
  return hash_of(ids.data(), ids.size());
}

Places::Places(const Program& program) : program_(program) {
  for (auto kind : {Place::unknown, Place::anywhere, Place::unallocated, Place::number})
    root(kind, 0);
  value({});
}

Id Places::add(Place place) {
  const auto id = static_cast<Id>(places_.size());
  if (place.depth == 0) place.root = id;
  places_.push_back(place);
  singletons_.push_back(0);
  return id;
}

Id Places::root(Place::Kind kind, std::int64_t key, bool single) {
  const auto [at, fresh] = place_ids_.try_emplace({0, kind, key}, 0);
  if (fresh) at->second = add({kind, single, 0, 0, 0, key});
  return at->second;
}

Id Places::locals(Id count) {
  const auto base = static_cast<Id>(places_.size());
  for (Id i = 0; i < count; ++i) add({Place::local, true, 0, 0, 0, base});
  return base;
}

Id Places::step(Id parent, Place::Kind kind, std::int64_t key) {
  const Place& outer = places_[parent];
  if (!outer.is_memory() || outer.kind == Place::contents) return parent;
  if (outer.kind == Place::symbolic || outer.kind == Place::from_symbolic) {
    return step(step(outer.parent, Place::any), kind, key);
  }
  if (outer.depth >= deepest) {
    kind = Place::contents;
    key = 0;
  }
  const auto known = place_ids_.find({parent, kind, key});
  if (known != place_ids_.end()) return known->second;
  const Id id = add_step(parent, kind, key);
  return place_ids_[{parent, kind, key}] = id;
}

Id Places::element(Id address, std::optional<std::int64_t> by) {
  const Place& place = places_[address];
  if (!place.is_element()) return address;
  if (place.kind == Place::symbolic || place.kind == Place::from_symbolic) {
    return step(place.parent, Place::from_symbolic, place.key);
  }
  if (place.kind == Place::element && by)
    return step(place.parent, Place::element, place.key + *by);
  return step(place.parent, Place::any);
}

Id Places::rebase(Id place, Id from, Id to) {
  const Place& inner = places_[place];
  if (inner.depth <= places_[from].depth) return to;
  return step(rebase(inner.parent, from, to), inner.kind, inner.key);
}

Id Places::array_of(Id address) const {
  while (places_[address].is_element()) address = places_[address].parent;
  return address;
}

Id Places::start_of(Id address) const {
  while (places_[address].kind == Place::element && places_[address].key == 0) {
    address = places_[address].parent;
  }
  return address;
}

static bool ends_before(const MemberLayout& a, const MemberLayout& b) {
  return a.sizes.front() != 0 && a.offset + a.sizes.front() <= b.offset;
}

Places::Overlap Places::overlap(Id a, Id b) const {
  if (places_[a].root != places_[b].root) return Overlap::no;
  while (places_[a].depth > places_[b].depth) a = places_[a].parent;
  while (places_[b].depth > places_[a].depth) b = places_[b].parent;
  // Of the steps in which the access paths differ, the one nearest the root decides.
  Overlap found = Overlap::yes;
  for (; a != b; a = places_[a].parent, b = places_[b].parent) {
    const Place& x = places_[a];
    const Place& y = places_[b];
    if (x.kind == y.kind && x.kind == Place::member) {
      if (x.key == y.key) continue;
      const bool punned = x.layout != nullptr && y.layout != nullptr &&
                          x.layout->record != y.layout->record &&
                          program_.related.count({x.layout->record, y.layout->record}) == 0;
      const bool apart = punned && x.parent == y.parent && places_[x.parent].single &&
                         x.bounds == Bounds::inside && y.bounds == Bounds::inside &&
                         (ends_before(*x.layout, *y.layout) || ends_before(*y.layout, *x.layout));
      found = punned && !apart ? Overlap::punned : Overlap::no;
    } else if (x.kind == y.kind && x.kind == Place::element) {
      // The indices of two types count in different units.
      if (x.key != y.key && found != Overlap::punned) found = Overlap::no;
    } else if (x.kind == Place::contents || y.kind == Place::contents ||
               x.is_element() != y.is_element()) {
      found = Overlap::yes;
    } else if (x.kind != y.kind && !x.is_element()) {
      found = Overlap::no;
    }
  }
  return found;
}

bool Places::is_within(Id place, Id outer) const {
  while (places_[place].depth > places_[outer].depth) place = places_[place].parent;
  return place == outer;
}

bool Places::is_exact(Id address) const {
  const Place& place = places_[address];
  return place.is_memory() &&
         (place.kind == Place::symbolic ? places_[place.parent].single : place.single);
}

Value Places::value(Ids places) {
  constexpr std::size_t sorting_cost = 8;
  work_ += sorting_cost * places.size();
  sort_unique(places);
  const auto [at, fresh] = set_ids_.try_emplace(places, static_cast<Value>(sets_.size()));
  if (fresh) sets_.push_back(std::move(places));
  return at->second;
}

Value Places::only(Id place) {
  if (singletons_[place] == 0) singletons_[place] = value({place});
  return singletons_[place];
}

Value Places::unite(Value a, Value b) {
  if (a == b || b == 0) return a;
  if (a == 0) return b;
  ++work_;
  Value& known = unions_[(std::uint64_t{std::min(a, b)} << 32) + std::max(a, b)];
  if (known != 0) return known;
  Ids all;
  std::set_union(sets_[a].begin(), sets_[a].end(), sets_[b].begin(), sets_[b].end(),
                 std::back_inserter(all));
  // Several elements of one array widen to any element, so that loops reach a fixed point.
  Ids arrays;
  for (const Id place : all) {
    if (places_[place].is_element()) arrays.push_back(places_[place].parent);
  }
  std::sort(arrays.begin(), arrays.end());
  for (Id& place : all) {
    const auto [first, last] =
        std::equal_range(arrays.begin(), arrays.end(), places_[place].parent);
    if (places_[place].is_element() && last - first > 1) place = step(*first, Place::any);
  }
  return known = value(std::move(all));
}

std::optional<std::int64_t> Places::number(Value value) const {
  const Ids& all = sets_[value];
  if (all.size() != 1 || places_[all.front()].kind != Place::number) return std::nullopt;
  return places_[all.front()].key;
}

Id Places::sole(Value value) const {
  Id found = unknown;
  for (const Id place : sets_[value]) {
    if (is_null(place)) continue;
    if (found != unknown || place == unknown) return unknown;
    found = place;
  }
  return found;
}

}  // namespace apio::cc
