#include "windows/windows.hpp"

#include "base/interruption.hpp"

namespace apio::cc {

using Kind = Node::Kind;

constexpr std::size_t most_queued = 64;

static Value address_in(const Event& event, Id field) {
  for (const auto& [id, address] : event.fields) {
    if (id == field) return address;
  }
  return 0;
}

Ids Window::path_to(Id at) const {
  Ids path{open_nodes[at].node};
  for (; open_nodes[at].from != at; at = open_nodes[at].from) {
    path.push_back(open_nodes[open_nodes[at].from].node);
  }
  std::reverse(path.begin(), path.end());
  return path;
}

Windows::Windows(Execution& execution) : trace_(execution.trace()), memory_(execution.memory()) {
  for (Id id = 1; id < trace_.fields.size(); ++id) guarded_ = guarded_ && trace_.fields[id].guarded;
  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    const Node& node = trace_.nodes[id];
    if (node.kind < Kind::fu) continue;
    const Event& event = trace_.events[node.event];
    add({id, event, false});
    if (node.kind > Kind::lu && places_.sole(event.operand) != Places::unknown) {
      stream_operands_.insert(event.operand);
    }
    if (node.kind != Kind::end_step) continue;
    has_steps_ = true;
    for (const auto& [field, address] : event.fields) {
      for (const Id member : places_.members(address)) {
        const Id start = places_.start_of(member);
        if (!places_.is_null(start) && !contains(addresses_[field], start)) {
          addresses_[field].push_back(start);
        }
      }
    }
  }
}

void Windows::add(Mark mark) {
  marks_at_[mark.node].push_back(static_cast<Id>(marks_.size()));
  marks_.push_back(std::move(mark));
}

void Windows::keep_marks(std::size_t count) {
  for (; marks_.size() > count; marks_.pop_back()) marks_at_[marks_.back().node].pop_back();
}

Id Windows::sole_address(Value value) const {
  Id found = Places::unknown;
  for (const Id member : places_.members(value)) {
    if (places_.is_null(member) || member == Places::anywhere) continue;
    if (!places_.is_exact(member) || found != Places::unknown) return Places::unknown;
    if (places_[member].kind == Place::symbolic && memory_.is_reassigned(member)) {
      return Places::unknown;
    }
    found = places_.start_of(member);
  }
  return found;
}

bool Windows::is_surely(Value value, Id address) const {
  const Ids& members = places_.members(value);
  return address != Places::unknown && sole_address(value) == address &&
         !contains(members, Places::null) && !contains(members, Places::anywhere);
}

std::optional<Certainty> Windows::changes(const Access& access, Id address) const {
  const std::optional<Certainty> certainty = may_change(access, address);
  const bool left_to_guard = certainty == Certainty::possible || access.kind == Access::destruction;
  return guarded_ && left_to_guard ? std::nullopt : certainty;
}

std::optional<Certainty> Windows::may_change(const Access& access, Id address) const {
  if (access.certainty == Certainty::unchecked) return std::nullopt;
  const Access::Kind kind = access.kind;
  if (kind == Access::havoc ||
      (kind == Access::unseen && memory_.escaped_at(address) <= access.epoch &&
       !contains(places_.members(access.ghosts), places_.array_of(address)))) {
    return Certainty::possible;
  }
  // Without steps nothing is queued, and the death of every local array would be at fault.
  const bool writes = kind == Access::write || kind == Access::release || kind == Access::pending ||
                      (kind == Access::destruction && has_steps_);
  if (!writes || !memory_.may_alias(access.place, address, access.epoch)) return std::nullopt;
  const bool same = places_[access.place].root == places_[address].root &&
                    !places_.are_punned(access.place, address);
  return same && places_.is_exact(address) ? access.certainty : Certainty::possible;
}

