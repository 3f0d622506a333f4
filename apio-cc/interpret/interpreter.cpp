// Control flow.
#include "interpret/interpreter.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

using Kind = Statement::Kind;

constexpr std::size_t most_paths = 24;
constexpr std::uint64_t most_passes = 67;
constexpr std::size_t most_statements = 40'000'000;
constexpr std::size_t comparison_cost = 2;  // Of two paths, in statements.
// For estimates of cost: how often a loop of unknown length repeats its work.
constexpr double usual_repeats = 4;
constexpr std::int64_t longest_short_loop = 64;

}  // namespace

Interpreter::Interpreter(const Program& program, bool points)
    : program_(program),
      points_(points),
      places_(program),
      memory_(program, places_),
      fuel_(most_statements) {}

void Interpreter::burn(std::size_t statements) {
  if (fuel_ <= statements) throw TooComplex();
  fuel_ -= statements;
}

bool Interpreter::holds_step(Id statement) {
  const auto [known, fresh] = holds_step_.try_emplace(statement);
  if (fresh) known->second = program_.holds_step(statement);
  return known->second;
}

void Interpreter::merge(Paths& paths, Paths more) {
  for (Path& path : more) {
    burn(paths.size() * comparison_cost);
    auto like = std::find_if(paths.begin(), paths.end(), [&](const Path& other) {
      return !memory_.are_distinct(other.state, path.state, !now_.in_time_loop);
    });
    if (like == paths.end() && paths.size() < most_paths) {
      paths.push_back(std::move(path));
      continue;
    }
    if (like == paths.end()) --like;
    like->state = memory_.join(like->state, path.state);
    like->tails.insert(like->tails.end(), path.tails.begin(), path.tails.end());
  }
}

void Interpreter::jump(Id label, Paths paths) {
  sealed_ = static_cast<Id>(trace_.nodes.size());
  if (!paths.empty()) merge(waiting_[{label, now_.depth}], std::move(paths));
}

Interpreter::Paths Interpreter::land(Id label) {
  Paths paths;
  for (auto at = waiting_.lower_bound({label, 0}); at != waiting_.end() && at->first.first == label;
       at = waiting_.erase(at)) {
    merge(paths, std::move(at->second));
  }
  return paths;
}

void Interpreter::execute(Id id, Paths& paths) {
  const Statement& statement = program_.statements[id];
  if (id == 0 || (paths.empty() && (!statement.has_label || waiting_.empty()))) return;
  burn(paths.size());
  switch (statement.kind) {
    case Kind::sequence:
      for (const Id part : statement.parts) execute(part, paths);
      return;
    case Kind::item:
      return execute_item(statement, paths);
    case Kind::scope:
      return execute_scope(statement, paths);
    case Kind::choice:
      return execute_choice(id, paths);
    case Kind::loop:
      return execute_loop(id, paths);
    case Kind::pass: {
      const Within within(*this);
      now_.passes = (now_.passes * most_passes) + statement.detail + 1;
      return execute(statement.parts[0], paths);
    }
    case Kind::unrolled:
      return execute(statement.parts[holds_step(id) ? 1 : 0], paths);
    case Kind::jump:
      return jump(statement.detail, std::exchange(paths, {}));
    case Kind::label:
      return merge(paths, land(statement.detail));
    case Kind::attempt:
      return execute_attempt(statement, paths);
    case Kind::raise:
    case Kind::stop:
      for (Path& path : paths) {
        if (!now_.effects_declared) note(path, Access::Kind::ordered, statement.location, 0);
      }
      // With no handler, nothing is unwound.
      if (statement.kind == Kind::raise && now_.in_try) jump(throw_label, paths);
      return paths.clear();
    case Kind::call:
      return execute_call(statement, paths);
    case Kind::ghosts:
    case Kind::segment:
      return execute_vouched(statement, paths);
    default:
      for (Path& path : paths) execute_simple(statement, path);
  }
}

