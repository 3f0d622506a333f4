#include "interpret/evaluator.hpp"

namespace apio::cc {

std::optional<bool> Evaluator::truth(Value value) const {
  std::optional<bool> result;
  for (const Id id : places_.members(value)) {
    const Place& place = places_[id];
    // Allocations are taken to succeed, but unseen code can give a null pointer.
    const Place::Kind root = places_[place.root].kind;
    if (id == Places::unknown || id == Places::anywhere || root == Place::foreign ||
        place.kind == Place::contents || !place.single) {
      return std::nullopt;
    }
    if (result && *result == places_.is_null(id)) return std::nullopt;
    result = !places_.is_null(id);
  }
  return result;
}

Value Evaluator::evaluate(const State& state, Id id) {
  const Term& term = program_.terms[id];
  const auto root = [&](Place::Kind kind, std::int64_t key) {
    return places_.only(places_.root(kind, key));
  };
  const auto boolean = [&](std::optional<bool> holds) {
    return holds ? root(Place::number, *holds ? 1 : 0) : places_.only(Places::unknown);
  };
  const Value a = term.kind >= Term::member ? evaluate(state, term.left) : 0;
  switch (term.kind) {
    case Term::unknown:
    case Term::between:
      return places_.only(Places::unknown);
    case Term::anywhere:
      return places_.only(Places::anywhere);
    case Term::number:
      return root(Place::number, term.value);
    case Term::text:
      return root(Place::text, term.value);
    case Term::local:
      return places_.only(frame_ + term.value);
    case Term::global:
      return root(Place::global, term.value);
    case Term::function:
      return root(Place::function, term.value);
    case Term::selector:
      return root(Place::selector, term.value);
    case Term::member:
    case Term::component:
      return places_.map(a, [&](Id place) {
        if (term.kind == Term::member || !places_[place].is_element()) {
          return places_.step(place, Place::member, term.value);
        }
        if (places_[place].layout == nullptr) return place;
        const MemberLayout& layout = program_.members.at(static_cast<Id>(term.value));
        return places_.cast(place, layout.offset + layout.sizes.front());
      });
    case Term::selected: {
      Value value = 0;
      for (const Id selector : places_.members(evaluate(state, term.right))) {
        const bool known = places_[selector].kind == Place::selector;
        const auto select = [&](Id place) {
          return known ? places_.step(place, Place::member, places_[selector].key)
                       : places_.step(place, Place::contents);
        };
        value = places_.unite(value, places_.map(a, select));
      }
      return value;
    }
    case Term::first:
      return places_.map(a, [&](Id place) { return places_.first(place); });
    case Term::whole:
      return places_.map(
          a, [&](Id place) { return places_[place].is_element() ? places_[place].parent : place; });
    case Term::offset: {
      const std::optional<Range> by = range_of(state, term.right);
      return places_.map(a, [&](Id place) { return places_.offset(place, by, term.value); });
    }
    case Term::interior:
      return places_.map(a, [&](Id place) {
        return places_[place].layout != nullptr ? places_.element(place) : place;
      });
    case Term::cast:
      return places_.map(a, [&](Id place) { return places_.cast(place, term.value); });
    case Term::load:
    case Term::load_array: {
      Value value = 0;
      for (const Id slot : places_.members(a)) {
        const bool names = term.kind == Term::load_array && slot == places_.sole(a);
        value = places_.unite(value,
                              names ? memory_.load_array(state, slot) : memory_.load(state, slot));
      }
      return value;
    }
    case Term::enclosing:
      return places_.map(a, [&](Id place) { return places_[place].root; });
    case Term::natural:
      return places_.number(a).value_or(0) < 0 ? places_.only(Places::unknown) : a;
    case Term::either:
      return places_.unite(a, evaluate(state, term.right));
    case Term::negation: {
      const auto holds = truth(a);
      return boolean(holds ? std::optional(!*holds) : holds);
    }
    case Term::both: {
      const auto left = truth(a);
      const auto right = truth(evaluate(state, term.right));
      if (left == false || right == false) return boolean(false);
      return boolean(left && right ? left : std::nullopt);
    }
    default: {
      const auto x = places_.number(a);
      const auto y = places_.number(evaluate(state, term.right));
      if (term.kind == Term::product && (x == 0 || y == 0)) return places_.only(Places::null);
      if (!x || !y || term.kind == Term::product) return places_.only(Places::unknown);
      if (term.kind == Term::sum) return root(Place::number, *x + *y);
      return boolean(term.kind == Term::equal ? *x == *y : *x < *y);
    }
  }
}

std::optional<Range> Evaluator::range_of(const State& state, Id id) {
  const Term& term = program_.terms[id];
  if (term.kind == Term::unknown) return std::nullopt;
  if (term.kind == Term::between) {
    const auto first = range_of(state, term.left);
    const auto last = first ? range_of(state, term.right) : std::nullopt;
    if (!first || !last || last->high < first->low) return std::nullopt;
    return Range{first->low, last->high};
  }
  if (term.kind == Term::natural) {
    const auto range = range_of(state, term.left);
    return range && range->low >= 0 ? range : std::nullopt;
  }
  if (term.kind == Term::sum || term.kind == Term::product) {
    const auto left = range_of(state, term.left);
    const auto range = (term.kind == Term::sum ? sum : product)(left, range_of(state, term.right));
    if (range || term.kind == Term::sum) return range;
  }
  const auto number = places_.number(evaluate(state, id));
  return number ? std::optional(Range{*number, *number}) : std::nullopt;
}

void Evaluator::assume(State& state, Id condition, bool holds) {
  const Term& term = program_.terms[condition];
  if (term.kind == Term::negation) return assume(state, term.left, !holds);
  if (term.kind == Term::both && holds) {
    assume(state, term.left, true);
    return assume(state, term.right, true);
  }
  if (term.kind != Term::load && term.kind != Term::load_array) return;
  const Value slots = evaluate(state, term.left);
  const Id slot = places_.sole(slots);
  if (!places_[slot].is_memory() || !places_[slot].single) return;
  const Ids& before = places_.members(memory_.load(state, slot));
  Ids after;
  std::copy_if(before.begin(), before.end(), std::back_inserter(after),
               [&](Id place) { return places_.is_null(place) != holds; });
  if (after.empty() || after == before || before.front() == Places::unknown) return;
  memory_.store(state, slots, places_.value(std::move(after)));
}

}  // namespace apio::cc
