// --apio-report.
#pragma once

#include "learn/edits.hpp"
#include "windows/analysis.hpp"

namespace apio::cc {

// The step's statements in the order that they run, and each field's window among them.
struct Timeline {
  struct Row {
    double fraction = 0;
    std::string marks;  // A character for each field.
    std::string location;
    std::string text;
    std::size_t depth = 0;
    bool heading = false;  // The statements inside it have rows of their own.
  };
  struct Line {
    std::string name;
    double window = 0;
    std::string bar{};
    std::string limit{};  // The statement that keeps the window short.
    std::string verdict{};
    std::string reason{};
    std::string advice{};
    bool is_named =
        true;  // The name is the field's own, and no place in the source or list of names.
  };
  std::string loop;
  std::vector<Row> rows;
  std::vector<Line> fields;  // One for each name.
};

constexpr std::size_t bar_width = 24;

Timeline make_timeline(Analysis& analysis, const Placement& placement);
// verdicts.cpp. The line has its window already.
void judge(Analysis& analysis, Id field, const Placement& placement, bool has_window,
           Timeline::Line& line);
// learned.cpp. The timeline may be empty.
void add_learned(Timeline& timeline, const LearnedRun& run, const Amendments& amendments);

struct Report {
  Timeline before;
  Timeline after;
  bool reordered = false;
  bool measured = false;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace apio::cc
