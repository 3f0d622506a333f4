// The time that the solver spends in each segment of its step, for apio-cc's scheduler.
// Everything here is local and thread-safe.
#pragma once

#include <map>
#include <string>

namespace apio::trace {

// Ends the calling thread's running segment, and starts `name` unless that is null.
void switch_segment(const char* name);

// The mean seconds of the executions that have ended, by name.
std::map<std::string, double> segment_means();

// While one lives, time counts towards no thread's segment: a thread that waits for the writer
// holds up the rest of its team.
class SegmentPause {
 public:
  SegmentPause();
  ~SegmentPause();
  SegmentPause(const SegmentPause&) = delete;
  SegmentPause& operator=(const SegmentPause&) = delete;

 private:
  bool counted_;
};

}  // namespace apio::trace
