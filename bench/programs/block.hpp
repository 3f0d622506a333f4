// One contender's turn: a number of steps and the final drain, timed, and then read back.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/machine.hpp"
#include "base/simulated_storage.hpp"
#include "programs/plan.hpp"
#include "writers/contender.hpp"

namespace bench {

// Stands for the unwritten steps before the next snapshot, as far as background threads use them.
void wait_until_idle();

// Calls are collective, and come in the order below.
class Block {
 public:
  // Makes the plan's directory. The timed steps end with `last_step`.
  Block(const Plan& plan, const Entry& entry, int round, std::int64_t last_step);

  // `contender` may be null, for no output.
  void set(const std::vector<Field>& fields, std::unique_ptr<Contender> contender);
  Job job(const std::vector<Field>& fields) const { return {fields, plan_.output, entry_.every}; }
  Contender* contender() const { return contender_.get(); }

  void start_clock();
  void begin_step(std::int64_t step);
  void end_step(std::int64_t step);
  // Closes the contender and stops the clock. Throws unless it stored every step that was due, and
  // the last two equal what was in memory.
  void finish();
  // Prints the measurements, and removes the directory.
  void report();

  // Local. Runs a call that is there for output alone, so that its time is not counted as compute.
  template <class Call>
  auto for_output(const Call& call) {
    struct Stop {
      double& cpu;
      double& wall;
      ~Stop() {
        wall += MPI_Wtime();
        cpu += thread_seconds();
      }
    } const stop{not_compute_ -= thread_seconds(), stalled_ -= MPI_Wtime()};
    return call();
  }

 private:
  double compute_seconds() const { return thread_seconds() - not_compute_; }
  void check_simulation(double payload);
  void read_back();

  const Plan& plan_;
  const Entry& entry_;
  std::int64_t last_step_;
  std::int64_t last_written_;
  std::int64_t witness_;  // Written before that, while the solver changed the fields.
  std::optional<SimulatedStorage> simulated_;
  std::vector<Field> fields_;
  std::unique_ptr<Contender> contender_;
  std::map<std::int64_t, std::vector<std::uint64_t>> digests_;

  std::int64_t timed_snapshots_ = 0;
  double resident_before_ = 0;
  double start_ = 0;
  double not_compute_ = 0;
  double stalled_ = 0;
  double background_before_ = 0;
  double stolen_before_ = 0;
  double steps_ended_ = 0;
  std::optional<double> first_interval_;
  Record record_;
};

}  // namespace bench
