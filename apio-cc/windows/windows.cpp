// The rules here are those of libapio/stream/windows.cpp.
#include "windows/windows.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

using Certainty = Access::Certainty;
using Kind = Node::Kind;

constexpr std::size_t most_queued = 64;

Value address_in(const Event& event, Id field) {
  for (const auto& [id, address] : event.fields) {
    if (id == field) return address;
  }
  return 0;
}

}  // namespace

bool Window::holds(Id field) const {
  return any_of(queued, [&](const QueuedWrite& write) { return write.field == field; });
}

Ids Window::path_to(Id at) const {
  Ids path{open_nodes[at].node};
  for (; open_nodes[at].from != at; at = open_nodes[at].from) {
    path.push_back(open_nodes[open_nodes[at].from].node);
  }
  std::reverse(path.begin(), path.end());
  return path;
}

std::vector<bool> reachable_nodes(const Trace& trace, Ids from, bool forwards,
                                  const std::function<bool(Id)>& passes) {
  std::vector<bool> reached(trace.nodes.size());
  while (!from.empty()) {
    const Id node = from.back();
    from.pop_back();
    if (reached[node]) continue;
    reached[node] = true;
    if (!passes(node)) continue;
    const Ids& next = forwards ? trace.nodes[node].after : trace.nodes[node].before;
    append(from, next);
  }
  return reached;
}