void Interpreter::execute_simple(const Statement& statement, Path& path) {
  const Value a = evaluate(path.state, statement.a);
  switch (statement.kind) {
    case Kind::read:
      if (statement.detail == 0) copy_requests(a, path);
      return access(path, Access::Kind::read, a, statement.location);
    case Kind::write:
      if (now_.ghosts != 0) belie_ghosts(a, statement.location, path);
      return access(path, Access::Kind::write, a, statement.location);
    case Kind::release:
      return statement.detail != 0 ? disown(path, a, statement.location)
                                   : release(path, a, statement.location);
    case Kind::store:
      return memory_.store(path.state, a, evaluate(path.state, statement.b));
    case Kind::copy:
      return memory_.copy(path.state, a, evaluate(path.state, statement.b),
                          static_cast<Copy>(statement.detail));
    case Kind::allocate: {
      ++one_offs_;
      const Id object = memory_.allocate(path.state, site_of(statement));
      if (places_[object].single) memory_.erase(path.state, object);
      return memory_.store(path.state, a, places_.only(places_.first(object)));
    }
    case Kind::escape:
      if (!now_.effects_declared) memory_.escape(path.state, a);
      return;
    case Kind::type_pun:
      return memory_.type_pun(path.state, a, statement.detail != 0);
    case Kind::distance:
      return memory_.subtract(path.state, a, evaluate(path.state, statement.b));
    case Kind::havoc:
      return note(path, Access::Kind::havoc, statement.location, statement.detail);
    case Kind::order:
      return note(path,
                  statement.detail == with_errno    ? Access::Kind::sets_errno
                  : statement.detail == with_output ? Access::Kind::ordered
                                                    : Access::Kind::barrier,
                  statement.location, 0);
    default:
      if (statement.b != 0) add_guarded_field(statement, a);
      event(path, statement.kind == Kind::fu ? Node::Kind::fu : Node::Kind::lu, a,
            statement.location, statement.detail);
  }
}

void Interpreter::execute_item(const Statement& statement, Paths& paths) {
  if (now_.in_inner_loop || now_.silent) return execute(statement.parts[0], paths);
  const Within within(*this);
  Id& instance = instance_ids_[{now_.instance, now_.context, statement.detail}];
  if (instance == 0)
    instance = trace_.instances.add({now_.instance, statement.detail, now_.context, 0});
  trace_.instances[instance].loop = now_.loop;
  now_.instance = instance;
  if (points_) {
    for (Path& path : paths) {
      auto& saved_states = trace_.saved_states;
      if (saved_states.empty() || saved_states.back().frame != now_.frame ||
          !(saved_states.back().state == path.state)) {
        saved_states.push_back({path.state, now_.frame});
      }
      add_node(path, Node::Kind::point, static_cast<Id>(saved_states.size() - 1));
    }
  }
  execute(statement.parts[0], paths);
}

void Interpreter::execute_scope(const Statement& statement, Paths& paths) {
  const int depth = ++now_.depth;
  execute(statement.parts[0], paths);
  --now_.depth;
  const auto leave = [&](Paths& leaving) {
    if (statement.parts[1] != 0) {
      const Within within(*this);
      now_.in_cleanup = true;
      now_.in_try = false;
      Waiting others = std::exchange(waiting_, {});
      execute(statement.parts[1], leaving);
      waiting_ = std::move(others);
    }
    for (Path& path : leaving) {
      path.state.erase_roots(now_.frame + statement.a, now_.frame + statement.b);
    }
    if (leaving.size() > 1) merge(leaving, std::exchange(leaving, {}));
  };
  std::vector<std::pair<Id, Paths>> jumps;
  for (auto at = waiting_.begin(); at != waiting_.end();) {
    if (at->first.second >= depth) jumps.emplace_back(at->first.first, std::move(at->second));
    at = at->first.second >= depth ? waiting_.erase(at) : std::next(at);
  }
  for (auto& [label, jumping] : jumps) {
    leave(jumping);
    jump(label, std::move(jumping));
  }
  leave(paths);
}

