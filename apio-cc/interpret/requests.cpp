// Nonblocking MPI. A request's buffers hang on its address, since some MPIs make it a mere number.
//
// Each call that may complete a request uses its buffers again, so a window or a move that spans a
// transfer meets it. That holds however little is known: a request that may or may not be complete
// keeps its buffers, with a null among them, and the buffers of one that is copied become loose,
// which means that every later wait may use them.
#include <algorithm>

#include "interpret/interpreter.hpp"

namespace apio::cc {
namespace {

using Kind = Access::Kind;
using Certainty = Access::Certainty;

bool is_of_request(const Place& place) {
  return place.kind == Place::Kind::member && place.key >= receiving_member &&
         place.key <= ghost_receive_member;
}

Kind use_of(std::int64_t member) {
  if (member == ghost_receive_member) return Kind::ghost_write;
  return member == sending_member || member == persistent_send_member ? Kind::read : Kind::write;
}

}  // namespace

void Interpreter::loosen(Kind use, Value buffers, Uses& uses) {
  for (const Id buffer : places_.members(buffers)) {
    const bool counts = places_[buffer].is_memory() || buffer == Places::anywhere;
    if (counts && uses.emplace(use, places_.array_of(buffer)).second) memory_.bump_version();
  }
}

void Interpreter::touch(const Call& call, const Uses& uses, Path& path) {
  for (const auto& [use, buffer] : uses) {
    access(path, use, places_.only(buffer), call.statement.location, call.function,
           Certainty::possible);
  }
}

void Interpreter::copy_requests(Value address, Path& path) {
  for (const Id object : places_.members(address)) {
    const Id root = places_[object].root;
    if (request_roots_.count(root) == 0) continue;
    ++one_offs_;
    const State before = path.state;
    for (const Slot& slot : before.of(root)) {
      if (!is_of_request(places_[slot.place]) || !places_.may_overlap(slot.place, object)) continue;
      loosen(use_of(places_[slot.place].key), slot.value, loose_);
      path.state.erase(root, slot.place);
    }
  }
}

void Interpreter::hold(const Call& call, Value requests, Id member, Value buffer, Path& path) {
  const Ids& ghosts = places_.members(now_.ghosts);
  if (member == receiving_member && contains(ghosts, places_.array_of(places_.sole(buffer)))) {
    member = ghost_receive_member;
  }
  for (const Id request : places_.members(requests)) {
    if (!places_[request].is_memory()) continue;
    const Id root = places_[request].root;
    if (request_roots_.insert(root).second) memory_.bump_version();
    const Id slot = places_.step(request, Place::Kind::member, member);
    const Slot* earlier = path.state.find(root, slot);
    path.state.put({root, slot, places_.unite(earlier != nullptr ? earlier->value : 0, buffer)});
    if (member != receiving_member) continue;
    started_[slot] = {Kind::pending, Certainty::likely, 0, memory_.epoch(),
                      now_.context,  call.function,     0, call.statement.location};
  }
  access(path, Kind::write, requests, call.statement.location, call.function);
}

void Interpreter::begin_request(const Call& call, char letter, Value buffer, Path& path) {
  const Id member = letter == 'R'   ? sending_member
                    : letter == 'W' ? receiving_member
                    : letter == 'S' ? persistent_send_member
                                    : persistent_receive_member;
  hold(call, call.arguments.back(), member, buffer, path);
}

// The slots of the requests that a call is given, each with whether it is surely one of them.
std::vector<std::pair<Slot, bool>> Interpreter::request_slots(const Call& call, Value requests,
                                                              bool several, Path& path) {
  ++one_offs_;
  touch(call, loose_, path);
  const Ids& counts = places_.members(call.arguments.front());
  const bool counted = counts.size() == 1 && places_[counts[0]].kind == Place::Kind::number;
  const auto indices = counted ? std::optional(Range{0, places_[counts[0]].key - 1}) : std::nullopt;
  std::vector<std::pair<Slot, bool>> found;
  for (const Id given : places_.members(requests)) {
    if (memory_.escaped_at(given) <= memory_.epoch()) {
      // Unseen code may have begun it.
      note(path, Kind::unseen, call.statement.location, call.function);
    }
    if (!places_[given].is_memory()) continue;
    const Place& first = places_[given];
    for (const Slot& slot : path.state.of(first.root)) {
      if (!is_of_request(places_[slot.place])) continue;
      const Id id = places_[slot.place].parent;
      const Place& request = places_[id];
      if (!places_.may_overlap(id, several ? places_.offset(given, indices, 0) : given)) continue;
      bool sure = id == given && request.single;
      if (several && first.kind == Place::Kind::element && request.kind == first.kind &&
          request.parent == first.parent) {
        if (request.key < first.key) continue;
        if (counted && request.key >= first.key + places_[counts[0]].key) continue;
        sure = counted && request.single;
      }
      found.emplace_back(slot, sure && given == places_.sole(requests));
    }
  }
  return found;
}

void Interpreter::start_requests(const Call& call, Value requests, bool several, Path& path) {
  for (const auto& [slot, sure] : request_slots(call, requests, several, path)) {
    const Place& place = places_[slot.place];
    if (place.key != persistent_receive_member && place.key != persistent_send_member) continue;
    access(path, use_of(place.key), slot.value, call.statement.location, call.function,
           Certainty::likely);
    hold(call, places_.only(place.parent),
         place.key == persistent_receive_member ? receiving_member : sending_member, slot.value,
         path);
  }
}

void Interpreter::complete_requests(const Call& call, Value requests, bool several, bool ends,
                                    Path& path) {
  for (const auto& [slot, sure] : request_slots(call, requests, several, path)) {
    const std::int64_t member = places_[slot.place].key;
    if (member == persistent_receive_member || member == persistent_send_member) continue;
    const bool open = places_.members(slot.value).size() == 1;
    access(path, use_of(member), slot.value, call.statement.location, call.function,
           open && sure ? Certainty::likely : Certainty::possible);
    if (member == ghost_receive_member) {
      add_overrun(call, Kind::write, overrun_of(slot.value, std::nullopt, Certainty::unchecked),
                  path);
    }
    if (sure && ends) {
      path.state.erase(slot.root, slot.place);
    } else {
      path.state.put(
          {slot.root, slot.place, places_.unite(slot.value, places_.only(Places::null))});
    }
  }
}

// A transfer goes on after its request is freed, and any later message may be what shows its end.
void Interpreter::abandon_requests(const Call& call, Value requests, Path& path) {
  for (const auto& [slot, sure] : request_slots(call, requests, false, path)) {
    const std::int64_t member = places_[slot.place].key;
    if (member == persistent_receive_member || member == persistent_send_member) continue;
    loosen(use_of(member), slot.value, addressed_);
  }
}

std::vector<Access> Interpreter::pending(const State& state) {
  std::vector<Access> writes;
  for (const auto& [slot, start] : started_) {
    const Slot* open = state.find(places_[slot].root, slot);
    if (open == nullptr) continue;
    const Ids& buffers = places_.members(open->value);
    const bool sure =
        places_[slot].single && buffers.size() == 1 && memory_.escaped_at(slot) > memory_.epoch();
    if (is_of_request(places_[slot]) && !sure) continue;
    for (const Id place : buffers) {
      if (!places_[place].is_memory() && place != Places::anywhere) continue;
      writes.push_back(start);
      writes.back().place = places_.array_of(place);
    }
  }
  return writes;
}

}  // namespace apio::cc
