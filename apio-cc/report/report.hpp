// --apio-report.
#pragma once

#include "windows/check.hpp"
#include "windows/profile.hpp"

namespace apio::cc {

// The step as it runs with some order and directives.
struct Timeline {
  struct Row {
    double fraction = 0;
    std::string marks;  // A character for each field.
    std::string location;
    std::string text;
    std::size_t depth = 0;
    bool heading = false;  // The rows inside it follow.
  };
  struct Line {
    std::string name;
    double window = 0;
    std::string bar;
    std::string limit;  // The statement that keeps the window short.
    std::string verdict;
    std::string reason;
  };
  std::string loop;
  std::vector<Row> rows;
  std::vector<Line> fields;  // One for each name.
};

// `copied` has the reasons why no directive was placed.
Timeline make_timeline(Interpreter& interpreter, Windows& windows, const Profile& profile,
                       const std::vector<Finding>& findings,
                       const std::map<Id, std::string>& copied);

struct Report {
  Timeline before;
  Timeline after;
  bool reordered = false;
  bool measured = false;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

}  // namespace apio::cc
