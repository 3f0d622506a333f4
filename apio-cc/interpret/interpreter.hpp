// Runs statements on abstract states, and finds the fixed point of each loop. Owns the other parts.
#pragma once

#include "interpret/calls.hpp"

namespace apio::cc {

class Interpreter : RecorderClient {
 public:
  explicit Interpreter(Recorder& recorder) : RecorderClient(recorder) {}

  // Replaces `paths` by those that leave the statement at its end.
  void execute(Id id, Paths& paths) {
    const Statement& statement = program_.statements[id];
    if (id == 0 || (paths.empty() && (!statement.has_label || flow_.pending().empty()))) return;
    flow_.charge(paths.size());
    if (const auto* sequence = statement.as<op::Sequence>()) {
      for (const Id part : sequence->parts) execute(part, paths);
    } else if (const auto* item = statement.as<op::Item>()) {
      const bool is_arm = program_.items[item->item].block == 0;
      if (mode_.in_inner_loop || mode_.silent || (is_arm && !recorder_.settings().for_learning))
        return execute(item->body, paths);
      const SavedMode saved(mode_);
      recorder_.enter_item(item->item);
      for (Path& path : paths) {
        if (recorder_.settings().with_points && !is_arm) recorder_.add_point(path);
      }
      execute(item->body, paths);
    } else if (const auto* scope = statement.as<op::Scope>()) {
      run_scope(*scope, paths);
    } else if (statement.as<op::If>()) {
      run_if(statement, paths);
    } else if (statement.as<op::Loop>()) {
      run_loop(id, paths);
    } else if (const auto* iteration = statement.as<op::Iteration>()) {
      const SavedMode saved(mode_);
      mode_.iterations = (mode_.iterations * most_iterations) + iteration->number + 1;
      execute(iteration->body, paths);
    } else if (const auto* unrolled = statement.as<op::Unrolled>()) {
      execute(holds_step(id) ? unrolled->rolled : unrolled->iterations, paths);
    } else if (const auto* jump = statement.as<op::Jump>()) {
      flow_.jump(jump->label, std::exchange(paths, {}));
    } else if (const auto* label = statement.as<op::Label>()) {
      flow_.merge(paths, flow_.land(label->label));
    } else if (const auto* attempt = statement.as<op::Try>()) {
      run_try(*attempt, paths);
    } else if (statement.as<op::Throw>() || statement.as<op::Exit>()) {
      for (Path& path : paths) {
        if (!mode_.effects_declared) recorder_.note(path, Access::ordered, {statement.location});
      }
      // With no handler, nothing is unwound.
      if (statement.as<op::Throw>() && mode_.in_try) flow_.jump(throw_label, paths);
      paths.clear();
    } else if (statement.as<op::Call>()) {
      calls_.execute(statement, paths);
    } else if (statement.as<op::Ghosts>() || statement.as<op::Effects>()) {
      run_promise(statement, paths);
    } else {
      for (Path& path : paths) run_simple(statement, path);
    }
  }

  Requests& requests() { return requests_; }
  ApioModel& apio() { return apio_; }
  Calls& calls() { return calls_; }

 private:
  static constexpr std::uint64_t most_iterations = 67;
  // For estimates of cost: how often an outer loop of unknown length runs.
  static constexpr double usual_repeats = 4;
  static constexpr std::int64_t longest_short_loop = 64;

