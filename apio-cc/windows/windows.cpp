// The rules here are those of libapio/stream/windows.cpp.
#include "windows/windows.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

using Certainty = Access::Certainty;
using Kind = Node::Kind;

constexpr std::size_t most_claims = 64;

Value address_in(const Event& event, Id field) {
  for (const auto& [id, address] : event.fields) {
    if (id == field) return address;
  }
  return 0;
}

}  // namespace

bool Window::holds(Id field) const {
  return any_of(claims, [&](const Claim& claim) { return claim.field == field; });
}

Ids Window::path_to(Id reach) const {
  Ids path{reaches[reach].node};
  for (; reaches[reach].from != reach; reach = reaches[reach].from) {
    path.push_back(reaches[reaches[reach].from].node);
  }
  std::reverse(path.begin(), path.end());
  return path;
}

std::vector<bool> flood(const Trace& trace, Ids from, bool forwards,
                        const std::function<bool(Id)>& passes) {
  std::vector<bool> marked(trace.nodes.size());
  while (!from.empty()) {
    const Id node = from.back();
    from.pop_back();
    if (marked[node]) continue;
    marked[node] = true;
    if (!passes(node)) continue;
    const Ids& next = forwards ? trace.nodes[node].after : trace.nodes[node].before;
    append(from, next);
  }
  return marked;
}

Windows::Windows(Interpreter& interpreter)
    : trace_(interpreter.trace()),
      places_(interpreter.places()),
      memory_(interpreter.memory()),
      marks_at_(trace_.nodes.size()),
      addresses_(trace_.fields.size()),
      reaches_at_(trace_.nodes.size()),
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

Id Windows::core(Value value) const {
  Id found = Places::unknown;
  for (const Id member : places_.members(value)) {
    if (places_.is_null(member) || member == Places::anywhere) continue;
    if (!places_.is_exact(member) || found != Places::unknown) return Places::unknown;
    if (places_[member].kind == Place::Kind::marked && memory_.is_restless(member)) {
      return Places::unknown;
    }
    found = places_.start_of(member);
  }
  return found;
}

bool Windows::is_surely(Value value, Id address) const {
  const Ids& members = places_.members(value);
  return address != Places::unknown && core(value) == address && !contains(members, Places::null) &&
         !contains(members, Places::anywhere);
}

std::optional<Certainty> Windows::changes(const Access& access, Id address) const {
  const std::optional<Certainty> certainty = may_change(access, address);
  const bool left_to_guard =
      certainty == Certainty::possible || access.kind == Access::Kind::expiry;
  return guarded_ && left_to_guard ? std::nullopt : certainty;
}

