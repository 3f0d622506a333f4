// The text of trace.json, in Chrome's trace event format. No MPI.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trace/events.hpp"

namespace apio::trace {

// What is the same for all ranks.
struct TraceInfo {
  std::vector<std::string> fields;
  int ranks = 1;
  bool staged = false;
  Clock::time_point origin;
};

// Call add_rank for each rank, then finish. The text goes to `out` in pieces.
class TraceFile {
 public:
  TraceFile(TraceInfo info, std::function<void(std::string_view)> out);

  // `io_rank` is the one that writes for it, or -1. The events are in any order.
  void add_rank(int rank, int io_rank, std::vector<Event> events);
  void finish();

 private:
  void add_line(const std::string& line);
  void add_event(const Event& event, int process, int thread);
  std::int64_t microseconds(Clock::time_point time) const;

  TraceInfo info_;  // With the fields' names escaped.
  std::function<void(std::string_view)> out_;
  std::string text_;
  const char* separator_ = "";
  int last_id_;  // No two processes or threads share one, and none is 0, which Perfetto reserves.
};

}  // namespace apio::trace
