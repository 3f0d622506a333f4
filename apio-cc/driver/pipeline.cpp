#include "driver/pipeline.hpp"

#include <algorithm>
#include <memory>

#include "base/files.hpp"
#include "report/report.hpp"
#include "schedule/costs.hpp"
#include "schedule/schedule.hpp"
#include "windows/placement.hpp"

namespace apio::cc {
namespace {

// With no measurement, writing all the fields is taken to last so much of a step.
constexpr double usual_writing = 0.5;

// One run of the program, in the order that it has now.
struct Results {
  Results(const Program& program, bool with_points)
      : interpreter(program, with_points),
        windows(interpreter.run()),
        profile(interpreter),
        points(interpreter),
        findings(check(interpreter, windows)) {}

  Interpreter interpreter;
  Windows windows;
  Profile profile;
  InsertionPoints points;
  std::vector<Finding> findings;
};

class Analysis {
 public:
  Analysis(Program& program, const AnalysisOptions& options)
      : program_(program), options_(options) {
    if (!options.costs.empty()) costs_ = read_costs(options.costs);
  }

  Outcome run() {
    results_ = std::make_unique<Results>(program_, options_.concerns_every_source());
    const auto& findings = results_->findings;
    outcome_.diagnostics = diagnostics(program_, findings, options_.strict);
    outcome_.failed = any_of(findings, [&](const Finding& finding) {
      return finding.own && (finding.is_error || options_.strict);
    });
    if (options_.measure && results_->windows.guarded()) {
      throw Failure("--apio-measure needs libapio's report.json, which OpenFOAM does not write");
    }
    const Id loop = results_->profile.time_loop();
    if (!options_.concerns_every_source() || loop == 0) return std::move(outcome_);

    const Trace& trace = results_->interpreter.trace();
    const bool reports = !options_.report.empty() &&
                         program_.is_own(program_.items[trace.instances[loop].item].start);
    blocks_ = find_blocks(results_->interpreter, results_->points, results_->profile,
                          results_->windows.guarded());
    use_measurements();
    if (reports) report_.before = timeline();
    if (!outcome_.failed) rewrite();
    if (reports) {
      report_.after = timeline();
      outcome_.report = options_.report == "json" ? as_json(report_) : as_text(report_);
    }
    return std::move(outcome_);
  }

 private:
  Timeline timeline() {
    return make_timeline(results_->interpreter, results_->windows, results_->profile,
                         results_->findings, copied_);
  }
  bool is_own(const Block& block) const { return program_.is_own({block.file, 0}); }

  void rewrite() {
    if (!options_.schedule.empty() && program_.unsupported.empty()) schedule();
    for (const Block& block : blocks_) {
      if (options_.measure && is_own(block)) add_timers(program_, block, outcome_.edits);
    }
    if (options_.auto_place) place();
  }

  void use_measurements() {
    std::vector<std::pair<Ids, double>> seconds;
    for (const Block& block : blocks_) {
      for (const Segment& segment : block.segments) {
        const auto found = costs_.segments.find(segment.name);
        if (segment.timed && found != costs_.segments.end())
          seconds.emplace_back(segment.items, found->second);
      }
    }
    report_.measured = !seconds.empty();
    if (report_.measured) step_seconds_ = results_->profile.measure(seconds);
    if (!report_.measured && !options_.costs.empty()) {
      outcome_.diagnostics +=
          program_.diagnostic({}, "warning",
                              "'" + options_.costs +
                                  "' has no times for this step, so its costs are estimated; run a "
                                  "build of the same source with --apio-measure");
    }
  }

  // As profile of a step, for the fields that have or may get a window.
  std::map<Id, double> write_times() {
    const Table<Field>& fields = results_->interpreter.trace().fields;
    std::map<Id, double> times;
    double bytes = 0;
    for (Id field = 1; field < fields.size(); ++field) {
      if (options_.auto_place || !results_->windows.of_field(field).empty())
        bytes += times[field] = fields[field].bytes_per_cell;
    }
    for (auto& [field, time] : times) {
      const auto measured = costs_.write_times.find(fields[field].name);
      time = step_seconds_ > 0 && measured != costs_.write_times.end()
                 ? measured->second / step_seconds_
                 : usual_writing * time / bytes;
    }
    return times;
  }

  void schedule() {
    const std::map<Id, double> times = write_times();
    std::vector<Order> orders;
    bool moves = false;
    for (const Block& block : blocks_) {
      orders.push_back(choose_order(results_->interpreter, results_->windows, results_->profile,
                                    block, times,
                                    options_.schedule == "paper" ? paper_order : best_order));
      moves = moves || !std::is_sorted(orders.back().begin(), orders.back().end());
    }
    if (!moves) return;
    for (std::size_t i = 0; i < blocks_.size(); ++i) reorder(program_, blocks_[i], orders[i]);
    auto reordered = std::make_unique<Results>(program_, true);
    // An FU of a moving field also releases its earlier buffer, which no dependence shows.
    const auto errors = [](const Results& results) {
      return std::count_if(results.findings.begin(), results.findings.end(),
                           [](auto& each) { return each.is_error; });
    };
    report_.reordered = reordered->findings.size() <= results_->findings.size() &&
                        errors(*reordered) <= errors(*results_);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (!report_.reordered) {
        std::sort(orders[i].begin(), orders[i].end());
        reorder(program_, blocks_[i], orders[i]);
      }
      if (is_own(blocks_[i])) add_moves(program_, blocks_[i], orders[i], outcome_.edits);
    }
    if (!report_.reordered) return;
    results_ = std::move(reordered);
    if (report_.measured) use_measurements();
  }

  // The check has the last word on what was placed.
  void place() {
    const std::size_t marks = results_->windows.marks().size();
    TextEdits edits = outcome_.edits;
    copied_ = place_directives(results_->interpreter, results_->windows, results_->points,
                               results_->profile, edits);
    for (const Finding& finding : check(results_->interpreter, results_->windows)) {
      if (!finding.placed) continue;
      results_->windows.keep_marks(marks);
      for (Id field = 1; field < results_->interpreter.trace().fields.size(); ++field)
        copied_.emplace(field, finding.reason);
      return;
    }
    outcome_.edits = std::move(edits);
  }

  Program& program_;
  const AnalysisOptions& options_;
  MeasuredCosts costs_;
  double step_seconds_ = 0;
  std::unique_ptr<Results> results_;
  std::vector<Block> blocks_;
  std::map<Id, std::string> copied_;
  Report report_;
  Outcome outcome_;
};

}  // namespace

Outcome analyse(Program& program, const AnalysisOptions& options) {
  try {
    return Analysis(program, options).run();
  } catch (const TooComplex&) {
    Outcome outcome;
    outcome.failed = options.strict;
    outcome.diagnostics =
        program.diagnostic({1, 0}, options.strict ? "error" : "warning",
                           "the program is too large to follow, so no window is proved and nothing "
                           "is placed or moved; libapio's guard still watches each window");
    return outcome;
  }
}

}  // namespace apio::cc
