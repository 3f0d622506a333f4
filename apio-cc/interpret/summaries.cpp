#include "interpret/summaries.hpp"

namespace apio::cc {

// A function that is called more often is replayed where it can be.
constexpr int most_entries = 200;

static bool gives_address(const Call& call) {
  return call.op.returns == pointer_result || call.op.returns == reference_result;
}

// Sorts the items from `first` on, and drops the duplicates among them.
template <class Vector>
static void compact(Vector& log, std::size_t first) {
  std::sort(log.begin() + first, log.end());
  log.erase(std::unique(log.begin() + first, log.end()), log.end());
}

bool Summaries::applies(const Call& call) {
  return !mode_.silent && mode_.ghosts == 0 && !mode_.effects_declared && !mode_.in_cleanup &&
         mode_.weight > 0 && (mode_.in_inner_loop || entries_[call.callee] > most_entries);
}

Summaries::Key Summaries::key_of(const Call& call) const {
  const std::vector<bool>& tracked = memory_.program().functions[call.callee].tracked;
  Values key = call.arguments;
  for (std::size_t i = 0; i < std::min(key.size(), tracked.size()); ++i) {
    if (!tracked[i]) key[i] = 0;
  }
  key.push_back(gives_address(call) ? 0 : call.result);
  key.push_back((mode_.in_inner_loop ? 1 : 0) + (mode_.in_long_loop ? 2 : 0) +
                (mode_.in_try ? 4 : 0) +
                (mode_.in_inner_branch && recorder_.settings().for_learning ? 8 : 0));
  return {call.callee, std::move(key)};
}

// The chain of calls from `from` to `context`, as it would continue `to`.
Id Summaries::rebased(Id context, Id from, Id to) {
  if (context == from || context == 0) return to;
  const Context inner = trace_.contexts[context];
  return recorder_.context_of(rebased(inner.parent, from, to), inner.function, inner.call);
}

bool Summaries::replay(const Call& call, Path& path) {
  if (!mode_.silent && !mode_.in_inner_loop) ++entries_[counted_.emplace_back(call.callee)];
  const auto found = applies(call) ? summaries_.find(key_of(call)) : summaries_.end();
  if (found == summaries_.end() || found->second.version != memory_.version()) return false;
  const Summary& summary = found->second;
  for (const auto& [place, whole, value] : summary.queries) {
    if (value != (whole ? memory_.held(path.state, place) : memory_.load(path.state, place)))
      return false;
  }
  const Id context = recorder_.context_of(mode_.context, call.callee, call.location);
  for (Access access : summary.accesses) {
    access.context = rebased(access.context, summary.context, context);
    recorder_.record(path, access);
  }
  recorder_.spend(path, summary.cost);
  recorder_.counts().sync_points += summary.has_sync_point ? 1 : 0;
  for (const Id function : summary.entered) recorder_.mark_hot(function);
  append(entered_, summary.entered);
  if (summary.result != 0) memory_.store(path.state, call.result, summary.result);
  if (summary.throws) flow_.may_throw(path);
  return true;
}

Summaries::Start Summaries::start(const Call& call, const State& state) {
  return {applies(call) ? std::optional(state) : std::nullopt,
          recorder_.counts(),
          memory_.version(),
          memory_.queries().size(),
          entered_.size(),
          static_cast<Id>(trace_.accesses.size())};
}

void Summaries::finish(const Start& start, const Call& call, const Mode& callee,
                       const Paths& returned, const Paths& thrown, const Ids& stack) {
  // No summary depends on what the callee read from its own frame.
  std::vector<Memory::Query>& log = memory_.queries();
  const auto is_own = [&](const Memory::Query& query) {
    const Place& root = places_.root_of(std::get<0>(query));
    return root.kind == Place::local && root.key == callee.frame;
  };
  log.erase(std::remove_if(log.begin() + start.queries, log.end(), is_own), log.end());
  compact(log, start.queries);
  compact(entered_, start.entered);

  const Recorder::Counts& counts = recorder_.counts();
  if (!start.state || returned.size() != 1 ||
      counts.unsummarisable != start.counts.unsummarisable || memory_.version() != start.version ||
      thrown.size() > 1 || !(thrown.empty() || thrown.front().state == *start.state)) {
    return;
  }
  Summary summary;
  summary.queries.assign(log.begin() + start.queries, log.end());
  summary.version = start.version;
  summary.entered.assign(entered_.begin() + start.entered, entered_.end());
  summary.context = callee.context;
  summary.cost = (counts.cost - start.counts.cost) / mode_.weight;
  summary.has_sync_point = counts.sync_points != start.counts.sync_points;
  summary.throws = !thrown.empty();
  State expected = *start.state;
  if (gives_address(call)) {
    summary.result = memory_.load(returned.front().state, places_.sole(call.result));
    log.pop_back();
    memory_.store(expected, call.result, summary.result);
  }
  if (!(expected == returned.front().state)) return;
  std::set<std::tuple<Id, Access::Kind, Certainty, Value, Location>> seen;
  for (Id i = start.accesses; i < trace_.accesses.size(); ++i) {
    const Access& access = trace_.accesses[i];
    const Place& root = places_.root_of(access.place);
    const bool dead = root.kind == Place::local && !contains(stack, trace_.frames[root.key]);
    if (!dead && seen.emplace(access.place, access.kind, access.certainty, access.ghosts,
                              recorder_.is_kept_apart(access) ? access.location : Location())
                     .second) {
      summary.accesses.push_back(access);
    }
  }
  summaries_[key_of(call)] = std::move(summary);
}

}  // namespace apio::cc
