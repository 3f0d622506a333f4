// The figures of a report: the step's statements, and each field's window among them.
#include <algorithm>

#include "base/strings.hpp"
#include "report/report.hpp"

namespace apio::cc {
namespace {

constexpr double least_fraction = 0.002;
constexpr std::size_t bar_width = 24;
constexpr std::size_t widest_statement = 56;

class TimelineBuilder {
 public:
  TimelineBuilder(Interpreter& interpreter, Windows& windows, const Profile& profile)
      : program_(interpreter.program()),
        trace_(interpreter.trace()),
        windows_(windows),
        profile_(profile) {
    find_rows();
  }

  Timeline run(const std::vector<Finding>& findings, const std::map<Id, std::string>& copied) {
    timeline_.loop = program_.spell(start_of(profile_.time_loop()));
    std::set<std::string> names;
    for (Id field = 1; field < trace_.fields.size(); ++field) {
      if (!names.insert(trace_.fields[field].name).second) continue;
      Timeline::Line& line = timeline_.fields.emplace_back();
      line.name = trace_.fields[field].name;
      const std::vector<Window> open = windows_.of_field(field);
      line.verdict = open.empty() ? "copied" : windows_.guarded() ? "guarded" : "proved";
      if (open.empty())
        line.reason = copied.count(field) != 0 ? copied.at(field) : "no LU names it";
      for (const Finding& finding : findings) {
        if (line.verdict == "unsafe" || !contains(finding.fields, field)) continue;
        line.verdict = finding.is_error ? "unsafe" : "unproved";
        line.reason = finding.reason;
      }
      add_column(field, profile_.cover(windows_, open), line);
    }
    const auto idle = [](const Timeline::Row& row) {
      return !row.heading && row.fraction < least_fraction &&
             row.marks.find('#') == std::string::npos;
    };
    timeline_.rows.erase(std::remove_if(timeline_.rows.begin(), timeline_.rows.end(), idle),
                         timeline_.rows.end());
    return std::move(timeline_);
  }

 private:
  Location start_of(Id instance) const {
    return program_.items[trace_.instances[instance].item].start;
  }

  std::string text_at(Location location) const {
    std::string_view rest =
        std::string_view(program_.files[location.file].source->text).substr(location.offset);
    while (starts_with(rest, "#pragma")) {
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n", rest.find('\n')), rest.size()));
    }
    std::string_view line = rest.substr(0, std::min(rest.find_first_of("\r\n"), rest.find("//")));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    return line.size() <= widest_statement
               ? std::string(line)
               : std::string(line.substr(0, widest_statement - 3)) + "...";
  }

  // The statements of the loop's body. One with a directive inside is opened up, and so is a call
  // that is most of the step.
  void find_rows() {
    std::vector<double> cost(trace_.instances.size());
    std::vector<bool> opened(trace_.instances.size());
    for (Id id = 1; id < trace_.nodes.size(); ++id)
      cost[trace_.nodes[id].instance] += profile_.of(id);
    for (const Mark& mark : windows_.marks()) {
      if (mark.event.kind <= Node::Kind::lu)
        opened[trace_.instances[trace_.nodes[mark.node].instance].parent] = true;
    }
    for (Id id = trace_.instances.size(); id-- > 1;) {
      const Id parent = trace_.instances[id].parent;
      cost[parent] += cost[id];
      if (opened[id] || (cost[id] > 0.1 && cost[parent] > 0.6 && cost[parent] - cost[id] > 0.1))
        opened[parent] = true;
    }
    std::vector<std::size_t> depth(trace_.instances.size());
    row_of_.assign(trace_.instances.size(), 0);
    for (Id id = 1; id < trace_.instances.size(); ++id) {
      const Id parent = trace_.instances[id].parent;
      row_of_[id] = row_of_[parent];
      const bool shown = parent == profile_.time_loop() || (row_of_[parent] != 0 && opened[parent]);
      opened[id] = opened[id] && shown;
      if (!shown || start_of(id).file == 0) continue;
      depth[id] = parent == profile_.time_loop() ? 0 : depth[parent] + 1;
      timeline_.rows.push_back({0, "", program_.spell(start_of(id)), text_at(start_of(id)),
                                depth[id], opened[id] && cost[id] >= least_fraction});
      row_of_[id] = timeline_.rows.size();
    }
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      if (const std::size_t row = row_of_[trace_.nodes[id].instance])
        timeline_.rows[row - 1].fraction += profile_.of(id);
    }
  }

  void add_column(Id field, const std::vector<double>& cover, Timeline::Line& line) {
    std::vector<Timeline::Row>& rows = timeline_.rows;
    line.window = profile_.sum(cover, 1);
    std::vector<double> open(rows.size() + 1);
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      open[row_of_[trace_.nodes[id].instance]] += profile_.of(id) * std::min(cover[id], 1.0);
    }
    std::set<std::size_t> updating;
    for (const Id node : windows_.updaters(field))
      updating.insert(row_of_[trace_.nodes[node].instance]);
    updating.erase(0);

    std::vector<double> starts{0};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_open = open[i + 1] > 0.2 * rows[i].fraction;
      rows[i].marks += updating.count(i + 1) != 0 ? '#'
                       : rows[i].heading          ? ' '
                       : is_open                  ? '|'
                                                  : '.';
      starts.push_back(starts.back() + rows[i].fraction);
      while (static_cast<double>(line.bar.size()) + 0.5 < starts.back() * bar_width) {
        const double into = ((static_cast<double>(line.bar.size()) + 0.5) / bar_width) - starts[i];
        line.bar += into < open[i + 1] ? '=' : '.';
      }
    }
    line.bar.resize(bar_width, '.');
    if (updating.empty()) return;
    // The first update or the last, whichever is further from the others.
    const std::vector<std::size_t> all(updating.begin(), updating.end());
    const bool last = all.size() > 1 && starts[all.back()] - starts[all[all.size() - 2]] >=
                                            starts[all[1] - 1] - starts[all.front() - 1];
    const Timeline::Row& limit = rows[(last ? all.back() : all.front()) - 1];
    line.limit = limit.location + ": " + limit.text;
  }

  const Program& program_;
  const Trace& trace_;
  Windows& windows_;
  const Profile& profile_;
  Timeline timeline_;
  std::vector<std::size_t> row_of_;  // By instance: 1 + the index of its row.
};

}  // namespace

Timeline make_timeline(Interpreter& interpreter, Windows& windows, const Profile& profile,
                       const std::vector<Finding>& findings,
                       const std::map<Id, std::string>& copied) {
  return TimelineBuilder(interpreter, windows, profile).run(findings, copied);
}

}  // namespace apio::cc
