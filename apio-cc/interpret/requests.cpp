#include "interpret/requests.hpp"

namespace apio::cc {

static bool is_of_request(const Place& place) {
  return place.kind == Place::member && place.key >= receiving_member &&
         place.key <= ghost_receive_member;
}

static Access::Kind access_kind_of(std::int64_t member) {
  if (member == ghost_receive_member) return Access::ghost_write;
  return member == sending_member || member == persistent_send_member ? Access::read
                                                                      : Access::write;
}

void Requests::add_uses(Access::Kind use, Value buffers, Uses& uses) {
  for (const Id buffer : places_.members(buffers)) {
    if (places_.is_address(buffer) && uses.emplace(use, places_.array_of(buffer)).second)
      memory_.bump_version();
  }
}

void Requests::record_uses(const Call& call, const Uses& uses, Path& path) {
  for (const auto& [use, buffer] : uses) {
    recorder_.access(path, use, places_.only(buffer), call, Certainty::possible);
  }
}

void Requests::note_copy(Value address, Path& path) {
  for (const Id object : places_.members(address)) {
    const Id root = places_[object].root;
    if (request_roots_.count(root) == 0) continue;
    recorder_.forbid_summary();
    const State before = path.state;
    for (const Slot& slot : before.of(root)) {
      if (!is_of_request(places_[slot.place]) || !places_.may_overlap(slot.place, object)) continue;
      add_uses(access_kind_of(places_[slot.place].key), slot.value, untracked_);
      path.state.erase(root, slot.place);
    }
  }
}

void Requests::attach(const Call& call, Value requests, Member member, Value buffer, Path& path) {
  if (member == receiving_member && recorder_.in_ghosts(places_.sole(buffer))) {
    member = ghost_receive_member;
  }
  for (const Id request : places_.members(requests)) {
    if (!places_[request].is_memory()) continue;
    const Id root = places_[request].root;
    if (request_roots_.insert(root).second) memory_.bump_version();
    const Id slot = places_.step(request, Place::member, member);
    const Slot* earlier = path.state.find(root, slot);
    path.state.put({root, slot, places_.unite(earlier != nullptr ? earlier->value : 0, buffer)});
    if (member != receiving_member) continue;
    started_[slot] = recorder_.make(Access::pending, Certainty::likely, 0, call);
  }
  recorder_.access(path, Access::write, requests, call);
}

// The slots with the buffers of the call's requests, and whether the call surely names each.
std::vector<std::pair<Slot, bool>> Requests::slots_of(const Call& call, std::size_t index,
                                                      Path& path) {
  recorder_.forbid_summary();
  record_uses(call, untracked_, path);
  const Value requests = call.arguments[index];
  const bool several = index > 0;
  const auto count = places_.number(call.arguments.front());
  const auto indices = count ? std::optional(Range{0, *count - 1}) : std::nullopt;
  std::vector<std::pair<Slot, bool>> found;
  for (const Id given : places_.members(requests)) {
    // Unseen code may have started a transfer with a request that has escaped.
    if (memory_.has_escaped(given)) recorder_.note(path, Access::unseen, call);
    if (!places_[given].is_memory()) continue;
    const Place& first = places_[given];
    for (const Slot& slot : path.state.of(first.root)) {
      if (!is_of_request(places_[slot.place])) continue;
      const Id id = places_[slot.place].parent;
      const Place& request = places_[id];
      if (!places_.may_overlap(id, several ? places_.offset(given, indices, 0) : given)) continue;
      bool sure = id == given && request.single;
      if (several && first.kind == Place::element && request.kind == first.kind &&
          request.parent == first.parent) {
        if (request.key < first.key) continue;
        if (count && request.key >= first.key + *count) continue;
        sure = count && request.single;
      }
      found.emplace_back(slot, sure && given == places_.sole(requests));
    }
  }
  return found;
}

void Requests::start(const Call& call, std::size_t index, Path& path) {
  for (const auto& [slot, sure] : slots_of(call, index, path)) {
    const Place& place = places_[slot.place];
    if (place.key != persistent_receive_member && place.key != persistent_send_member) continue;
    recorder_.access(path, access_kind_of(place.key), slot.value, call, Certainty::likely);
    attach(call, places_.only(place.parent),
           place.key == persistent_receive_member ? receiving_member : sending_member, slot.value,
           path);
  }
}

void Requests::complete(const Call& call, std::size_t index, bool surely, Path& path) {
  for (const auto& [slot, sure] : slots_of(call, index, path)) {
    const std::int64_t member = places_[slot.place].key;
    if (member == persistent_receive_member || member == persistent_send_member) continue;
    const bool open = places_.members(slot.value).size() == 1;
    recorder_.access(path, access_kind_of(member), slot.value, call,
                     open && sure ? Certainty::likely : Certainty::possible);
    if (member == ghost_receive_member) {
      recorder_.record_overrun(call, Access::write,
                               recorder_.overrun_at(slot.value, std::nullopt, Certainty::unchecked),
                               path);
    }
    if (sure && surely) {
      path.state.erase(slot.root, slot.place);
    } else {
      path.state.put(
          {slot.root, slot.place, places_.unite(slot.value, places_.only(Places::null))});
    }
  }
}

// A transfer goes on after its request is freed, and any later message may be what shows its end.
void Requests::abandon(const Call& call, std::size_t index, Path& path) {
  for (const auto& [slot, sure] : slots_of(call, index, path)) {
    const std::int64_t member = places_[slot.place].key;
    if (member == persistent_receive_member || member == persistent_send_member) continue;
    add_uses(access_kind_of(member), slot.value, addressed_);
  }
}

void Requests::start_thread(const Call& call, Id owner, Path& path) {
  Ids shared;
  for (const Value argument : call.arguments) {
    for (const Id place : memory_.reach(path.state, argument)) {
      const bool code = places_[place].kind == Place::function;
      append(shared,
             code ? memory_.reach(path.state, memory_.globals_of(places_[place].key)) : Ids{place});
    }
  }
  const Id slot = places_.step(owner, Place::member, threaded_member);
  memory_.add(path.state, slot, places_.value(std::move(shared)));
  started_[slot] = recorder_.make(Access::pending, Certainty::possible, 0, call);
}

std::vector<Access> Requests::pending(const State& state) const {
  std::vector<Access> writes;
  for (const auto& [slot, write] : started_) {
    const Slot* open = state.find(places_[slot].root, slot);
    if (open == nullptr) continue;
    const Ids& buffers = places_.members(open->value);
    const bool sure = places_[slot].single && buffers.size() == 1 && !memory_.has_escaped(slot);
    if (is_of_request(places_[slot]) && !sure) continue;
    for (const Id place : buffers) {
      if (!places_.is_address(place)) continue;
      writes.push_back(write);
      writes.back().place = places_.array_of(place);
    }
  }
  return writes;
}

}  // namespace apio::cc
