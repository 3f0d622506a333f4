#include "report/report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace apio::cc {
namespace {

const Timeline::Line& before(const Report& report, const Timeline::Line& after) {
  const auto& lines = report.before.fields;
  const auto found =
      std::find_if(lines.begin(), lines.end(), [&](auto& line) { return line.name == after.name; });
  static const Timeline::Line none{"", 0, std::string(bar_width, '.')};
  return found != lines.end() ? *found : none;
}

char letter(std::size_t field) {
  return static_cast<char>('A' + (field % 26));
}

}  // namespace

std::string as_text(const Report& report) {
  const Timeline& step = report.after;
  std::size_t widest = 0;
  for (const Timeline::Row& row : step.rows) widest = std::max(widest, row.location.size());
  std::string text = fmt::format(
      "The step at {}, {}, with {} costs. '#' updates a field; '|' is its window.\n\n  cost ",
      step.loop, report.reordered ? "reordered" : "in its own order",
      report.measured ? "measured" : "estimated");
  for (std::size_t i = 0; i < step.fields.size(); ++i) text += fmt::format(" {}", letter(i));
  for (const Timeline::Row& row : step.rows) {
    text += row.heading && row.fraction < 0.005 ? "\n       "
                                                : fmt::format("\n  {:3.0f}% ", 100 * row.fraction);
    for (const char mark : row.marks) text += fmt::format(" {}", mark);
    text += fmt::format("  {:{}}  {}", row.location, widest + (2 * row.depth), row.text);
  }
  if (step.rows.empty()) text = fmt::format("The step at {}, as a run has measured it.", step.loop);
  text += "\n";
  for (std::size_t i = 0; i < step.fields.size(); ++i) {
    const Timeline::Line& field = step.fields[i];
    const Timeline::Line& old = before(report, field);
    text += fmt::format("\n{} {}: {}{}{}\n  before {:3.0f}% [{}]   after {:3.0f}% [{}]\n",
                        letter(i), field.name, field.verdict,
                        field.reason.empty()                         ? ""
                        : is_one_of(field.verdict, "proved learned") ? ", but "
                                                                     : ", as ",
                        field.reason, 100 * old.window, old.bar, 100 * field.window, field.bar);
    if (!field.limit.empty() && field.verdict != "copied")
      text += "  kept short by " + field.limit + "\n";
    if (!field.advice.empty()) text += "  to gain: " + field.advice + "\n";
  }
  return text;
}

std::string as_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  const auto rounded = [](double fraction) { return std::round(fraction * 1e4) / 1e4; };
  Json fields = Json::array();
  for (const Timeline::Line& field : report.after.fields) {
    fields.push_back(
        {{"name", field.name},
         {"verdict", field.verdict},
         {"reason",
          field.reason + (field.reason.empty() || field.advice.empty() ? "" : "; " + field.advice)},
         {"advice", field.advice},
         {"window_before", rounded(before(report, field).window)},
         {"window_after", rounded(field.window)},
         {"kept_short_by", field.limit}});
  }
  const Json whole{{"loop", report.after.loop},
                   {"reordered", report.reordered},
                   {"measured", report.measured || report.after.rows.empty()},
                   {"fields", fields}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace apio::cc
