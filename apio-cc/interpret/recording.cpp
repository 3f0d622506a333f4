// Adds what the interpreter meets to the trace.
#include <algorithm>

#include "interpret/interpreter.hpp"

namespace apio::cc {

using Certainty = Access::Certainty;

constexpr std::size_t most_nodes = 2'000'000;
// A pointer that is less far into an array is taken to skip ghost cells, not to start another.
constexpr std::int64_t shortest_array = 8;

Id Interpreter::context_of(Id parent, Id function, Location call) {
  Id& id = context_ids_[{parent, function, call.file, call.offset}];
  return id != 0 ? id : id = trace_.contexts.add({parent, function, call, false});
}

Id Interpreter::site_of(const Statement& statement) {
  const auto next = static_cast<Id>(site_ids_.size() + 1);
  return site_ids_.try_emplace({now_.context, now_.passes, &statement}, next).first->second;
}

Node& Interpreter::add_node(Path& path, Node::Kind kind, Id detail) {
  if (now_.silent) return trace_.nodes[0];
  if (trace_.nodes.size() == most_nodes) throw TooComplex();
  const auto next_access = static_cast<Id>(trace_.accesses.size());
  Ids before = std::exchange(path.tails, {static_cast<Id>(trace_.nodes.size())});
  sort_unique(before);
  return trace_.nodes.emplace_back(Node{kind,
                                        detail,
                                        now_.instance,
                                        now_.arm,
                                        now_.loop,
                                        next_access,
                                        next_access,
                                        0,
                                        std::move(before),
                                        {}});
}

// The newest node can take more work, if it is on this path alone.
Node& Interpreter::work_node(Path& path) {
  Node& last = trace_.nodes.back();
  const auto newest = static_cast<Id>(trace_.nodes.size() - 1);
  const bool fits = path.tails.size() == 1 && path.tails[0] == newest && newest >= sealed_ &&
                    last.kind == Node::Kind::work && last.instance == now_.instance &&
                    last.arm == now_.arm && last.loop == now_.loop;
  return fits ? last : add_node(path, Node::Kind::work);
}

void Interpreter::spend(Path& path, double cost) {
  if (now_.silent) return;
  work_node(path).cost += cost * now_.weight;
  spent_ += cost * now_.weight;
}

void Interpreter::record(Path& path, Access access) {
  if (now_.silent) return;
  using Kind = Access::Kind;
  const Place& root = places_[places_[access.place].root];
  if (now_.called_in_inner_loop && root.kind == Place::Kind::local && root.key == now_.frame)
    return;
  if (now_.effects_declared) {
    if (access.kind == Kind::unseen || access.kind == Kind::havoc || access.kind == Kind::pending) {
      return;
    }
    // The promise is about unseen code, so it covers only the memory that such code knows.
    if (access.kind < Kind::unseen && access.certainty <= Certainty::possible) {
      if (memory_.escaped_at(access.place) <= access.epoch) return;
      access.certainty = Certainty::unchecked;
    }
  }
  const Ids& ghosts = places_.members(now_.ghosts);
  if (access.kind == Kind::write && contains(ghosts, places_.array_of(access.place))) {
    access.kind = Kind::ghost_write;
  }
  if (now_.in_cleanup && (access.kind == Kind::write || access.kind == Kind::release)) {
    access.kind = Kind::destruction;
  }
  access.ghosts = now_.ghosts;
  Node& node = work_node(path);
  // A few steps back catch most repeats.
  for (Id i = node.last_access; i > node.first_access && i + 16 > node.last_access; --i) {
    const Access& other = trace_.accesses[i - 1];
    if (i > floor_ && other.place == access.place && other.kind == access.kind &&
        other.certainty == access.certainty && other.epoch == access.epoch &&
        other.ghosts == access.ghosts) {
      return;
    }
  }
  trace_.accesses.push_back(access);
  ++node.last_access;
}

void Interpreter::access(Path& path, Access::Kind kind, Value address, Location location, Id cause,
                         Certainty at_most) {
  const Ids& members = places_.members(address);
  Id array = 0;
  Certainty certainty = at_most;
  for (const Id place : members) {
    if (place == Places::anywhere) certainty = std::min(certainty, Certainty::likely);
    if (!places_[place].is_memory()) continue;
    const Id here = places_.array_of(place);
    if ((array != 0 && array != here) || !places_[here].single) certainty = Certainty::possible;
    array = here;
  }
  for (const Id place : members) {
    if (!places_[place].is_memory() && place != Places::anywhere) continue;
    const Place::Kind last = places_[place].kind;
    const bool symbolic = last == Place::Kind::symbolic || last == Place::Kind::from_symbolic;
    record(path, {kind, place == Places::anywhere ? Certainty::possible : certainty,
                  symbolic ? place : places_.array_of(place), memory_.epoch(), now_.context, cause,
                  0, location});
    const Bounds bounds = places_[place].bounds;
    if (bounds == Bounds::inside) continue;
    record(path, {kind, bounds == Bounds::outside ? Certainty::possible : Certainty::unchecked,
                  places_.whole_object(place), memory_.epoch(), now_.context, cause, 0, location});
  }
  // What is in a register costs nothing.
  const Place& target = places_[places_[array].root];
  if (target.kind != Place::Kind::local || members.size() != 1 || members[0] != array) {
    if (places_[members.empty() ? 0 : members.back()].is_element() || !now_.in_long_loop)
      spend(path, 1);
  }
}

void Interpreter::note(Path& path, Access::Kind kind, Location location, Id cause) {
  record(path, {kind, Certainty::possible, 0, memory_.epoch(), now_.context, cause, 0, location});
}

void Interpreter::release(Path& path, Value address, Location location) {
  Value objects = 0;
  for (const Id place : places_.members(address)) {
    objects = places_.unite(objects, places_.only(places_.array_of(place)));
  }
  access(path, Access::Kind::release, objects, location);
  memory_.release(path.state, places_.sole(objects));
}

void Interpreter::disown(Path& path, Value address, Location location) {
  ++one_offs_;
  const Id object = places_.sole(address);
  const bool shared = path.state.any([&](const Slot& slot) {
    return places_[slot.place].kind == Place::Kind::member &&
           places_[slot.place].key == buffer_member && places_.sole(slot.value) == object;
  });
  if (shared && object != Places::unknown) return;
  access(path, Access::Kind::release, address, location);
  // What it owns dies with it.
  access(path, Access::Kind::release, places_.value(memory_.reach(path.state, address)), location,
         0, Certainty::possible);
}

Event Interpreter::event_at(const State& state, Node::Kind kind, Value operand) {
  Event made{kind, operand, 0, now_.context, memory_.epoch(), {}, {}, now_.parallel};
  const bool directive = kind == Node::Kind::fu || kind == Node::Kind::lu;
  for (Id field = 1; field < trace_.fields.size() && (directive || kind == Node::Kind::end_step);
       ++field) {
    const Value address = address_of(state, trace_.fields[field]);
    // What OpenFOAM hands out may be any field, but the adapter sees to it if two are one.
    const bool named =
        trace_.fields[field].guarded ? address == operand : memory_.may_alias(address, operand);
    if (!directive || named) made.fields.emplace_back(field, address);
  }
  return made;
}

void Interpreter::event(Path& path, Node::Kind kind, Value operand, Location location,
                        Id spelling) {
  if (now_.silent) return;
  ++landmarks_;
  ++one_offs_;
  if (kind == Node::Kind::begin_step || kind == Node::Kind::end_step) ++steps_;
  Event made = event_at(path.state, kind, operand);
  made.location = location;
  made.spelling = spelling;
  if (kind == Node::Kind::begin_step) {
    for (const Slot& slot : path.state.slots()) {
      const Place& target = places_[places_.sole(slot.value)];
      if (target.kind == Place::Kind::element && target.key >= shortest_array)
        trace_.subdivided.insert(target.parent);
    }
  }
  if (kind == Node::Kind::end_step) {
    for (const auto& [field, address] : made.fields) {
      for (const Id place : places_.members(address)) memory_.watch(places_.array_of(place));
    }
  }
  trace_.events.push_back(std::move(made));
  add_node(path, kind, static_cast<Id>(trace_.events.size() - 1));
  if (kind != Node::Kind::lu) return;
  for (const Id place : places_.members(operand)) memory_.watch(places_.array_of(place));
  const Within within(*this);
  now_.effects_declared = false;
  for (const Access& write : pending(path.state)) {
    if (memory_.may_alias(places_.only(write.place), operand)) record(path, write);
  }
}

}  // namespace apio::cc
