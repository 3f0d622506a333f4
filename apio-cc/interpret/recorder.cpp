#include "interpret/recorder.hpp"

#include "ir/known_calls.hpp"

namespace apio::cc {

constexpr std::size_t most_nodes = 2'000'000;

Id Recorder::context_of(Id parent, Id function, Location call) {
  Id& id = contexts_[{parent, function, call}];
  return id != 0 ? id : id = trace_.contexts.add({parent, function, call, false});
}

Id Recorder::site_of(const Statement& statement) {
  const auto next = static_cast<Id>(sites_.size() + 1);
  return sites_.try_emplace({mode_.context, mode_.iterations, &statement}, next).first->second;
}

void Recorder::enter_item(Id item) {
  Id& id = instances_[{mode_.instance, mode_.context, item}];
  if (id == 0) id = trace_.instances.add({mode_.instance, item, mode_.context, 0});
  trace_.instances[id].loop = mode_.loop;
  mode_.instance = id;
}

void Recorder::enter_arm(const Statement& branch, bool holds) {
  const Arm arm{mode_.arm, site_of(branch), branch.as<op::If>()->condition, holds, branch.location};
  Id& id = arms_[{arm.parent, arm.branch, holds}];
  mode_.arm = id != 0 ? id : id = trace_.arms.add(arm);
}

void Recorder::enter_loop(const Statement& loop, double trips, bool steps) {
  Id& id = loops_[{mode_.loop, site_of(loop)}];
  if (id == 0) id = trace_.loops.add({});
  trace_.loops[id] = {mode_.loop, mode_.instance, trips, steps};
  mode_.loop = id;
  mode_.weight *= trips;
}

void Recorder::mark_hot(Id function) {
  if (trace_.hot.insert(function).second) hot_log_.push_back(function);
}

Node& Recorder::add_node(Path& path, Node::Kind kind) {
  if (mode_.silent) return trace_.nodes[0];
  if (trace_.nodes.size() == most_nodes) throw TooComplex();
  const auto next = static_cast<Id>(trace_.accesses.size());
  Ids before = std::exchange(path.tails, {static_cast<Id>(trace_.nodes.size())});
  sort_unique(before);
  return trace_.nodes.emplace_back(Node{
      kind, 0, 0, mode_.instance, mode_.arm, mode_.loop, next, next, 0, std::move(before), {}});
}

void Recorder::add_point(Path& path) {
  std::vector<SavedState>& all = trace_.saved_states;
  if (all.empty() || all.back().frame != mode_.frame || !(all.back().state == path.state)) {
    all.push_back({path.state, mode_.frame});
  }
  add_node(path, Node::Kind::point).saved_state = static_cast<Id>(all.size() - 1);
}

// The newest node can take more work, if it is on this path alone.
Node& Recorder::work_node(Path& path) {
  Node& last = trace_.nodes.back();
  const auto newest = static_cast<Id>(trace_.nodes.size() - 1);
  const bool fits = path.tails.size() == 1 && path.tails[0] == newest && newest >= sealed_ &&
                    last.kind == Node::Kind::work && last.instance == mode_.instance &&
                    last.arm == mode_.arm && last.loop == mode_.loop;
  return fits ? last : add_node(path, Node::Kind::work);
}

void Recorder::spend(Path& path, double cost) {
  if (mode_.silent) return;
  work_node(path).cost += cost * mode_.weight;
  counts_.cost += cost * mode_.weight;
}

void Recorder::record(Path& path, Access access) {
  if (mode_.silent) return;
  const Place& root = places_.root_of(access.place);
  if (mode_.called_in_inner_loop && root.kind == Place::local && root.key == mode_.frame) return;
  if (mode_.effects_declared) {
    if (access.kind == Access::unseen || access.kind == Access::havoc ||
        access.kind == Access::pending) {
      return;
    }
    // A segment directive is about unseen code, so it covers only the memory that has escaped.
    if (access.kind < Access::unseen && access.certainty <= Certainty::possible) {
      if (memory_.escaped_at(access.place) <= access.epoch) return;
      access.certainty = Certainty::unchecked;
    }
  }
  if (access.kind == Access::write && in_ghosts(access.place)) access.kind = Access::ghost_write;
  if (mode_.in_cleanup && (access.kind == Access::write || access.kind == Access::release)) {
    access.kind = Access::destruction;
  }
  access.ghosts = mode_.ghosts;
  access.conditional = access.conditional || mode_.in_inner_branch;
  Node& node = work_node(path);
  // Most duplicates are among the last few accesses.
  for (Id i = node.last_access; i > node.first_access && i + 16 > node.last_access; --i) {
    const Access& other = trace_.accesses[i - 1];
    if (i > mode_.first_access && other.place == access.place && other.kind == access.kind &&
        other.certainty == access.certainty && other.epoch == access.epoch &&
        other.ghosts == access.ghosts &&
        (!is_kept_apart(access) ||
         (other.location == access.location && other.context == access.context))) {
      return;
    }
  }
  trace_.accesses.push_back(access);
  ++node.last_access;
}

void Recorder::access(Path& path, Access::Kind kind, Value address, Origin origin,
                      Certainty at_most) {
  const Ids& members = places_.scan(address);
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
    if (!places_.is_address(place)) continue;
    const Place::Kind last = places_[place].kind;
    const bool symbolic = last == Place::symbolic || last == Place::from_symbolic;
    record(path, make(kind, place == Places::anywhere ? Certainty::possible : certainty,
                      symbolic ? place : places_.array_of(place), origin));
    const Bounds bounds = places_[place].bounds;
    if (bounds == Bounds::inside) continue;
    record(path, make(kind, bounds == Bounds::outside ? Certainty::possible : Certainty::unchecked,
                      places_.whole_object(place), origin));
  }
  // A scalar local is taken to be in a register, and to cost nothing.
  const Place& target = places_.root_of(array);
  if (target.kind != Place::local || members.size() != 1 || members[0] != array) {
    if (places_[members.empty() ? 0 : members.back()].is_element() || !mode_.in_long_loop)
      spend(path, 1);
  }
}