  // For a statement that neither splits nor ends a path.
  void run_simple(const Statement& statement, Path& path) {
    const Location location = statement.location;
    memory_.blame({Memory::Cause::statement, location, mode_.context});
    const auto value = [&](Id term) { return recorder_.terms().evaluate(path.state, term); };
    if (const auto* read = statement.as<op::Read>()) {
      const Value address = value(read->address);
      if (!read->only_compared) requests_.note_copy(address, path);
      recorder_.access(path, Access::read, address, {location});
    } else if (const auto* write = statement.as<op::Write>()) {
      run_write(*write, value(write->address), location, path);
    } else if (const auto* store = statement.as<op::Store>()) {
      const Value slots = value(store->slot);
      memory_.store(path.state, slots, value(store->value));
    } else if (const auto* free = statement.as<op::Free>()) {
      if (free->if_last_owner) return release_if_last(value(free->address), location, path);
      recorder_.release(path, value(free->address), location);
    } else if (const auto* copy = statement.as<op::Copy>()) {
      const Value to = value(copy->to);
      memory_.copy(path.state, to, value(copy->from), copy->kind);
    } else if (const auto* allocate = statement.as<op::Allocate>()) {
      const Value slots = value(allocate->slot);
      const Value address = recorder_.allocate(statement, path);
      const Id object = places_[places_.sole(address)].root;
      if (places_[object].single) memory_.erase(path.state, object);
      memory_.store(path.state, slots, address);
    } else if (const auto* escape = statement.as<op::Escape>()) {
      const Value address = value(escape->address);
      if (!mode_.effects_declared) memory_.escape(path.state, address);
    } else if (const auto* pun = statement.as<op::TypePun>()) {
      memory_.type_pun(path.state, value(pun->address), pun->writes);
    } else if (const auto* difference = statement.as<op::PointerDifference>()) {
      const Value left = value(difference->left);
      memory_.subtract(path.state, left, value(difference->right));
    } else if (const auto* havoc = statement.as<op::Havoc>()) {
      Access access = recorder_.make(Access::havoc, Certainty::possible, 0, {location});
      access.reason = havoc->reason;
      recorder_.record(path, access);
    } else if (const auto* fence = statement.as<op::Fence>()) {
      const Access::Kind kind = fence->ordering == with_errno    ? Access::sets_errno
                                : fence->ordering == with_output ? Access::ordered
                                                                 : Access::barrier;
      recorder_.note(path, kind, {location});
    } else if (const auto* box = statement.as<op::Box>()) {
      apio_.expect_box(*box);
    } else {
      const auto& mark = std::get<op::Mark>(statement.operation);
      apio_.mark(mark, value(mark.array), location, path);
    }
  }

  void run_write(const op::Write& write, Value address, Location location, Path& path) {
    if (mode_.ghosts != 0) apio_.check_ghost_write(address, location, path);
    const bool is_ghost = apio_.boxes().is_outside(address, write.size);
    // A number that is a member by itself, such as a counter or a timer, is in nobody's array, even
    // if its struct is not known.
    const auto is_unknown = [&](Id place) {
      return place == Places::anywhere || places_.root_of(place).kind == Place::foreign;
    };
    if (write.size != 0 && program_.terms[write.address].kind == Term::member &&
        any_of(places_.members(address), is_unknown)) {
      Ids known = places_.members(address);
      erase_if(known, is_unknown);
      for (const Id place : Ids(places_.members(address))) {
        if (is_unknown(place))
          recorder_.record(path,
                           recorder_.make(Access::write, Certainty::unchecked, place, {location}));
      }
      return recorder_.access(path, Access::write, places_.value(std::move(known)), {location},
                              Certainty::likely);
    }
    recorder_.access(path, is_ghost ? Access::ghost_write : Access::write, address, {location});
  }

  void run_scope(const op::Scope& scope, Paths& paths) {
    const int depth = ++mode_.depth;
    execute(scope.body, paths);
    --mode_.depth;
    ControlFlow::Jumps& pending = flow_.pending();
    const auto leave = [&](Paths& leaving) {
      if (scope.cleanup != 0) {
        const SavedMode saved(mode_);
        mode_.in_cleanup = true;
        mode_.in_try = false;
        ControlFlow::Jumps others = std::exchange(pending, {});
        execute(scope.cleanup, leaving);
        pending = std::move(others);
      }
      for (Path& path : leaving) {
        path.state.erase_roots(mode_.frame + scope.first_local, mode_.frame + scope.end_local);
      }
      if (leaving.size() > 1) flow_.merge(leaving, std::exchange(leaving, {}));
    };
    // The paths that jump out of the scope leave it too.
    std::vector<std::pair<Id, Paths>> jumps;
    for (auto at = pending.begin(); at != pending.end();) {
      if (at->first.second >= depth) jumps.emplace_back(at->first.first, std::move(at->second));
      at = at->first.second >= depth ? pending.erase(at) : std::next(at);
    }
    for (auto& [label, jumping] : jumps) {
      leave(jumping);
      flow_.jump(label, std::move(jumping));
    }
    leave(paths);
  }

