#include "scenario.hpp"

#include <functional>
#include <utility>

#include "disk_model.hpp"

namespace apio::test {
namespace {

constexpr int keep_all = 0;
constexpr bool replace = true;

const Run stored{1, 2, 8, 2};
const Run same_step{2, 4, 5, 1, 2};
const Run other_step{2, 3, 4, 1, 2};
const Run replacing{2, 4, 5, 1, 2, keep_all, replace};
const Run resuming{3, 7, 7, 1, 2};

Scenario after(const std::vector<Run>& earlier, const Run& run) {
  write_disk({});
  History history;
  for (const Run& each : earlier) {
    job().run(each);
    const std::vector<int> steps = each.steps();
    history = history.after({each, {steps.begin(), steps.end()}}, {});
    check_clean(read_disk(), history);
  }
  return {read_disk(), history, run};
}

Scenario fallback() {
  Scenario scenario = after({stored}, {2, 7, 8, 1, APIO_LATEST});
  Snapshot& newest = scenario.history.series.at(8);
  scenario.image.at(stream_path + "/step-0000000008.h5") = damage(newest);
  newest.damaged = true;
  return scenario;
}

// `fork` is killed just before the rename that commits it, or just after.
Scenario interrupted(const Run& fork, bool committed) {
  const Scenario before = after({stored}, fork);
  DiskModel disk(before.image);
  for (const Event& event : job().run(fork).trace) {
    if (!is_commit(event, fork.first) || committed) disk.apply(event);
    if (is_commit(event, fork.first)) break;
  }
  const Image image = disk.view();
  if (image.count(stream_path + "/.apio-fork.json") == 0) throw Violation{"no fork is under way"};
  return {image, before.history.after({fork}, image), resuming};
}

const std::vector<std::pair<std::string, std::function<Scenario()>>> scenarios = {
    {"Fresh", [] { return after({}, {2, 1, 3}); }},
    {"Keep", [] { return after({{1, 1, 2}}, {2, 3, 5, 1, APIO_LATEST, 2}); }},
    {"KeepOneAndBranch", [] { return after({stored}, {2, 4, 5, 1, 2, 1}); }},
    {"BranchOverSameStep", [] { return after({stored}, same_step); }},
    {"BranchBetweenSteps", [] { return after({stored}, other_step); }},
    {"SecondBranchWithoutRestore", [] { return after({{0, 2, 3}, {1, 2, 3}}, {2, 2, 3}); }},
    {"Replace", [] { return after({stored}, replacing); }},
    {"Fallback", fallback},
    {"UndoBranch", [] { return interrupted(same_step, false); }},
    {"FinishBranch", [] { return interrupted(same_step, true); }},
    {"UndoReplace", [] { return interrupted(replacing, false); }},
    {"FinishReplace", [] { return interrupted(replacing, true); }}};

}  // namespace

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  names.reserve(scenarios.size());
  for (const auto& scenario : scenarios) names.push_back(scenario.first);
  return names;
}

Scenario make_scenario(const std::string& name) {
  for (const auto& [known, make] : scenarios) {
    if (known == name) return make();
  }
  throw Violation{"no scenario " + name};
}

}  // namespace apio::test
