// What the analysis is asked for, beyond the check.
#pragma once

#include <string>

namespace apio::cc {

struct AnalysisOptions {
  // Whether a source with no directive needs it too.
  bool concerns_every_source() const {
    return auto_place || measure || !schedule.empty() || !report.empty();
  }

  bool strict = false;
  bool auto_place = false;
  bool measure = false;
  std::string schedule;  // "best", "paper" or nothing.
  std::string report;    // "text", "json" or nothing.
  std::string costs;     // The path of a report.json.
};

}  // namespace apio::cc
