// A stream's trace, from its opening to trace.json.
//
// Each rank keeps its own events, and those of its I/O rank's work for it, until the stream closes.
// It then puts them on the root's clock. The root takes one rank's at a time, and writes them out.
#pragma once

#include <functional>
#include <memory>

#include "mpi/team.hpp"
#include "storage/path.hpp"
#include "trace/clocks.hpp"
#include "trace/trace_file.hpp"

namespace apio::trace {

class Trace {
 public:
  // Collective. `writers_time` reads the clock of the node that writes this rank's blocks.
  Trace(const mpi::Team& team, std::function<Clock::time_point()> writers_time);

  const std::shared_ptr<Log>& log() const { return log_; }

  void begin_step(std::int64_t step) { open_ = {Kind::step, step, Clock::now(), {}}; }
  // Does nothing outside a step.
  void end_step(Kind how);

  // Collective, once nothing is in flight. `run` runs work on files. A failure is a warning.
  // `io_rank` is the one that writes for this rank, or -1.
  void write(const storage::Path& path, const storage::Path& temporary, TraceInfo info, int io_rank,
             const std::function<void(const std::function<void()>&)>& run);

 private:
  void compare_clocks();
  std::vector<Event> take_events();

  const mpi::Team& team_;
  std::function<Clock::time_point()> writers_time_;
  std::shared_ptr<Log> log_;
  Clock::time_point origin_ = Clock::now();  // Only the root's is used.
  ClockMap root_clock_;
  ClockMap writers_clock_;
  std::optional<Event> open_;
};

}  // namespace apio::trace
