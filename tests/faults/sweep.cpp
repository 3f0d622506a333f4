#include "sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/world.hpp"

namespace apio::test {
namespace {

constexpr std::size_t most_violations = 3;
// Each count includes the two that are not seeded.
constexpr unsigned power_cuts = 10;
constexpr unsigned later_power_cuts = 4;

void check_model(const DiskModel& disk, const Image& real) {
  if (!same(disk.view(), real)) throw Violation{"the disk was changed past the seam"};
}

// Adds what was found, and what should have been, to a violation.
void showing(const Image& image, const History& history, const std::function<void()>& check) {
  try {
    check();
  } catch (const Violation& violation) {
    throw Violation{fmt::format("{}\nwith\n{}that should be\n{}", violation.what(), listing(image),
                                history.describe())};
  }
}

}  // namespace

Sweep::Sweep(Scenario scenario, int stride, Counts& counts)
    : scenario_(std::move(scenario)), stride_(stride), counts_(counts) {}

void Sweep::checking(const std::string& what, const std::function<void()>& check) {
  if (violations_.size() >= most_violations) return;
  const std::string outer = std::exchange(context_, context_ + what + "\n");
  try {
    check();
  } catch (const Violation& violation) {
    violations_.push_back(context_ + "=> " + violation.what() + "\nThe last run:\n" + job().log());
  }
  context_ = outer;
}

bool Sweep::skips() {
  return turn_++ % stride_ != 0;
}

// The first or second run after the scenario's.
Run Sweep::later_run(int number) const {
  const int step = last_step - 2 + number;
  return {run_ids - 3 + number, step, step, 1, APIO_LATEST, scenario_.run.keep};
}

History Sweep::check(const Image& image, const History& before, const Attempts& attempts) {
  ++counts_.images;
  History history = before;
  for (const Attempt& attempt : attempts) history = history.after(attempt, image);
  showing(image, history, [&] { check_nothing_lost(image, history); });
  return history;
}

Trace Sweep::restart(const Image& image, const History& history, const Run& run) {
  ++counts_.restarts;
  write_disk(image);
  job().begin_log(context_ + "restart");
  Outcome outcome;
  showing(image, history, [&] {
    outcome = job().run(run);
    if (outcome.failed()) throw Violation{"the next run failed"};
    check_restored(outcome, run, history);
    const Image end = read_disk();
    const History wanted = history.after({run, {run.first}}, end);
    showing(end, wanted, [&] { check_clean(end, wanted); });
  });
  return std::move(outcome.trace);
}

// A state that was met before would only give the same restart again.
void Sweep::check_and_restart(const Image& image, const History& before, const Attempts& attempts) {
  const History history = check(image, before, attempts);
  if (!restarted_.insert(fingerprint(image) + history.describe()).second) return;
  restart(image, history, later_run(2));
}

void Sweep::check_outcome(const Outcome& outcome, const FaultKind& kind, const Fault& fault) const {
  using Harmless = FaultKind::Harmless;
  const Run& run = scenario_.run;
  for (const int code : outcome.codes) {
    if (code != APIO_OK && code != APIO_ERR_IO) {
      throw Violation{fmt::format("a call returned code {}", code)};
    }
  }
  if (outcome.failed() && (outcome.ranks_hit == 0 || kind.harmless == Harmless::always ||
                           (kind.harmless == Harmless::once && !fault.lasts))) {
    throw Violation{"the run failed for no good cause"};
  }
  check_restored(outcome, run, scenario_.history);
  if (!outcome.stepped) return;
  const auto commits = [&](const Event& event) { return is_commit(event, run.first); };
  const std::size_t lost =
      run.steps().size() - std::count_if(outcome.trace.begin(), outcome.trace.end(), commits);
  if (lost > 0 && !outcome.failed()) throw Violation{"a snapshot was lost in silence"};
  if (!fault.lasts && lost > static_cast<std::size_t>(outcome.ranks_hit)) {
    throw Violation{"the stream did not go on after a passing fault"};
  }
}

// Says whether the fault hit, and so whether there is a later call to try.
bool Sweep::error_at(const FaultKind& kind, const Fault& fault) {
  bool hit = false;
  const std::string where = fault.rank == every_rank ? "all" : std::to_string(fault.rank);
  const char* how = fault.lasts ? "for good" : "once";
  checking(fmt::format("{} at call {}, {}, rank {}", kind.name, fault.nth, how, where), [&] {
    write_disk(scenario_.image);
    job().begin_log(context_);
    const Outcome outcome = job().run(scenario_.run, fault);
    // Where only one rank gets so far, that rank's own sweep has the rest.
    hit = outcome.ranks_hit > (fault.rank == every_rank ? 1 : 0);
    counts_.errors += hit ? 1 : 0;
    check_outcome(outcome, kind, fault);

    const Image image = read_disk();
    DiskModel disk(scenario_.image);
    Attempt attempt{scenario_.run};
    for (const Event& event : outcome.trace) {
      disk.apply(event);
      attempt.note(event);
    }
    check_model(disk, image);
    check_and_restart(image, scenario_.history, {attempt});
    for (const unsigned choice : {0U, ++seed_}) {
      checking(fmt::format("then power cut {}", choice), [&] {
        check_and_restart(disk.after_power_cut(choice), scenario_.history, {attempt});
      });
    }
  });
  return hit;
}

void Sweep::errors(const FaultKind& kind) {
  Fault fault = kind.fault;
  for (fault.rank = every_rank; fault.rank < ranks(); ++fault.rank) {
    for (const bool lasts : {false, true}) {
      if (kind.only_for_good && !lasts) continue;
      fault.lasts = lasts;
      fault.nth = 1 + (turn_++ % stride_);
      while (error_at(kind, fault)) fault.nth += stride_;
    }
  }
}

// `disk` may hold what a killed run never synced, which the next run must not build on.
void Sweep::crash_again(DiskModel disk, History before, Attempts attempts) {
  const Image found = disk.view();
  const History seen = check(found, before, attempts);
  const Trace trace = restart(found, seen, later_run(1));
  attempts.push_back({later_run(1)});
  for (const Event& event : trace) {
    attempts.back().note(event);
    if (is_commit(event,
                  later_run(1).first)) {  // All that this run started from must be safe by now.
      before = seen;
      attempts.erase(attempts.begin(), attempts.end() - 1);
    }
    if (!disk.apply(event) || is_for_viewers(event) || skips()) continue;
    ++counts_.second_crashes;
    for (unsigned cut = 0; cut < later_power_cuts; ++cut) {
      const unsigned choice = cut < 2 ? cut : ++seed_;
      checking(fmt::format("in the next run, power cut {} after {}", choice, describe(event)),
               [&] { check_and_restart(disk.after_power_cut(choice), before, attempts); });
    }
  }
}

void Sweep::crashes(const Fault& fault) {
  write_disk(scenario_.image);
  job().begin_log("the run to be crashed");
  const Outcome outcome = job().run(scenario_.run, fault);
  const Image end = read_disk();
  if (outcome.failed()) throw Violation{"the run failed: " + job().log()};

  DiskModel disk(scenario_.image);
  Attempt attempt{scenario_.run};
  std::set<std::string> crashed_again;
  for (const Event& event : outcome.trace) {
    attempt.note(event);
    if (!disk.apply(event)) continue;
    ++counts_.crashes;
    for (unsigned cut = 0; cut < power_cuts; ++cut) {
      const unsigned choice = cut < 2 ? cut : ++seed_;
      checking(fmt::format("power cut {} after {}", choice, describe(event)), [&] {
        const Image image = disk.after_power_cut(choice);
        const History history = check(image, scenario_.history, {attempt});
        if (!crashed_again.insert(fingerprint(image) + history.describe()).second) return;
        crash_again(DiskModel(image), history, {});
      });
    }
    // A second crash after each of these too would find little more, and take far longer.
    if (event.action == Action::write || event.action == Action::allocate ||
        is_for_viewers(event)) {
      checking("kill after " + describe(event),
               [&] { check_and_restart(disk.view(), scenario_.history, {attempt}); });
    } else {
      checking("kill after " + describe(event),
               [&] { crash_again(disk, scenario_.history, {attempt}); });
    }
  }
  checking("no crash", [&] {
    check_model(disk, end);
    check_restored(outcome, scenario_.run, scenario_.history);
    check_clean(end, scenario_.history.after(attempt, end));
  });
}

}  // namespace apio::test