  void run_if(const Statement& statement, Paths& paths) {
    const op::If& branch = *statement.as<op::If>();
    Paths if_true;
    Paths if_false;
    for (const Path& path : std::exchange(paths, {})) {
      const std::optional<bool> holds =
          recorder_.terms().truth(recorder_.terms().evaluate(path.state, branch.test));
      for (const bool side : {true, false}) {
        if (holds && *holds != side) continue;
        Path& copy = (side ? if_true : if_false).emplace_back(path);
        if (!holds) recorder_.terms().assume(copy.state, branch.test, side);
      }
    }
    recorder_.seal();
    const bool splits = !if_true.empty() && !if_false.empty();
    for (const bool side : {true, false}) {
      Paths& taken = side ? if_true : if_false;
      const SavedMode saved(mode_);
      if (const double chance = program_.conditions[branch.condition].chance;
          splits && chance > 0) {
        mode_.weight *= side ? chance : 1 - chance;
      } else if (splits && branch.then != 0 && branch.otherwise != 0) {
        mode_.weight /= 2;
      }
      mode_.in_inner_branch =
          mode_.in_inner_branch || (splits && mode_.in_inner_loop && branch.condition != 0 &&
                                    !program_.conditions[branch.condition].guards_loop);
      if (splits && !mode_.in_inner_loop && !mode_.silent) {
        recorder_.enter_arm(statement, side);
        for (Path& path : taken) recorder_.add_node(path, Node::Kind::arm);
      }
      execute(side ? branch.then : branch.otherwise, taken);
      flow_.merge(paths, std::move(taken));
    }
  }

  // Runs the body until the states at its head cover those that come round again. Only the last
  // iteration stays in the trace.
  void run_loop(Id id, Paths& paths) {
    Paths heads;
    flow_.merge(heads, std::exchange(paths, {}));
    const Paths entries = heads;
    std::size_t watched_at_entry = memory_.watched();
    const Recorder::Checkpoint recorded = recorder_.checkpoint();
    const std::size_t summarised = summaries_.checkpoint();
    const ControlFlow::Jumps pending = flow_.pending();
    for (;;) {
      const SavedMode saved(mode_);
      enter_loop(id);
      const Recorder::Counts before = recorder_.counts();
      const std::size_t version = memory_.version();
      const std::size_t watched = memory_.watched();
      Paths body = heads;
      for (Path& path : body) recorder_.add_node(path, Node::Kind::work);
      execute(program_.statements[id].as<op::Loop>()->body, body);
      const Recorder::Counts& after = recorder_.counts();
      bool again = version != memory_.version();
      again = (before.sync_points != after.sync_points && outer_loops_.insert(id).second) || again;
      again = (before.steps != after.steps && time_loops_.insert(id).second) || again;

      for (const Path& path : body) {
        Path* head = flow_.partner(heads, path.state);
        if (head == nullptr) {
          heads.push_back({path.state, {}});
          again = true;
          continue;
        }
        State joined = memory_.join(head->state, path.state);
        again = again || !(joined == head->state);
        head->state = std::move(joined);
        if (again || mode_.silent) continue;
        // The back edge. The heads' nodes are the first of the iteration.
        append(recorder_.trace().nodes[recorded.nodes + (head - heads.data())].before, path.tails);
      }
      // Earlier joins may have confused arrays that have since turned out to be fields.
      if (watched == memory_.watched() && std::exchange(watched_at_entry, watched) != watched) {
        heads = entries;
        again = true;
      }
      if (!again) return;
      recorder_.roll_back(recorded);
      summaries_.roll_back(summarised);
      flow_.pending() = pending;
    }
  }

  void run_try(const op::Try& attempt, Paths& paths) {
    recorder_.seal();
    ControlFlow::Jumps others = std::exchange(flow_.pending(), {});
    Paths thrown = paths;  // Whatever is called may throw before it has done anything.
    {
      const SavedMode saved(mode_);
      mode_.in_try = true;
      execute(attempt.body, paths);
    }
    flow_.merge(thrown, flow_.land(throw_label));
    for (auto& [key, jumping] : others) flow_.merge(flow_.pending()[key], std::move(jumping));
    for (const Id handler : attempt.handlers) {
      const SavedMode saved(mode_);
      mode_.weight = 0;
      Paths caught = thrown;
      execute(handler, caught);
      flow_.merge(paths, std::move(caught));
    }
    if (mode_.in_try && !attempt.catches_all) flow_.jump(throw_label, std::move(thrown));
  }

