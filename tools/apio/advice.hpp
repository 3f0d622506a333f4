// What the figures of report.json mean, and what to change. docs/profiling.md defines them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace apio::tool {

// Seconds are totals over the run, but for the window.
struct FieldFigures {
  std::string name;
  double bytes;
  double queued_at_lu;
  double taken_at_end;
  double window;
  double writing;
  double waiting;
  double copying;
  double spilled_bytes;
  double guarding = 0;
  bool wrong_marks = false;
};

struct RunFigures {
  std::string stream;
  std::string mode;
  std::uint64_t ranks;
  std::uint64_t snapshots;
  std::uint64_t lost;
  double buffer_bytes;
  bool check;
  bool direct;
  double open;
  double writer_cpu;
  double syncing;
  double commit_wait;
  double flushing;
  std::vector<FieldFigures> fields;
  std::uint64_t nodes = 1;
  std::uint64_t files = 1;
  std::string file_system = {};

  double total(double FieldFigures::* figure) const;
  // The writer's time in writing and syncing.
  double busy() const;
  // The solver's time in AP-IO.
  double stalled() const;
  // The writer's time during which the solver did not wait for it.
  double hidden() const;
};

struct Advice {
  std::string topic;
  std::vector<std::string> fields;
  std::string text;
};

std::vector<Advice> advise(const RunFigures& run);

// "12.5 ms"
std::string show_seconds(double seconds);

}  // namespace apio::tool
