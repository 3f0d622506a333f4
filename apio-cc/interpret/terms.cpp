// The values of terms.
#include <algorithm>

#include "interpret/interpreter.hpp"

namespace apio::cc {

using Kind = Term::Kind;

Value Interpreter::each(Value value, const std::function<Id(Id)>& map) {
  const Ids& members = places_.members(value);
  if (members.size() == 1) return places_.only(map(members[0]));
  Ids mapped;
  for (const Id place : members) mapped.push_back(map(place));
  return places_.value(std::move(mapped));
}

std::optional<bool> Interpreter::truth(Value value) const {
  std::optional<bool> result;
  for (const Id id : places_.members(value)) {
    const Place& place = places_[id];
    // Allocations are taken to succeed, but unseen code can give a null pointer.
    const Place::Kind root = places_[place.root].kind;
    if (id == Places::unknown || id == Places::anywhere || root == Place::Kind::foreign ||
        place.kind == Place::Kind::contents || !place.single) {
      return std::nullopt;
    }
    if (result && *result == places_.is_null(id)) return std::nullopt;
    result = !places_.is_null(id);
  }
  return result;
}

Value Interpreter::evaluate(const SavedState& saved, Id term) {
  const Within within(*this);
  now_.frame = saved.frame;
  return evaluate(saved.state, term);
}

Value Interpreter::evaluate(const State& state, Id id) {
  const Term& term = program_.terms[id];
  const auto root = [&](Place::Kind kind, std::int64_t key) {
    return places_.only(places_.root(kind, key));
  };
  const auto boolean = [&](std::optional<bool> holds) {
    return holds ? root(Place::Kind::number, *holds ? 1 : 0) : places_.only(Places::unknown);
  };
  const auto number = [&](Value value) {
    const Ids& members = places_.members(value);
    const bool known = members.size() == 1 && places_[members[0]].kind == Place::Kind::number;
    return known ? std::optional(places_[members[0]].key) : std::nullopt;
  };
  const Value a = term.kind >= Kind::member ? evaluate(state, term.a) : 0;
  switch (term.kind) {
    case Kind::unknown:
    case Kind::between:
      return places_.only(Places::unknown);
    case Kind::anywhere:
      return places_.only(Places::anywhere);
    case Kind::number:
      return root(Place::Kind::number, term.value);
    case Kind::text:
      return root(Place::Kind::text, term.value);
    case Kind::local:
      return places_.only(now_.frame + term.value);
    case Kind::global:
      return root(Place::Kind::global, term.value);
    case Kind::function:
      return root(Place::Kind::function, term.value);
    case Kind::selector:
      return root(Place::Kind::selector, term.value);
    case Kind::member:
    case Kind::component:
      return each(a, [&](Id place) {
        if (term.kind == Kind::member || !places_[place].is_element()) {
          return places_.step(place, Place::Kind::member, term.value);
        }
        if (places_[place].layout == nullptr) return place;
        const MemberLayout& layout = program_.members.at(static_cast<Id>(term.value));
        return places_.cast(place, layout.offset + layout.sizes.front());
      });
    case Kind::selected: {
      Value value = 0;
      for (const Id selector : places_.members(evaluate(state, term.b))) {
        const bool known = places_[selector].kind == Place::Kind::selector;
        value = places_.unite(value, each(a, [&](Id place) {
                                return known ? places_.step(place, Place::Kind::member,
                                                            places_[selector].key)
                                             : places_.step(place, Place::Kind::contents);
                              }));
      }
      return value;
    }
    case Kind::first:
      return each(a, [&](Id place) { return places_.first(place); });
    case Kind::whole:
      return each(
          a, [&](Id place) { return places_[place].is_element() ? places_[place].parent : place; });
    case Kind::offset: {
      const std::optional<Range> by = range_of(state, term.b);
      return each(a, [&](Id place) { return places_.offset(place, by, term.value); });
    }
    case Kind::interior:
      return each(a, [&](Id place) {
        return places_[place].layout != nullptr ? places_.element(place) : place;
      });
    case Kind::cast:
      return each(a, [&](Id place) { return places_.cast(place, term.value); });
    case Kind::load:
    case Kind::load_array: {
      Value value = 0;
      for (const Id slot : places_.members(a)) {
        const bool names = term.kind == Kind::load_array && slot == places_.sole(a);
        value = places_.unite(value,
                              names ? memory_.load_array(state, slot) : memory_.load(state, slot));
      }
      return value;
    }
    case Kind::enclosing:
      return each(a, [&](Id place) { return places_[place].root; });
    case Kind::natural:
      return number(a).value_or(0) < 0 ? places_.only(Places::unknown) : a;
    case Kind::either:
      return places_.unite(a, evaluate(state, term.b));
    case Kind::negation: {
      const auto holds = truth(a);
      return boolean(holds ? std::optional(!*holds) : holds);
    }
    case Kind::both: {
      const auto left = truth(a);
      const auto right = truth(evaluate(state, term.b));
      if (left == false || right == false) return boolean(false);
      return boolean(left && right ? left : std::nullopt);
    }
    default: {
      const auto x = number(a);
      const auto y = number(evaluate(state, term.b));
      if (term.kind == Kind::product && (x == 0 || y == 0)) return places_.only(Places::null);
      if (!x || !y || term.kind == Kind::product) return places_.only(Places::unknown);
      if (term.kind == Kind::sum) return root(Place::Kind::number, *x + *y);
      return boolean(term.kind == Kind::equal ? *x == *y : *x < *y);
    }
  }
}

std::optional<Range> Interpreter::range_of(const State& state, Id id) {
  const Term& term = program_.terms[id];
  switch (term.kind) {
    case Kind::unknown:
      return std::nullopt;
    case Kind::between: {
      const auto first = range_of(state, term.a);
      const auto last = first ? range_of(state, term.b) : std::nullopt;
      if (!first || !last || last->high < first->low) return std::nullopt;
      return Range{first->low, last->high};
    }
    case Kind::natural: {
      const auto range = range_of(state, term.a);
      return range && range->low >= 0 ? range : std::nullopt;
    }
    case Kind::sum:
      return sum(range_of(state, term.a), range_of(state, term.b));
    case Kind::product:
      if (const auto range = product(range_of(state, term.a), range_of(state, term.b)))
        return range;
      break;
    default:
      break;
  }
  const Ids& members = places_.members(evaluate(state, id));
  if (members.size() != 1 || places_[members[0]].kind != Place::Kind::number) return std::nullopt;
  return Range{places_[members[0]].key, places_[members[0]].key};
}

// Only for a test of a pointer against null.
void Interpreter::assume(State& state, Id condition, bool holds) {
  const Term& term = program_.terms[condition];
  if (term.kind == Kind::negation) return assume(state, term.a, !holds);
  if (term.kind == Kind::both && holds) {
    assume(state, term.a, true);
    return assume(state, term.b, true);
  }
  if (term.kind != Kind::load && term.kind != Kind::load_array) return;
  const Value slots = evaluate(state, term.a);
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