  // For op::Ghosts and op::Effects. Their operands may differ by path, so each path runs alone.
  void run_promise(const Statement& statement, Paths& paths) {
    const auto* effects = statement.as<op::Effects>();
    const Id body = statement.parts().front();
    for (Path& path : std::exchange(paths, {})) {
      const SavedMode saved(mode_);
      Ids ghosts = places_.members(mode_.ghosts);
      for (const Actual& operand :
           effects ? effects->operands : statement.as<op::Ghosts>()->arrays) {
        const Value value = recorder_.terms().evaluate(path.state, operand.term);
        if (effects == nullptr) {
          for (const Id place : places_.members(value)) ghosts.push_back(places_.array_of(place));
          continue;
        }
        const auto kind = operand.writable ? Access::write : Access::read;
        if (body == 0) requests_.note_copy(value, path);
        recorder_.access(path, kind, value, {statement.location});
        for (const Id place : memory_.reach(path.state, value)) {
          if (place == Places::anywhere) continue;
          recorder_.access(path, kind, places_.only(place), {statement.location},
                           Certainty::likely);
        }
      }
      mode_.ghosts = places_.value(std::move(ghosts));
      mode_.effects_declared = mode_.effects_declared || effects != nullptr;
      Paths one{std::move(path)};
      execute(body, one);
      flow_.merge(paths, std::move(one));
    }
  }

  // Sets the mode for the loop's body.
  void enter_loop(Id id) {
    const op::Loop& loop = *program_.statements[id].as<op::Loop>();
    const bool is_short = loop.trips > 0 && loop.trips <= longest_short_loop;
    const bool outer = !loop.parallel && (outer_loops_.count(id) != 0 ||
                                          (!mode_.in_inner_loop && (loop.repeats || is_tiled(id))));
    const bool steps = time_loops_.count(id) != 0;
    if (outer) {
      const double trips = is_short ? static_cast<double>(loop.trips) : usual_repeats;
      recorder_.enter_loop(program_.statements[id], steps ? 1 : trips, steps);
    } else if (!loop.parallel) {
      if (is_short) mode_.weight *= static_cast<double>(loop.trips);
      if (!is_short && !mode_.in_long_loop) mode_.weight *= long_loop_trips;
      mode_.in_long_loop = mode_.in_long_loop || !is_short;
    }
    mode_.in_inner_loop = mode_.in_inner_loop || !outer;
    mode_.in_loop = true;
    mode_.parallel = mode_.parallel || loop.parallel;
    mode_.in_time_loop = mode_.in_time_loop || steps || holds_step(id);
  }

  // A shared_ptr lets go of its object, which is freed unless another one still holds it.
  void release_if_last(Value address, Location location, Path& path) {
    recorder_.forbid_summary();
    const Id object = places_.sole(address);
    const bool shared = path.state.any([&](const Slot& slot) {
      return places_[slot.place].kind == Place::member &&
             places_[slot.place].key == buffer_member && places_.sole(slot.value) == object;
    });
    if (shared && object != Places::unknown) return;
    recorder_.access(path, Access::release, address, {location});
    const Value owned = places_.value(memory_.reach(path.state, address));
    recorder_.access(path, Access::release, owned, {location}, Certainty::possible);
  }

  bool is_tiled(Id loop) {
    const auto [known, fresh] = is_tiled_.try_emplace(loop);
    if (fresh) known->second = program_.is_tiled(*program_.statements[loop].as<op::Loop>());
    return known->second;
  }

  bool holds_step(Id statement) {
    const auto [known, fresh] = holds_step_.try_emplace(statement);
    if (fresh) known->second = program_.holds_step(statement);
    return known->second;
  }

  ControlFlow flow_{recorder_};
  Requests requests_{recorder_};
  ApioModel apio_{recorder_, requests_,
                  [this](auto&&... each) { return calls_.result_of(each...); }};
  Externals externals_{recorder_, flow_, requests_, apio_};
  Summaries summaries_{recorder_, flow_};
  Calls calls_{recorder_, flow_, externals_, summaries_,
               [this](Id id, Paths& paths) { execute(id, paths); }};
  // Loop statements, by what their first iteration turned out to hold.
  std::set<Id> outer_loops_;
  std::set<Id> time_loops_;
  std::map<Id, bool> holds_step_;
  std::map<Id, bool> is_tiled_;
};

}  // namespace apio::cc