std::optional<Certainty> Windows::may_change(const Access& access, Id address) const {
  if (access.certainty == Certainty::unchecked) return std::nullopt;
  switch (access.kind) {
    case Access::Kind::chaos:
      return Certainty::possible;
    case Access::Kind::unseen:
      if (memory_.escaped_at(address) > access.epoch ||
          contains(places_.members(access.ghosts), places_.array_of(address))) {
        return std::nullopt;
      }
      return Certainty::possible;
    case Access::Kind::expiry:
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
    known->second = flood(trace_, begins, true, [&](Id id) {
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

std::vector<Window::Claim> Windows::claims_of(const Mark& lu, Id address) {
  std::vector<Window::Claim> claims;
  for (const auto& [field, at] : lu.event.fields) {
    if (!memory_.may_alias(at, places_.only(address))) continue;
    const auto is_plain = [&](Id place) {
      return places_.is_exact(place) && places_[place].kind != Place::Kind::marked;
    };
    const Id there = core(at);
    if (is_plain(address) && is_plain(there) && there != address &&
        places_[there].root == places_[address].root) {
      continue;
    }
    for (const Id stream : streams(field)) {
      if (is_open(lu.node, stream)) claims.push_back({field, stream});
    }
  }
  return claims;
}

std::vector<Window> Windows::all() {
  std::map<std::tuple<Spot, Id, Id, std::vector<Window::Claim>>, Ids> groups;
  std::set<std::pair<Spot, Id>> naming;  // The operands that queue a field somewhere.
  for (Id index = 0; index < marks_.size(); ++index) {
    const Event& event = marks_[index].event;
    if (event.kind != Kind::lu) continue;
    for (const Id member : places_.members(event.operand)) {
      if (!places_[member].is_memory() && member != Places::anywhere) continue;
      const Id address = places_.start_of(member);
      const std::vector<Window::Claim> claims = claims_of(marks_[index], address);
      if (!claims.empty() || marks_[index].placed) naming.emplace(event.spot, event.spelling);
      groups[{event.spot, event.spelling, address, claims}].push_back(index);
    }
  }
  std::vector<Window> windows;
  for (const auto& [key, lus] : groups) {
    auto [spot, spelling, address, claims] = key;
    if (claims.empty()) {
      // A routine with directives may also be given work space, or run outside the steps.
      const bool registered_unseen = trace_.calls_unseen &&
                                     marks_[lus.front()].event.fields.empty() &&
                                     memory_.escaped_at(address) <= memory_.epoch();
      if (naming.count({spot, spelling}) != 0 && !registered_unseen) continue;
      claims.emplace_back();
    }
    windows.push_back({address, lus, claims, {}, {}, {}, false});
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
      const auto claims =
          places_[member].is_memory() ? claims_of(mark, address) : std::vector<Window::Claim>();
      if (any_of(claims, [&](auto claim) { return claim.field == field; })) {
        groups[address].push_back(index);
      }
    }
  }
  std::vector<Window> windows;
  for (const auto& [address, lus] : groups) {
    std::set<Window::Claim> claims;
    for (const Id lu : lus) {
      for (const Window::Claim claim : claims_of(marks_[lu], address)) claims.insert(claim);
    }
    windows.push_back({address, lus, {claims.begin(), claims.end()}, {}, {}, {}, false});
    follow(windows.back(), true);
  }
  return windows;
}

void Windows::apply_fu(const Event& event, Window& window, Window::Reach& reach) const {
  const Event& lu = marks_[window.lus.front()].event;
  const Id named = core(event.operand);
  // Unseen code may have repointed a variable, but doing so in the window is a hit of its own.
  const bool same_words = event.spelling != 0 && event.spelling == lu.spelling &&
                          named != Places::unknown && named == core(lu.operand) &&
                          (window.address == named || window.address == Places::anywhere);
  if (same_words || is_surely(event.operand, window.address)) reach.pending = 0;
  for (std::size_t i = 0; i < window.claims.size(); ++i) {
    const Value there = address_in(event, window.claims[i].field);
    if (there == 0) continue;
    // It also releases the earlier buffers of the field that is now there.
    if (guarded_ || (is_surely(event.operand, named) && is_surely(there, named))) {
      reach.pending &= ~(std::uint64_t{1} << i);
    } else {
      reach.shaky = true;
    }
  }
  reach.shaky =
      reach.shaky || (!guarded_ && memory_.may_alias(event.operand, places_.only(window.address)));
  window.has_fu = window.has_fu || reach.pending == 0 || reach.shaky;
}

void Windows::apply(const Event& event, Window& window, Window::Reach& reach) const {
  if (event.kind == Kind::fu) return apply_fu(event, window, reach);
  if (event.kind == Kind::lu || event.kind == Kind::leave) return;
  for (std::size_t i = 0; i < window.claims.size(); ++i) {
    const std::uint64_t bit = std::uint64_t{1} << i;
    const auto [field, stream] = window.claims[i];
    if (!may_be(event.operand, stream)) continue;
    const bool sure = event.operand == 0 ||
                      (stream == 0 ? stream_operands_.size() <= 1 : core(event.operand) == stream);
    const bool fresh = (reach.fresh & bit) != 0;
    bool releases = event.kind == Kind::close;
    if (event.kind == Kind::begin_step) releases = fresh && field != 0;
    if (event.kind == Kind::end_step) {
      releases = fresh && field != 0 &&
                 !memory_.may_alias(address_in(event, field), places_.only(window.address));
      reach.fresh &= ~bit;
    }
    if (releases && sure) reach.pending &= ~bit;
    reach.shaky = reach.shaky || (releases && !sure);
  }
  reach.fresh &= reach.pending;
}

void Windows::find_hit(Window& window, Id index) {
  Window::Reach& reach = window.reaches[index];
  const Node& node = trace_.nodes[reach.node];
  Window::Hit hit{index, nullptr, Certainty::possible};
  for (Id i = node.first_access; i < node.last_access; ++i) {
    const Access& access = trace_.accesses[i];
    for (std::size_t claim = 0; claim < window.claims.size() && access.kind == Access::Kind::unseen;
         ++claim) {
      // It may end the step.
      if (memory_.escaped_at(window.claims[claim].stream) <= access.epoch) {
        reach.fresh &= ~(std::uint64_t{1} << claim);
      }
    }
    const auto certainty = changes(access, window.address);
    if (certainty && (hit.access == nullptr || *certainty > hit.certainty)) {
      hit = {index, &access, *certainty};
    }
  }
  if (hit.access != nullptr || (node.kind == Kind::leave && !guarded_)) window.hits.push_back(hit);
}

void Windows::follow(Window& window, bool stops_at_writes) {
  if (window.claims.size() > most_claims) window.claims = {{}};
  const std::uint64_t all = ~std::uint64_t{0} >> (most_claims - window.claims.size());
  std::vector<Window::Reach>& reaches = window.reaches;
  for (const Id lu : window.lus) {
    reaches.push_back({marks_[lu].node, static_cast<Id>(reaches.size()), all, all, false});
  }
  for (Id index = 0; index < reaches.size(); ++index) {
    const std::size_t hits = window.hits.size();
    if (index >= window.lus.size()) find_hit(window, index);
    if (stops_at_writes && hits != window.hits.size()) continue;
    for (const Id node : trace_.nodes[reaches[index].node].after) {
      Window::Reach next = reaches[index];
      next.node = node;
      next.from = index;
      for (const Id mark : marks_at_[node]) apply(marks_[mark].event, window, next);
      if (next.pending == 0) {
        if (!contains(window.closers, node)) window.closers.push_back(node);
        continue;
      }
      Ids& known = reaches_at_[node];
      if (!any_of(known, [&](Id id) {
            const Window::Reach& other = reaches[id];
            return (next.pending & ~other.pending) == 0 &&
                   (other.fresh & next.pending & ~next.fresh) == 0 && (next.shaky || !other.shaky);
          })) {
        known.push_back(static_cast<Id>(reaches.size()));
        reaches.push_back(next);
      }
    }
  }
  for (const Window::Reach& reach : reaches) reaches_at_[reach.node].clear();
}

}  // namespace apio::cc
