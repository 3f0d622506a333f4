// Gives each field of a report its verdict, and one change that would help it.
#include "report/report.hpp"

namespace apio::cc {
namespace {

// A window that is at least this long gets no advice.
constexpr double long_enough = 0.5;

}  // namespace

void judge(Analysis& analysis, Id field, const Placement& placement, bool has_window,
           Timeline::Line& line) {
  if (!has_window) {
    const auto known = placement.copied.find(field);
    const Explanation why =
        known != placement.copied.end()
            ? known->second
            : Explanation{"no LU names it", "mark it with #FU and #LU, or pass --apio-auto"};
    line.verdict = "copied";
    line.reason = why.reason;
    line.advice = why.advice;
  } else {
    const bool is_placed = placement.placed.count(field) != 0;
    const bool trusts = is_placed && analysis.execution.settings().trusts_set_up;
    line.verdict = analysis.windows.guarded() || trusts ? "guarded" : "proved";
    if (trusts)
      line.reason =
          "code that is not seen runs before the time loop, and is taken to leave its pointers "
          "alone";
    if (line.window < long_enough && !analysis.windows.guarded()) {
      const Explanation why = explain_short(analysis, field);
      line.advice = why.advice;
      if (line.window < near_zero) line.reason = "its window is near zero: " + why.reason;
    }
  }
  for (const Finding& finding : analysis.findings) {
    if (line.verdict == "unsafe" || !contains(finding.fields, field)) continue;
    line.verdict = finding.is_error ? "unsafe" : "unproved";
    line.reason = finding.reason;
    line.advice = finding.advice;
  }
}

}  // namespace apio::cc