void Interpreter::execute_choice(Id id, Paths& paths) {
  const Statement& statement = program_.statements[id];
  Paths sides[2];
  for (Path& path : paths) {
    const std::optional<bool> holds = truth(evaluate(path.state, statement.a));
    for (const bool side : {true, false}) {
      if (holds && *holds != side) continue;
      sides[side ? 0 : 1].push_back(path);
      if (!holds) assume(sides[side ? 0 : 1].back().state, statement.a, side);
    }
  }
  paths.clear();
  sealed_ = static_cast<Id>(trace_.nodes.size());
  const bool splits = !sides[0].empty() && !sides[1].empty();
  for (const Id side : {0, 1}) {
    const Within within(*this);
    if (const double chance = program_.conditions[statement.detail].chance; splits && chance > 0) {
      now_.weight *= side == 0 ? chance : 1 - chance;
    } else if (splits && statement.parts[0] != 0 && statement.parts[1] != 0) {
      now_.weight /= 2;
    }
    if (splits && !now_.in_inner_loop && !now_.silent) {
      Id& arm = arm_ids_[{now_.arm, site_of(statement), side}];
      if (arm == 0) {
        arm = trace_.arms.add(
            {now_.arm, site_of(statement), statement.detail, side == 0, statement.location});
      }
      now_.arm = arm;
      for (Path& path : sides[side]) add_node(path, Node::Kind::arm);
    }
    execute(statement.parts[side], sides[side]);
    merge(paths, std::move(sides[side]));
  }
}

// Runs the body until the states at its head cover those that come round again. Only the last pass
// stays in the trace.
void Interpreter::execute_loop(Id id, Paths& paths) {
  const Statement& statement = program_.statements[id];
  const LoopInfo& facts = program_.loops[statement.detail];
  Paths heads;
  merge(heads, std::exchange(paths, {}));
  const Paths entries = heads;
  std::size_t watched_at_entry = memory_.watched();
  const auto sizes = std::tuple(trace_.nodes.size(), trace_.accesses.size(), trace_.events.size(),
                                trace_.saved_states.size(), expanded_.size(), heated_.size());
  const Waiting waiting = waiting_;
  const double spent = spent_;
  for (;;) {
    const Within within(*this);
    const bool is_short = facts.trips > 0 && facts.trips <= longest_short_loop;
    const bool outer =
        !facts.parallel && (outer_loops_.count(id) != 0 || (facts.repeats && !now_.in_inner_loop));
    const bool steps_in_it = time_loops_.count(id) != 0;
    if (outer) {
      const double passes = steps_in_it ? 1
                            : is_short  ? static_cast<double>(facts.trips)
                                        : usual_repeats;
      Id& loop = loop_ids_[{now_.loop, site_of(statement)}];
      if (loop == 0) loop = trace_.loops.add({});
      trace_.loops[loop] = {now_.loop, now_.instance, passes, steps_in_it};
      now_.loop = loop;
      now_.weight *= passes;
    } else if (!facts.parallel) {
      if (is_short) now_.weight *= static_cast<double>(facts.trips);
      if (!is_short && !now_.in_long_loop) now_.weight *= long_loop_trips;
      now_.in_long_loop = now_.in_long_loop || !is_short;
    }
    now_.in_inner_loop = now_.in_inner_loop || !outer;
    now_.in_loop = true;
    now_.parallel = now_.parallel || facts.parallel;
    now_.in_time_loop = now_.in_time_loop || steps_in_it || holds_step(id);

    const auto [landmarks, steps, version] = std::tuple(landmarks_, steps_, memory_.version());
    const std::size_t watched = memory_.watched();
    Paths pass = heads;
    Ids head_nodes;
    for (Path& path : pass) {
      add_node(path, Node::Kind::work);
      head_nodes.push_back(static_cast<Id>(trace_.nodes.size() - 1));
    }
    execute(statement.parts[0], pass);
    bool again = version != memory_.version();
    again = (landmarks != landmarks_ && outer_loops_.insert(id).second) || again;
    again = (steps != steps_ && time_loops_.insert(id).second) || again;

    for (Path& path : pass) {
      std::size_t like = 0;
      while (like < heads.size() &&
             memory_.are_distinct(heads[like].state, path.state, !now_.in_time_loop))
        ++like;
      if (like == heads.size() && like < most_paths) {
        heads.push_back({path.state, {}});
        again = true;
        continue;
      }
      like = std::min(like, heads.size() - 1);
      State joined = memory_.join(heads[like].state, path.state);
      again = again || !(joined == heads[like].state);
      heads[like].state = std::move(joined);
      if (again || now_.silent) continue;
      Ids& before = trace_.nodes[head_nodes[like]].before;
      append(before, path.tails);
    }
    // The heads may have been joined in a way that confuses arrays which have turned out to matter.
    if (watched == memory_.watched() && std::exchange(watched_at_entry, watched) != watched) {
      heads = entries;
      again = true;
    }
    if (!again) return;
    trace_.nodes.resize(std::get<0>(sizes));
    trace_.accesses.resize(std::get<1>(sizes));
    trace_.events.resize(std::get<2>(sizes));
    trace_.saved_states.resize(std::get<3>(sizes));
    for (; expanded_.size() > std::get<4>(sizes); expanded_.pop_back())
      --expansions_[expanded_.back()];
    for (; heated_.size() > std::get<5>(sizes); heated_.pop_back())
      trace_.hot.erase(heated_.back());
    waiting_ = waiting;
    spent_ = spent;
    sealed_ = static_cast<Id>(trace_.nodes.size());
  }
}

