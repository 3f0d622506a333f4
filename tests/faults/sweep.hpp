// Tries a fault at every point of a scenario's run, and checks what is left and the run after it.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "disk_model.hpp"
#include "scenario.hpp"

namespace apio::test {

struct Counts {
  long errors = 0;          // Runs in which a fault hit.
  long crashes = 0;         // Points in a scenario's run.
  long second_crashes = 0;  // Points in the run after a crash.
  long images = 0;          // States of the disk that were checked.
  long restarts = 0;        // Runs on such a state.
};

// A kind of fault, whose `nth`, `lasts` and `rank` the sweep chooses.
struct FaultKind {
  // Whether the run must go as if there were no fault.
  enum class Harmless : std::uint8_t { never, once, always };

  std::string name;
  Fault fault;
  Harmless harmless = Harmless::never;
  bool only_for_good = false;
};

class Sweep {
 public:
  // With a `stride` above 1, only one in so many errors and second crashes is tried.
  Sweep(Scenario scenario, int stride, Counts& counts);

  // The Nth call for every N, once and for good, on each rank and on all. The power is then cut.
  void errors(const FaultKind& kind);
  // A kill and several power cuts after every call, and again in the run that follows each.
  void crashes(const Fault& fault = {});

  // The first few, each with how it came about.
  const std::vector<std::string>& violations() const { return violations_; }

 private:
  using Attempts = std::vector<Attempt>;

  void checking(const std::string& what, const std::function<void()>& check);
  bool error_at(const FaultKind& kind, const Fault& fault);
  void check_outcome(const Outcome& outcome, const FaultKind& kind, const Fault& fault) const;
  void crash_again(DiskModel disk, History before, Attempts attempts);
  History check(const Image& image, const History& before, const Attempts& attempts);
  void check_and_restart(const Image& image, const History& before, const Attempts& attempts);
  Trace restart(const Image& image, const History& history, const Run& run);
  Run later_run(int number) const;
  bool skips();

  Scenario scenario_;
  int stride_;
  Counts& counts_;
  unsigned seed_ = 2;
  int turn_ = 0;
  std::set<std::string> restarted_;  // Each state's fingerprint and history.
  std::string context_;
  std::vector<std::string> violations_;
};

}  // namespace apio::test
