// The part of Places that knows how large data members are, and so when a pointer leaves one.
#include <cmath>
#include <functional>

#include "interpret/places.hpp"

namespace apio::cc {

// A double holds every integer up to here, so arithmetic on ranges is exact and cannot overflow.
constexpr double largest_size = 0x1p52;

template <class Operator>
static std::optional<Range> combine(std::optional<Range> a, std::optional<Range> b,
                                    Operator apply) {
  if (!a || !b) return std::nullopt;
  const auto [low, high] = std::minmax({apply(a->low, b->low), apply(a->low, b->high),
                                        apply(a->high, b->low), apply(a->high, b->high)});
  if (std::max(std::abs(low), std::abs(high)) > largest_size) return std::nullopt;
  return Range{static_cast<std::int64_t>(low), static_cast<std::int64_t>(high)};
}

std::optional<Range> sum(std::optional<Range> a, std::optional<Range> b) {
  return combine(a, b, std::plus<double>());
}

std::optional<Range> product(std::optional<Range> a, std::optional<Range> b) {
  return combine(a, b, std::multiplies<double>());
}

Id Places::add_step(Id parent, Place::Kind kind, std::int64_t key) {
  const Place& outer = places_[parent];
  const bool single = kind == Place::member || kind == Place::owned || kind == Place::element;
  Place made{
      kind, outer.single && single, static_cast<std::uint8_t>(outer.depth + 1), parent, outer.root,
      key};
  if (kind != Place::owned) made.bounds = outer.bounds;
  const auto member =
      kind == Place::member ? program_.members.find(static_cast<Id>(key)) : program_.members.end();
  if (member != program_.members.end()) {
    made.layout = &member->second;
    made.size = made.layout->sizes.front();
    const std::int64_t start = made.layout->offset;
    // The pointer to `outer` may have been cast to a larger struct.
    const Bounds whole =
        bounds(parent, Range{start, start + std::max<std::int64_t>(made.size, 1) - 1});
    if (whole == Bounds::outside && made.size != 0) return whole_object(parent);
    made.bounds = std::max(made.bounds, std::min(whole, Bounds::unknown));
  } else if (made.is_element() && outer.layout != nullptr && outer.layout->sizes.front() != 0) {
    made.layout = outer.layout;
    const std::size_t dimension = made.depth - places_[array_of(parent)].depth;
    if (dimension < made.layout->sizes.size()) made.size = made.layout->sizes[dimension];
    if (kind == Place::element && made.size != 0) {
      const auto start = product(Range{key, key}, Range{made.size, made.size});
      made.bounds = bounds(parent, sum(start, Range{0, made.size - 1}));
    } else if ((kind != Place::element || key != 0) && (kind != Place::any || key == 0)) {
      made.bounds = std::max(made.bounds, Bounds::unknown);
    }
  }
  return add(made);
}

Bounds Places::bounds(Id address, std::optional<Range> bytes) const {
  const MemberLayout* layout = places_[address].layout;
  const Bounds of_member = places_[array_of(address)].bounds;
  if (layout == nullptr || layout->sizes.front() == 0) return places_[address].bounds;
  const std::int64_t room = layout->sizes.front();
  if (!bytes) return std::max(of_member, Bounds::unknown);
  if (bytes->high - bytes->low >= room) return Bounds::outside;
  for (; places_[address].is_element(); address = places_[address].parent) {
    const Place& place = places_[address];
    if (place.kind != Place::element || (place.size == 0 && place.key != 0)) {
      const bool in_element = bytes->low >= 0 && bytes->high < place.size;
      return std::max(place.bounds, in_element ? Bounds::inside : Bounds::unknown);
    }
    bytes = sum(bytes, product(Range{place.key, place.key}, Range{place.size, place.size}));
    if (!bytes) return Bounds::outside;
  }
  return bytes->low >= 0 && bytes->high < room ? of_member : Bounds::outside;
}

Id Places::whole_object(Id place) {
  while (places_[place].depth > 0 && places_[place].kind != Place::owned) {
    place = places_[place].parent;
  }
  return step(place, Place::contents);
}

bool Places::counts_in(Id address, std::int64_t size) {
  if (size == 0 || !places_[address].is_element()) return true;
  IndexUnit& unit =
      units_.try_emplace(places_[address].parent, IndexUnit{size, false}).first->second;
  unit.mixed = unit.mixed || unit.size != size;
  return unit.size == size;
}

Id Places::outermost_mixed(Id place) const {
  for (Id outer = place; places_[outer].depth > 0 && places_[outer].kind != Place::owned;) {
    outer = places_[outer].parent;
    const auto unit = units_.find(outer);
    if (unit != units_.end() && unit->second.mixed) place = outer;
  }
  return place;
}

std::int64_t Places::unit_of(Id element, std::int64_t otherwise) const {
  if (places_[element].layout != nullptr) return places_[element].size;
  const auto unit = units_.find(places_[element].parent);
  return unit == units_.end() ? otherwise : unit->second.mixed ? 0 : unit->second.size;
}

Id Places::offset(Id address, std::optional<Range> by, std::int64_t stride) {
  const Place& place = places_[address];
  const auto index = by && by->low == by->high ? std::optional(by->low) : std::nullopt;
  if (index == 0) return address;
  if (place.layout == nullptr) {
    return element(address, counts_in(address, stride) ? index : std::nullopt);
  }
  if (place.kind == Place::member) {
    // Either the member is indexed as an array of smaller things, or the index leaves it.
    const bool walks_inside = place.size == 0 || (stride != 0 && stride < place.size);
    return walks_inside ? offset(first(address), by, stride) : whole_object(address);
  }
  if (stride == 0) stride = place.size;
  // The pointer may rest out of bounds, as an end pointer does. Only an access there counts.
  if (index && stride == place.size) return element(address, index);
  const auto bytes =
      stride == 0 ? std::nullopt : sum(product(by, Range{stride, stride}), Range{0, stride - 1});
  const Bounds reached = bounds(address, bytes);
  if (reached == Bounds::outside) return whole_object(address);
  const bool inside = reached == Bounds::inside && stride >= place.size;
  return inside ? step(place.parent, Place::any, 1) : element(address);
}

Id Places::cast(Id address, std::int64_t size) {
  const Place& place = places_[address];
  if (place.layout == nullptr) {
    const bool keeps_index =
        counts_in(address, size) || place.kind != Place::element || place.key == 0;
    return keeps_index ? address : element(address);
  }
  if (size <= place.size) return address;
  // A struct's first member is cast back to the struct.
  if (place.kind == Place::member && place.layout->offset == 0 && place.size != 0 &&
      places_[place.parent].single) {
    return cast(place.parent, size);
  }
  const Bounds reached = bounds(address, Range{0, size - 1});
  if (reached == Bounds::outside) return whole_object(address);
  return reached > place.bounds ? element(address) : address;
}

}  // namespace apio::cc