Windows::Windows(Interpreter& interpreter)
    : trace_(interpreter.trace()),
      places_(interpreter.places()),
      memory_(interpreter.memory()),
      marks_at_(trace_.nodes.size()),
      addresses_(trace_.fields.size()),
      open_at_(trace_.nodes.size()),
      guarded_(trace_.fields.size() > 1) {
  for (Id id = 1; id < trace_.fields.size(); ++id) guarded_ = guarded_ && trace_.fields[id].guarded;
  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    const Node& node = trace_.nodes[id];
    if (node.kind < Kind::fu) continue;
    const Event& event = trace_.events[node.detail];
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
    if (places_[member].kind == Place::Kind::symbolic && memory_.is_reassigned(member)) {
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
  const bool left_to_guard =
      certainty == Certainty::possible || access.kind == Access::Kind::destruction;
  return guarded_ && left_to_guard ? std::nullopt : certainty;
}

std::optional<Certainty> Windows::may_change(const Access& access, Id address) const {
  if (access.certainty == Certainty::unchecked) return std::nullopt;
  switch (access.kind) {
    case Access::Kind::havoc:
      return Certainty::possible;
    case Access::Kind::unseen:
      if (memory_.escaped_at(address) > access.epoch ||
          contains(places_.members(access.ghosts), places_.array_of(address))) {
        return std::nullopt;
      }
      return Certainty::possible;
    case Access::Kind::destruction:
      // Without steps nothing is queued, and every local array would be at fault.
      if (!has_steps_) return std::nullopt;
      [[fallthrough]];
    case Access::Kind::write:
    case Access::Kind::release:
    case Access::Kind::pending:
      break;
    default:
      return std::nullopt;
  }
  if (!memory_.may_alias(access.place, address, access.epoch)) return std::nullopt;
  const bool same = places_[access.place].root == places_[address].root &&
                    !places_.are_punned(access.place, address);
  return same && places_.is_exact(address) ? access.certainty : Certainty::possible;
}

const Access* Windows::change_at(Id node, Id address) const {
  for (Id i = trace_.nodes[node].first_access; i < trace_.nodes[node].last_access; ++i) {
    if (changes(trace_.accesses[i], address)) return &trace_.accesses[i];
  }
  return nullptr;
}

Ids Windows::updaters(Id field) const {
  Ids nodes;
  for (Id node = 1; node < trace_.nodes.size(); ++node) {
    if (any_of(addresses_[field],
               [&](Id address) { return change_at(node, address) != nullptr; })) {
      nodes.push_back(node);
    }
  }
  return nodes;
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
  if (stream == 0 || memory_.escaped_at(stream) <= memory_.epoch()) return true;
  const auto [known, fresh] = open_steps_.try_emplace(stream);
  if (fresh) {
    Ids begins;
    for (const Mark& mark : marks_) {
      if (mark.event.kind == Kind::begin_step && may_be(mark.event.operand, stream)) {
        begins.push_back(mark.node);
      }
    }
    known->second = reachable_nodes(trace_, begins, true, [&](Id id) {
      const Node& at = trace_.nodes[id];
      return at.kind != Kind::end_step || !is_surely(trace_.events[at.detail].operand, stream);
    });
  }
  return known->second[node];
}

bool Windows::in_step(Id node, Id field) {
  const Ids all = streams(field);
  return any_of(all, [&](Id stream) { return is_open(node, stream); });
}

std::vector<Window::QueuedWrite> Windows::queued_by(const Mark& lu, Id address) {
  std::vector<Window::QueuedWrite> queued;
  for (const auto& [field, at] : lu.event.fields) {
    if (!memory_.may_alias(at, places_.only(address))) continue;
    const auto is_plain = [&](Id place) {
      return places_.is_exact(place) && places_[place].kind != Place::Kind::symbolic;
    };
    const Id there = sole_address(at);
    if (is_plain(address) && is_plain(there) && there != address &&
        places_[there].root == places_[address].root) {
      continue;
    }
    for (const Id stream : streams(field)) {
      if (is_open(lu.node, stream)) queued.push_back({field, stream});
    }
  }
  return queued;
}

std::vector<Window> Windows::all() {
  std::map<std::tuple<Location, Id, Id, std::vector<Window::QueuedWrite>>, Ids> groups;
  std::set<std::pair<Location, Id>> naming;  // The operands that queue a field somewhere.
  for (Id index = 0; index < marks_.size(); ++index) {
    const Event& event = marks_[index].event;
    if (event.kind != Kind::lu) continue;
    for (const Id member : places_.members(event.operand)) {
      if (!places_[member].is_memory() && member != Places::anywhere) continue;
      const Id address = places_.start_of(member);
      const std::vector<Window::QueuedWrite> queued = queued_by(marks_[index], address);
      if (!queued.empty() || marks_[index].placed) naming.emplace(event.location, event.spelling);
      groups[{event.location, event.spelling, address, queued}].push_back(index);
    }
  }
  std::vector<Window> windows;
  for (const auto& [key, lus] : groups) {
    auto [location, spelling, address, queued] = key;
    if (queued.empty()) {
      // A routine with directives may also be given work space, or run outside the steps.
      const bool registered_unseen = trace_.calls_unseen &&
                                     marks_[lus.front()].event.fields.empty() &&
                                     memory_.escaped_at(address) <= memory_.epoch();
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
      const auto queued = places_[member].is_memory() ? queued_by(mark, address)
                                                      : std::vector<Window::QueuedWrite>();
      if (any_of(queued, [&](auto write) { return write.field == field; })) {
        groups[address].push_back(index);
      }
    }
  }
  std::vector<Window> windows;
  for (const auto& [address, lus] : groups) {
    std::set<Window::QueuedWrite> queued;
    for (const Id lu : lus) {
      for (const Window::QueuedWrite write : queued_by(marks_[lu], address)) queued.insert(write);
    }
    windows.push_back({address, lus, {queued.begin(), queued.end()}, {}, {}, {}, false});
    follow(windows.back(), true);
  }
  return windows;
}

void Windows::apply_fu(const Event& event, Window& window, Window::OpenNode& at) const {
  const Event& lu = marks_[window.lus.front()].event;
  const Id named = sole_address(event.operand);
  // Unseen code may have repointed a variable, but doing so in the window is a hit of its own.
  const bool same_words = event.spelling != 0 && event.spelling == lu.spelling &&
                          named != Places::unknown && named == sole_address(lu.operand) &&
                          (window.address == named || window.address == Places::anywhere);
  if (same_words || is_surely(event.operand, window.address)) at.pending = 0;
  for (std::size_t i = 0; i < window.queued.size(); ++i) {
    const Value there = address_in(event, window.queued[i].field);
    if (there == 0) continue;
    // It also releases the earlier buffers of the field that is now there.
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

void Windows::apply(const Event& event, Window& window, Window::OpenNode& at) const {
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
  Window::OpenNode& at = window.open_nodes[index];
  const Node& node = trace_.nodes[at.node];
  Window::Conflict conflict{index, nullptr, Certainty::possible};
  for (Id i = node.first_access; i < node.last_access; ++i) {
    const Access& access = trace_.accesses[i];
    for (std::size_t write = 0; write < window.queued.size() && access.kind == Access::Kind::unseen;
         ++write) {
      // It may end the step.
      if (memory_.escaped_at(window.queued[write].stream) <= access.epoch) {
        at.fresh &= ~(std::uint64_t{1} << write);
      }
    }
    const auto certainty = changes(access, window.address);
    if (certainty && (conflict.access == nullptr || *certainty > conflict.certainty)) {
      conflict = {index, &access, *certainty};
    }
  }
  if (conflict.access != nullptr || (node.kind == Kind::leave && !guarded_))
    window.conflicts.push_back(conflict);
}

void Windows::follow(Window& window, bool stops_at_writes) {
  if (window.queued.size() > most_queued) window.queued = {{}};
  const std::uint64_t all = ~std::uint64_t{0} >> (most_queued - window.queued.size());
  std::vector<Window::OpenNode>& open_nodes = window.open_nodes;
  for (const Id lu : window.lus) {
    open_nodes.push_back({marks_[lu].node, static_cast<Id>(open_nodes.size()), all, all, false});
  }
  for (Id index = 0; index < open_nodes.size(); ++index) {
    const std::size_t conflicts = window.conflicts.size();
    if (index >= window.lus.size()) find_conflict(window, index);
    if (stops_at_writes && conflicts != window.conflicts.size()) continue;
    for (const Id node : trace_.nodes[open_nodes[index].node].after) {
      Window::OpenNode next = open_nodes[index];
      next.node = node;
      next.from = index;
      for (const Id mark : marks_at_[node]) apply(marks_[mark].event, window, next);
      if (next.pending == 0) {
        if (!contains(window.ends, node)) window.ends.push_back(node);
        continue;
      }
      Ids& known = open_at_[node];
      if (!any_of(known, [&](Id id) {
            const Window::OpenNode& other = open_nodes[id];
            return (next.pending & ~other.pending) == 0 &&
                   (other.fresh & next.pending & ~next.fresh) == 0 &&
                   (next.maybe_released || !other.maybe_released);
          })) {
        known.push_back(static_cast<Id>(open_nodes.size()));
        open_nodes.push_back(next);
      }
    }
  }
  for (const Window::OpenNode& at : open_nodes) open_at_[at.node].clear();
}

}  // namespace apio::cc
