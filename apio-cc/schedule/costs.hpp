// What an earlier run measured, from its report.json.
#pragma once

#include <map>
#include <string>

namespace apio::cc {

// All in seconds.
struct MeasuredCosts {
  // The mean time of one execution, by the name given to apio_segment. Empty if none was timed.
  std::map<std::string, double> segments;
  // What the writer needs for one snapshot, by field name. Lacks fields that were never written.
  std::map<std::string, double> write_times;
};

// Throws Failure if the file is missing, malformed, or not a stream's report.
MeasuredCosts read_costs(const std::string& report_json_path);

}  // namespace apio::cc
