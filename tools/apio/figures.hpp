// The figures of report.json, which docs/profiling.md defines, and the totals that follow from
// them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
  bool doubles = false;
};

struct KindFigures {
  double seconds = 0;
  std::uint64_t count = 0;
  std::uint64_t changes = 0;  // Only for layouts and meshes.
};

// The solver's time in each kind of call.
struct CallFigures {
  KindFigures open, layouts, meshes, restore, steps, marks, flush, close;
};

struct CallKind {
  const char* key;
  const char* title;
  KindFigures CallFigures::* figures;
};

inline constexpr std::array<CallKind, 8> call_kinds{{
    {"open", "open", &CallFigures::open},
    {"layouts", "layouts and fields", &CallFigures::layouts},
    {"meshes", "meshes", &CallFigures::meshes},
    {"restore", "restore", &CallFigures::restore},
    {"steps", "step calls", &CallFigures::steps},
    {"marks", "marks", &CallFigures::marks},
    {"flush", "flush", &CallFigures::flush},
    {"close", "close", &CallFigures::close},
}};

// Settings for writing, as the run tried them.
struct Tried {
  bool direct;
  double piece;
  std::uint64_t writes;
  std::uint64_t trials;
  double cost;
};

// Where a field changed, among the segments that the program names with apio_segment.
struct LearnedField {
  std::string name;
  std::string before_first, first, last, after_last;
  double window;  // A fraction of a step.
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
  bool buffer_auto = false;

  // The first release's report has none of the rest.
  std::optional<CallFigures> calls = {};
  double other_streams = 0;
  std::string language = {};
  std::string cadence = {};
  std::string direct_option = {};
  std::uint64_t steps = 0;
  std::uint64_t requested = 0;
  bool has_fu = false;
  bool has_lu = false;
  bool compress = false;
  bool rounded = false;
  double raw_bytes = 0;
  double stored_bytes = 0;
  std::vector<Tried> tried = {};
  std::size_t chosen = 0;
  std::vector<LearnedField> learned = {};
  bool measured = false;  // It was built with --apio-measure.

  double total(double FieldFigures::* figure) const;
  // The writer's time in writing and syncing.
  double busy() const;
  // The solver's time in waiting for fields and commits, in copying and in hashing.
  double in_snapshots() const;
  // The solver's time in this stream's calls, as far as the report has it.
  double in_stream() const;
  // The solver's time in AP-IO while this stream was open.
  double stalled() const { return in_stream() + other_streams; }
  // The writer's time during which the solver did not wait for it.
  double hidden() const;
};

// "12.50 ms"
std::string show_seconds(double seconds);
// "12.5%"
std::string show_share(double part, double whole);

}  // namespace apio::tool