Ids Windows::updaters(Id field) const {
  Ids nodes;
  for (Id node = 1; node < trace_.nodes.size(); ++node) {
    if (any_of(addresses_[field], [&](Id address) { return changes_at(node, address); })) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

std::vector<bool> Windows::updating_instances(Id field) const {
  std::vector<bool> updating(trace_.instances.size());
  for (const Id node : updaters(field)) {
    for (Id instance = trace_.nodes[node].instance; instance != 0 && !updating[instance];
         instance = trace_.instances[instance].parent) {
      updating[instance] = true;
    }
  }
  return updating;
}

const Access* Windows::surest_write(Id node, Id field) const {
  const Access* surest = nullptr;
  std::optional<Certainty> best;
  for (const Access& access : trace_.accesses_of(node)) {
    for (const Id address : addresses_[field]) {
      const auto certainty = changes(access, address);
      if (certainty > best) std::tie(surest, best) = std::pair(&access, certainty);
    }
  }
  return surest;
}

Ids Windows::streams(Id field) const {
  Ids found;
  for (const Id stream : places_.members(trace_.fields[field].streams)) {
    if (places_[stream].is_memory()) found.push_back(places_.start_of(stream));
  }
  return found.empty() ? Ids{0} : found;
}

bool Windows::may_be(Value operand, Id stream) const {
  return operand == 0 || stream == 0 || memory_.may_alias(operand, places_.only(stream));
}

bool Windows::is_open(Id node, Id stream) {
  if (stream == 0 || memory_.has_escaped(stream)) return true;
  const auto [known, fresh] = open_steps_.try_emplace(stream);
  if (fresh) {
    Ids begins;
    for (const Mark& mark : marks_) {
      if (mark.event.kind == Kind::begin_step && may_be(mark.event.operand, stream)) {
        begins.push_back(mark.node);
      }
    }
    known->second = trace_.descendants(begins, [&](Id id) {
      return trace_.nodes[id].kind != Kind::end_step ||
             !is_surely(trace_.event_of(id).operand, stream);
    });
  }
  return known->second[node];
}

std::vector<QueuedWrite> Windows::queued_by(const Mark& lu, Id address) {
  std::vector<QueuedWrite> queued;
  for (const auto& [field, at] : lu.event.fields) {
    if (!memory_.may_alias(at, places_.only(address))) continue;
    const auto is_plain = [&](Id place) {
      return places_.is_exact(place) && places_[place].kind != Place::symbolic;
    };
    const Id there = sole_address(at);
    if (lu.event.named == 0 && is_plain(address) && is_plain(there) && there != address &&
        places_[there].root == places_[address].root) {
      continue;
    }
    for (const Id stream : streams(field)) {
      if (is_open(lu.node, stream)) queued.emplace_back(field, stream);
    }
  }
  return queued;
}

std::vector<Window> Windows::all() {
  std::map<std::tuple<Location, Id, Id, std::vector<QueuedWrite>>, Ids> groups;
  std::set<std::pair<Location, Id>> naming;  // The operands that queue a field somewhere.
  for (Id index = 0; index < marks_.size(); ++index) {
    const Event& event = marks_[index].event;
    if (event.kind != Kind::lu) continue;
    for (const Id member : places_.members(event.operand)) {
      if (!places_.is_address(member)) continue;
      const Id address = places_.start_of(member);
      const std::vector<QueuedWrite> queued = queued_by(marks_[index], address);
      if (!queued.empty() || marks_[index].placed) naming.emplace(event.location, event.spelling);
      groups[{event.location, event.spelling, address, queued}].push_back(index);
    }
  }
  std::vector<Window> windows;
  for (const auto& [key, lus] : groups) {
    auto [location, spelling, address, queued] = key;
    if (queued.empty()) {
      // An LU that queues a field elsewhere is not judged where its routine is given scratch space,
      // or runs outside the steps.
      const bool registered_unseen = trace_.calls_unseen &&
                                     marks_[lus.front()].event.fields.empty() &&
                                     memory_.has_escaped(address);
      if (naming.count({location, spelling}) != 0 && !registered_unseen) continue;
      queued.emplace_back();
    }
    windows.push_back({address, lus, queued, {}, {}, {}, false});
    follow(windows.back(), false);
  }
  return windows;
}

std::vector<Window> Windows::of_field(Id field) {
  std::map<Id, Ids> groups;
  for (Id index = 0; index < marks_.size(); ++index) {
    const Mark& mark = marks_[index];
    if (mark.event.kind != Kind::lu || address_in(mark.event, field) == 0) continue;
    for (const Id member : places_.members(mark.event.operand)) {
      const Id address = places_.start_of(member);
      const bool counts =
          mark.event.named != 0 ? places_.is_address(member) : places_[member].is_memory();
      const auto queued = counts ? queued_by(mark, address) : std::vector<QueuedWrite>();
      if (any_of(queued, [&](auto write) { return write.first == field; })) {
        groups[address].push_back(index);
      }
    }
  }
  std::vector<Window> windows;
  for (const auto& [address, lus] : groups) {
    std::vector<QueuedWrite> queued;
    for (const Id lu : lus) append(queued, queued_by(marks_[lu], address));
    sort_unique(queued);
    windows.push_back({address, lus, queued, {}, {}, {}, false});
    follow(windows.back(), true);
  }
  return windows;
}

void Windows::apply_fu(const Event& event, Window& window, OpenNode& at) const {
  if (event.named != 0) {
    for (std::size_t i = 0; i < window.queued.size(); ++i) {
      if (window.queued[i].first == event.named) at.pending &= ~(std::uint64_t{1} << i);
    }
    window.has_fu = window.has_fu || at.pending == 0;
    return;
  }
  const Event& lu = marks_[window.lus.front()].event;
  const Id named = sole_address(event.operand);
  // Unseen code may have repointed a variable, but doing so in the window is a conflict too.
  const bool same_words = event.spelling != 0 && event.spelling == lu.spelling &&
                          named != Places::unknown && named == sole_address(lu.operand) &&
                          (window.address == named || window.address == Places::anywhere);
  if (same_words || is_surely(event.operand, window.address)) at.pending = 0;
  for (std::size_t i = 0; i < window.queued.size(); ++i) {
    const Value there = address_in(event, window.queued[i].first);
    if (there == 0) continue;
    // An FU also releases the earlier buffers of the field that is now at its operand.
    if (guarded_ || (is_surely(event.operand, named) && is_surely(there, named))) {
      at.pending &= ~(std::uint64_t{1} << i);
    } else {
      at.maybe_released = true;
    }
  }
  at.maybe_released = at.maybe_released ||
                      (!guarded_ && memory_.may_alias(event.operand, places_.only(window.address)));
  window.has_fu = window.has_fu || at.pending == 0 || at.maybe_released;
}

void Windows::apply(const Event& event, Window& window, OpenNode& at) const {
  if (event.kind == Kind::fu) return apply_fu(event, window, at);
  if (event.kind == Kind::lu || event.kind == Kind::leave) return;
  for (std::size_t i = 0; i < window.queued.size(); ++i) {
    const std::uint64_t bit = std::uint64_t{1} << i;
    const auto [field, stream] = window.queued[i];
    if (!may_be(event.operand, stream)) continue;
    const bool sure = event.operand == 0 || (stream == 0 ? stream_operands_.size() <= 1
                                                         : sole_address(event.operand) == stream);
    const bool fresh = (at.fresh & bit) != 0;
    bool releases = event.kind == Kind::close;
    if (event.kind == Kind::begin_step) releases = fresh && field != 0;
    if (event.kind == Kind::end_step) {
      releases = fresh && field != 0 &&
                 !memory_.may_alias(address_in(event, field), places_.only(window.address));
      at.fresh &= ~bit;
    }
    if (releases && sure) at.pending &= ~bit;
    at.maybe_released = at.maybe_released || (releases && !sure);
  }
  at.fresh &= at.pending;
}

void Windows::find_conflict(Window& window, Id index) {
  OpenNode& at = window.open_nodes[index];
  Conflict conflict{index, nullptr, Certainty::possible};
  for (const Access& access : trace_.accesses_of(at.node)) {
    // Unseen code may end the step of a stream that has escaped.
    for (std::size_t i = 0; i < window.queued.size() && access.kind == Access::unseen; ++i) {
      if (memory_.escaped_at(window.queued[i].second) <= access.epoch)
        at.fresh &= ~(std::uint64_t{1} << i);
    }
    const auto certainty = changes(access, window.address);
    if (certainty && (conflict.access == nullptr || *certainty > conflict.certainty)) {
      conflict = {index, &access, *certainty};
    }
  }
  if (conflict.access != nullptr || (trace_.nodes[at.node].kind == Kind::leave && !guarded_))
    window.conflicts.push_back(conflict);
}

void Windows::follow(Window& window, bool stops_at_writes) {
  throw_if_interrupted();
  if (window.queued.size() > most_queued) window.queued = {{}};
  const std::uint64_t all = ~std::uint64_t{0} >> (most_queued - window.queued.size());
  std::vector<OpenNode>& open_nodes = window.open_nodes;
  for (const Id lu : window.lus) {
    open_nodes.push_back({marks_[lu].node, static_cast<Id>(open_nodes.size()), all, all, false});
  }
  for (Id index = 0; index < open_nodes.size(); ++index) {
    const std::size_t conflicts = window.conflicts.size();
    if (index >= window.lus.size()) find_conflict(window, index);
    if (stops_at_writes && conflicts != window.conflicts.size()) continue;
    for (const Id node : trace_.nodes[open_nodes[index].node].after) {
      OpenNode next = open_nodes[index];
      next.node = node;
      next.from = index;
      for (const Id mark : marks_at_[node]) apply(marks_[mark].event, window, next);
      if (next.pending == 0) {
        if (!contains(window.ends, node)) window.ends.push_back(node);
        continue;
      }
      // A node is visited again only in a state that no earlier visit covers.
      const auto covers = [&](Id id) {
        const OpenNode& other = open_nodes[id];
        return (next.pending & ~other.pending) == 0 &&
               (other.fresh & next.pending & ~next.fresh) == 0 &&
               (next.maybe_released || !other.maybe_released);
      };
      if (any_of(open_at_[node], covers)) continue;
      open_at_[node].push_back(static_cast<Id>(open_nodes.size()));
      open_nodes.push_back(next);
    }
  }
  for (const OpenNode& at : open_nodes) open_at_[at.node].clear();
}

}  // namespace apio::cc