Value Recorder::allocate(const Statement& site, Path& path) {
  forbid_summary();
  return places_.only(places_.first(memory_.allocate(path.state, site_of(site))));
}

void Recorder::release(Path& path, Value address, Location location) {
  const Value objects = places_.map(address, [&](Id place) { return places_.array_of(place); });
  access(path, Access::release, objects, {location});
  memory_.release(path.state, places_.sole(objects));
}

Overrun Recorder::overrun_at(Value address, std::optional<Range> bytes, Certainty if_unknown) {
  Overrun found;
  for (const Id place : places_.members(address)) {
    if (places_[place].layout == nullptr) continue;
    const Bounds bounds = places_.bounds(place, bytes);
    if (bounds == Bounds::inside) continue;
    found.objects = places_.unite(found.objects, places_.only(places_.whole_object(place)));
    if (bounds == Bounds::outside) {
      found.known = true;
      found.certainty = Certainty::possible;
    } else if (!bytes && !in_ghosts(place)) {
      found.certainty = std::max(found.certainty, if_unknown);
    }
  }
  return found;
}

Overrun Recorder::overrun_of(const Call& call, std::size_t argument, const State& state) {
  const std::vector<Actual>& actuals = call.op.arguments;
  const Actual& actual = actuals[argument];
  if (!actual.by_value) return {};
  const Program& program = memory_.program();
  const Function& function = program.functions[call.callee];
  const Lengths* lengths = function.global_name ? lengths_of(function.name) : nullptr;
  std::optional<Range> bytes;
  bool has_length = actual.untyped || function.kind == Function::Kind::standard_io;
  if (lengths != nullptr) {
    const auto length = std::find_if(lengths->begin(), lengths->end(),
                                     [&](const Length& each) { return each.buffer == argument; });
    if (length == lengths->end() && !actual.untyped) return {};
    if (length != lengths->end() && !length->factors.empty()) {
      has_length = true;
      bytes = Range{1, 1};
      for (const std::size_t index : length->factors) {
        const Actual factor = index < actuals.size() ? actuals[index] : Actual{};
        // MPICH's datatypes are numbers, but not sizes.
        const bool is_datatype = length->counts_datatypes && index == length->factors.back();
        if (is_datatype && factor.datatype_size == 0) bytes.reset();
        bytes = product(bytes, is_datatype ? Range{factor.datatype_size, factor.datatype_size}
                                           : terms().range_of(state, factor.term));
      }
      if (bytes && bytes->high <= 0) return {};
      if (bytes) bytes = Range{0, bytes->high - 1};
    }
  }
  // The standard library works its lengths out from two pointers, which are as good as indices.
  const bool from_library = program.functions[trace_.contexts[mode_.context].function].system;
  return overrun_at(call.arguments[argument], bytes,
                    has_length && !from_library ? Certainty::possible : Certainty::unchecked);
}

void Recorder::record_overrun(const Call& call, Access::Kind kind, const Overrun& overrun,
                              Path& path) {
  for (const Id place : places_.members(overrun.objects)) {
    record(path, make(kind, overrun.certainty, place, call));
  }
}

Recorder::Checkpoint Recorder::checkpoint() const {
  return {trace_.nodes.size(),        trace_.accesses.size(), trace_.events.size(),
          trace_.saved_states.size(), hot_log_.size(),        counts_.cost};
}

void Recorder::roll_back(const Checkpoint& to) {
  trace_.nodes.resize(to.nodes);
  trace_.accesses.resize(to.accesses);
  trace_.events.resize(to.events);
  trace_.saved_states.resize(to.saved_states);
  for (; hot_log_.size() > to.hot; hot_log_.pop_back()) trace_.hot.erase(hot_log_.back());
  counts_.cost = to.cost;
  seal();
}

}  // namespace apio::cc
