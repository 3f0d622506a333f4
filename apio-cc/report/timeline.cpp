// The figures of a report: the step's statements, and each field's window among them.
#include <algorithm>

#include "base/strings.hpp"
#include "report/report.hpp"

namespace apio::cc {
namespace {

constexpr double least_share = 0.002;
constexpr std::size_t bar_width = 24;
constexpr std::size_t widest_statement = 56;

class Painter {
 public:
  Painter(Interpreter& interpreter, Windows& windows, const Shares& shares)
      : program_(interpreter.program()),
        trace_(interpreter.trace()),
        windows_(windows),
        shares_(shares) {
    find_rows();
  }

  Picture run(const std::vector<Finding>& findings, const std::map<Id, std::string>& copied) {
    picture_.loop = program_.spell(start_of(shares_.time_loop()));
    std::set<std::string> names;
    for (Id field = 1; field < trace_.fields.size(); ++field) {
      if (!names.insert(trace_.fields[field].name).second) continue;
      Picture::Line& line = picture_.fields.emplace_back();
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
      paint(field, shares_.cover(windows_, open), line);
    }
    const auto idle = [](const Picture::Row& row) {
      return !row.heading && row.share < least_share && row.marks.find('#') == std::string::npos;
    };
    picture_.rows.erase(std::remove_if(picture_.rows.begin(), picture_.rows.end(), idle),
                        picture_.rows.end());
    return std::move(picture_);
  }

 private:
  Spot start_of(Id visit) const { return program_.passages[trace_.visits[visit].passage].start; }

  std::string text_at(Spot spot) const {
    std::string_view rest =
        std::string_view(program_.files[spot.file].source->text).substr(spot.offset);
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
    std::vector<double> cost(trace_.visits.size());
    std::vector<bool> opened(trace_.visits.size());
    for (Id id = 1; id < trace_.nodes.size(); ++id) cost[trace_.nodes[id].visit] += shares_.of(id);
    for (const Mark& mark : windows_.marks()) {
      if (mark.event.kind <= Node::Kind::lu)
        opened[trace_.visits[trace_.nodes[mark.node].visit].parent] = true;
    }
    for (Id id = trace_.visits.size(); id-- > 1;) {
      const Id parent = trace_.visits[id].parent;
      cost[parent] += cost[id];
      if (opened[id] || (cost[id] > 0.1 && cost[parent] > 0.6 && cost[parent] - cost[id] > 0.1))
        opened[parent] = true;
    }
    std::vector<std::size_t> depth(trace_.visits.size());
    row_of_.assign(trace_.visits.size(), 0);
    for (Id id = 1; id < trace_.visits.size(); ++id) {
      const Id parent = trace_.visits[id].parent;
      row_of_[id] = row_of_[parent];
      const bool shown = parent == shares_.time_loop() || (row_of_[parent] != 0 && opened[parent]);
      opened[id] = opened[id] && shown;
      if (!shown || start_of(id).file == 0) continue;
      depth[id] = parent == shares_.time_loop() ? 0 : depth[parent] + 1;
      picture_.rows.push_back({0, "", program_.spell(start_of(id)), text_at(start_of(id)),
                               depth[id], opened[id] && cost[id] >= least_share});
      row_of_[id] = picture_.rows.size();
    }
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      if (const std::size_t row = row_of_[trace_.nodes[id].visit])
        picture_.rows[row - 1].share += shares_.of(id);
    }
  }

  void paint(Id field, const std::vector<double>& cover, Picture::Line& line) {
    std::vector<Picture::Row>& rows = picture_.rows;
    line.window = shares_.sum(cover, 1);
    std::vector<double> open(rows.size() + 1);
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      open[row_of_[trace_.nodes[id].visit]] += shares_.of(id) * std::min(cover[id], 1.0);
    }
    std::set<std::size_t> updating;
    for (const Id node : windows_.updaters(field))
      updating.insert(row_of_[trace_.nodes[node].visit]);
    updating.erase(0);

    std::vector<double> starts{0};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_open = open[i + 1] > 0.2 * rows[i].share;
      rows[i].marks += updating.count(i + 1) != 0 ? '#'
                       : rows[i].heading          ? ' '
                       : is_open                  ? '|'
                                                  : '.';
      starts.push_back(starts.back() + rows[i].share);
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
    const Picture::Row& limit = rows[(last ? all.back() : all.front()) - 1];
    line.limit = limit.place + ": " + limit.text;
  }

  const Program& program_;
  const Trace& trace_;
  Windows& windows_;
  const Shares& shares_;
  Picture picture_;
  std::vector<std::size_t> row_of_;  // By visit: 1 + the index of its row.
};

}  // namespace

Picture draw(Interpreter& interpreter, Windows& windows, const Shares& shares,
             const std::vector<Finding>& findings, const std::map<Id, std::string>& copied) {
  return Painter(interpreter, windows, shares).run(findings, copied);
}

}  // namespace apio::cc