void Interpreter::execute_attempt(const Statement& statement, Paths& paths) {
  sealed_ = static_cast<Id>(trace_.nodes.size());
  Waiting others = std::exchange(waiting_, {});
  Paths raised = paths;  // Whatever is called may throw before it has done anything.
  {
    const Within within(*this);
    now_.in_try = true;
    execute(statement.parts[0], paths);
  }
  merge(raised, land(throw_label));
  for (auto& [key, jumping] : others) merge(waiting_[key], std::move(jumping));
  for (std::size_t handler = 1; handler < statement.parts.size(); ++handler) {
    const Within within(*this);
    now_.weight = 0;
    Paths caught = raised;
    execute(statement.parts[handler], caught);
    merge(paths, std::move(caught));
  }
  if (now_.in_try && statement.detail == 0) jump(throw_label, std::move(raised));
}

void Interpreter::execute_vouched(const Statement& statement, Paths& paths) {
  Paths done;
  for (Path& path : paths) {
    const Within within(*this);
    Ids ghosts = places_.members(now_.ghosts);
    for (const Actual& operand : statement.arguments) {
      const Value value = evaluate(path.state, operand.term);
      if (statement.kind == Kind::ghosts) {
        for (const Id place : places_.members(value)) ghosts.push_back(places_.array_of(place));
        continue;
      }
      const auto kind = operand.writable ? Access::Kind::write : Access::Kind::read;
      if (statement.parts[0] == 0) copy_requests(value, path);
      access(path, kind, value, statement.location);
      for (const Id place : memory_.reach(path.state, value)) {
        if (place == Places::anywhere) continue;
        access(path, kind, places_.only(place), statement.location, 0, Access::Certainty::likely);
      }
    }
    now_.ghosts = places_.value(std::move(ghosts));
    now_.effects_declared = now_.effects_declared || statement.kind == Kind::segment;
    Paths one{std::move(path)};
    execute(statement.parts[0], one);
    merge(done, std::move(one));
  }
  paths = std::move(done);
}

}  // namespace apio::cc
