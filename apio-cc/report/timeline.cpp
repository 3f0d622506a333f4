// Works out the figures that a report shows.
#include "report/report.hpp"

namespace apio::cc {
namespace {

constexpr double least_fraction = 0.002;
constexpr std::size_t widest_statement = 56;

class TimelineBuilder {
 public:
  explicit TimelineBuilder(Analysis& analysis) : analysis_(analysis) { find_rows(); }

  Timeline run(const Placement& placement) {
    timeline_.loop = program_.file_and_line(start_of(profile_.time_loop()));
    std::set<std::string> names;
    for (Id field = 1; field < trace_.fields.size(); ++field) {
      if (!names.insert(trace_.fields[field].name).second) continue;
      Timeline::Line& line = timeline_.fields.emplace_back();
      line.name = trace_.fields[field].name;
      const std::vector<Window> open = windows_.of_field(field);
      line.is_named = trace_.fields[field].literals.size() == 1;
      add_column(field, profile_.cover(open), line);
      judge(analysis_, field, placement, !open.empty(), line);
    }
    const auto idle = [](const Timeline::Row& row) {
      return !row.heading && row.fraction < least_fraction &&
             row.marks.find('#') == std::string::npos;
    };
    erase_if(timeline_.rows, idle);
    return std::move(timeline_);
  }

 private:
  Location start_of(Id instance) const {
    return program_.items[trace_.instances[instance].item].start;
  }

  std::string text_at(Location location) const {
    std::string_view rest =
        std::string_view(program_.source_of(location).text).substr(location.offset);
    while (starts_with(rest, "#pragma")) {
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n", rest.find('\n')), rest.size()));
    }
    std::string_view line = rest.substr(0, std::min(rest.find_first_of("\r\n"), rest.find("//")));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    return line.size() <= widest_statement
               ? std::string(line)
               : std::string(line.substr(0, widest_statement - 3)) + "...";
  }

  // Makes a row for each statement of the loop's body. The statements inside one get rows too if it
  // holds a directive, or is most of the step.
  void find_rows() {
    std::vector<double> cost(trace_.instances.size());
    std::vector<bool> opened(trace_.instances.size());
    for (Id id = 1; id < trace_.nodes.size(); ++id)
      cost[trace_.nodes[id].instance] += profile_.of(id);
    for (const Mark& mark : windows_.marks()) {
      if (mark.event.is_directive()) opened[trace_.instance_of(mark.node).parent] = true;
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
      timeline_.rows.push_back({0, "", program_.file_and_line(start_of(id)), text_at(start_of(id)),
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
    // The window is kept short by the first update or the last, whichever is further from the rest.
    const std::vector<std::size_t> all(updating.begin(), updating.end());
    const bool last = all.size() > 1 && starts[all.back()] - starts[all[all.size() - 2]] >=
                                            starts[all[1] - 1] - starts[all.front() - 1];
    const Timeline::Row& limit = rows[(last ? all.back() : all.front()) - 1];
    line.limit = limit.location + ": " + limit.text;
  }

  Analysis& analysis_;
  const Program& program_ = analysis_.program;
  const Trace& trace_ = analysis_.trace;
  Windows& windows_ = analysis_.windows;
  const Profile& profile_ = analysis_.profile;
  Timeline timeline_;
  std::vector<std::size_t> row_of_;  // By instance: 1 + the index of its row.
};

}  // namespace

Timeline make_timeline(Analysis& analysis, const Placement& placement) {
  return TimelineBuilder(analysis).run(placement);
}

}  // namespace apio::cc
