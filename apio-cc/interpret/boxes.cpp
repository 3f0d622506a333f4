#include "interpret/boxes.hpp"

namespace apio::cc {

static void keep_least(std::map<Id, std::int64_t>& counts, Id key, std::int64_t count) {
  std::int64_t& least = counts.try_emplace(key, count).first->second;
  least = std::min(least, count);
}

static op::Box hull(op::Box a, op::Box b) {
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

static void widen(std::map<Id, op::Box>& boxes, Id key, op::Box box) {
  op::Box& known = boxes.try_emplace(key, box).first->second;
  known = hull(known, box);
}

void Boxes::add_list_layout(Id layout, std::int64_t entries) {
  keep_least(entries_, layout, entries);
  widen(cells_, layout, {});
}

void Boxes::add_box_layout(Id layout, op::Box cells) {
  widen(cells_, layout, cells);
}

void Boxes::add_field(const State& state, Value address, Value layout, std::int64_t cell,
                      bool exact) {
  const Id given = places_.sole(layout);
  std::int64_t entries = 0;
  std::optional<op::Box> cells;
  for (const Id place : places_.members(places_.unite(layout, memory_.held(state, given)))) {
    if (entries_.count(place) != 0 && given != Places::unknown) entries = entries_.at(place);
    if (cells_.count(place) != 0) cells = hull(cells_.at(place), cells.value_or(cells_.at(place)));
    if (given == Places::unknown || place == Places::anywhere) cells = op::Box();
  }
  const Place& start = places_[places_.sole(address)];
  if (start.kind == Place::element)
    keep_least(entries_, start.parent, start.key == 0 ? entries : 0);

  const auto in_bytes = [&](std::int64_t count) {
    return product(Range{count, count}, Range{cell, cell});
  };
  op::Box bytes;
  if (const auto first = in_bytes(cells.value_or(bytes).first)) bytes.first = first->low;
  if (const auto end = in_bytes(cells.value_or(bytes).end); end && exact) bytes.end = end->low;
  for (const Id place : places_.members(address)) {
    const Id array = places_.array_of(place);
    widen(bytes_, array, places_.start_of(place) == array ? bytes : op::Box());
  }
}

bool Boxes::is_inside(Value written) const {
  const Place& element = places_[places_.sole(written)];
  const auto entries = entries_.find(element.parent);
  return element.kind == Place::element && entries != entries_.end() && element.key >= 0 &&
         element.key < entries->second;
}

// Only the outermost index counts.
bool Boxes::is_outside(Value written, std::int64_t size) const {
  Id outermost = places_.sole(written);
  const Id array = places_.array_of(outermost);
  const auto box = bytes_.find(array);
  if (box == bytes_.end() || outermost == array || size == 0 ||
      places_[outermost].bounds == Bounds::outside) {
    return false;
  }
  const bool in_row = places_[outermost].parent != array;
  while (places_[outermost].parent != array) outermost = places_[outermost].parent;
  const Place& element = places_[outermost];
  const std::int64_t unit = places_.unit_of(outermost, in_row ? 0 : size);
  const auto bytes = product(Range{element.key, element.key + 1}, Range{unit, unit});
  return element.kind == Place::element && unit >= size && bytes &&
         (bytes->high <= box->second.first || bytes->low >= box->second.end);
}

}  // namespace apio::cc
