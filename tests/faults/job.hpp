// The MPI job. Rank 0 alone runs the tests, and has all ranks run a small solver for it.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "faulty_disk.hpp"
#include "support/array.hpp"
#include "trace.hpp"

namespace apio::test {

// A check that failed.
class Violation : public std::runtime_error {
 public:
  explicit Violation(const std::string& what) : std::runtime_error(what) {}
};

// One life of the solver: open, perhaps restore, write some steps, close. It flushes after its
// first and last steps, so that both a lone commit and overlapping ones are tried. It goes on after
// a lost snapshot, but not after a failed open or restore.
struct Run {
  int id = 0;  // Each run's data is different.
  int first = 1;
  int last = 1;
  int stride = 1;
  std::optional<std::int64_t> restore = std::nullopt;
  int keep = 0;  // 0 is all.
  bool replace = false;

  std::vector<int> steps() const;
};

// The solver's data, whose every bit follows from the run and the step.
struct State {
  Array p{Cells::each(40)};
  Array U{Cells::slab({3, 7}, 1).with_ghosts(1, 1), APIO_F32, 2, Alignment::odd};
  std::int32_t version = -1;

  static int version_of(int run, int step) { return (100 * run) + step; }
  static double time_of(int step) { return step / 8.0; }
};

struct Outcome {
  std::vector<int> codes;       // Of each call.
  bool stepped = false;         // It reached its time loop.
  std::optional<int> restored;  // The version.
  int ranks_hit = 0;            // By the fault.
  Trace trace;

  bool failed() const;
};

// Whether the runs also have blocks, particles, a device field and an attribute, and regrid inside
// each step.
bool& with_every_kind();

class Job {
 public:
  // Collective.
  Job();

  // On rank 0. Throws a Violation if the ranks' codes differ, a descriptor leaks, or restored data
  // is not that of one snapshot. A run that hangs ends the job.
  Outcome run(const Run& run, const Fault& fault = {});
  // On rank 0: starts a new log, to which the ranks' messages go.
  void begin_log(const std::string& title);
  std::string log() const;

  // The other ranks serve until rank 0 dismisses them.
  void serve();
  void dismiss();

 private:
  struct Order;
  struct Reply;
  std::vector<Reply> obey(const Order& order);
  void solve(const Run& run, Reply& reply);

  SharedTrace trace_;
  State state_;
};

Job& job();
// That every run has, besides its own.
std::string& extra_options();
std::string log_path();

}  // namespace apio::test
