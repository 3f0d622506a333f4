// Puts the windows that a run has learned into a report.
#include "report/report.hpp"

namespace apio::cc {
namespace {

std::string bar_of(const LearnedField& field) {
  std::string bar;
  const double opens = field.lus.empty() ? 1 : field.last_change.at;
  for (std::size_t i = 0; i < bar_width; ++i) {
    const double at = (static_cast<double>(i) + 0.5) / bar_width;
    bar += at >= opens || at < field.window - (1 - opens) ? '=' : '.';
  }
  return bar;
}

// The rows' costs say about when each runs.
void redraw_column(Timeline& timeline, std::size_t column, const LearnedField& field) {
  double start = 0;
  for (Timeline::Row& row : timeline.rows) {
    const double middle = start + (row.fraction / 2);
    start += row.fraction;
    row.marks.resize(timeline.fields.size(), ' ');
    if (row.heading) continue;
    const bool updates =
        any_of(field.changes_in, [&](auto& site) { return site_line(site) == row.location; });
    const bool is_open = middle < field.first_change.at || middle > field.last_change.at;
    row.marks[column] = updates ? '#' : is_open ? '|' : '.';
  }
}

void describe(Timeline::Line& line, const LearnedField& field, const Amendments& amendments) {
  const std::string first = site_line(field.first_change.site);
  const std::string last = site_line(field.last_change.site);
  line.window = field.window;
  line.bar = bar_of(field);
  line.limit = first == last ? first : first + " and " + last;
  line.verdict = field.fus.empty() ? "copied" : "learned";
  line.reason = line.advice = "";
  if (field.fus.empty()) {
    line.reason =
        "it changes right after " + first + ", where the step ends, and no FU can go between";
    line.advice = "put '#FU' before that update yourself";
  } else if (field.window < near_zero) {
    line.reason = "its window is near zero: it changes first at " + first + " and last at " + last;
    line.advice = "move work that leaves it alone to before the first change, or to after the last";
  }
  for (const auto& [site, name] : amendments.sure_writes) {
    if (name != line.name || !line.advice.empty()) continue;
    line.limit +=
        ", and by the FU for a write at " + site_line(site) + " that did not show in the run";
    line.advice = "if " + site_line(site) +
                  " writes only ghost cells, put '#pragma apio ghosts(...)' before it";
  }
}

}  // namespace

void add_learned(Timeline& timeline, const LearnedRun& run, const Amendments& amendments) {
  if (timeline.loop.empty()) timeline.loop = site_line(run.step_begins_after);
  std::vector<Timeline::Line>& lines = timeline.fields;
  for (Timeline::Line& line : lines) {
    if (line.verdict != "copied" || run.fields.count(line.name) != 0 || !line.is_named) continue;
    line.reason = "the measured run never saw it change, and " + line.reason;
    line.advice = "measure a run in which it changes, or mark it yourself";
  }
  // A field whose name the analysis does not know comes again below, under its real name.
  for (std::size_t column = lines.size(); !run.fields.empty() && column-- > 0;) {
    if (lines[column].is_named || lines[column].verdict != "copied") continue;
    lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(column));
    for (Timeline::Row& row : timeline.rows) row.marks.erase(column, 1);
  }
  for (const auto& [name, field] : run.fields) {
    if (amendments.taken.count(name) != 0) continue;
    auto line = std::find_if(lines.begin(), lines.end(),
                             [&, &name = name](auto& each) { return each.name == name; });
    if (line == lines.end()) line = lines.insert(line, {name});
    describe(*line, field, amendments);
    redraw_column(timeline, static_cast<std::size_t>(line - lines.begin()), field);
  }
}

}  // namespace apio::cc
