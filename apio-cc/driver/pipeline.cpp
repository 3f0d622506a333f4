#include "driver/pipeline.hpp"

#include "report/report.hpp"
#include "schedule/costs.hpp"
#include "schedule/schedule.hpp"

namespace apio::cc {
namespace {

// With no measurement, writing all the fields is taken to last this fraction of a step.
constexpr double usual_writing = 0.5;

class Pipeline {
 public:
  Pipeline(Program& program, const AnalysisOptions& options)
      : program_(program), options_(options) {
    if (!options.costs.empty()) costs_ = read_costs(options.costs);
  }

  Outcome run() {
    analysis_ = std::make_unique<Analysis>(program_, options_.concerns_every_source());
    const auto& findings = analysis_->findings;
    outcome_.diagnostics = diagnostics(program_, findings, options_.strict);
    outcome_.failed = any_of(findings, [&](const Finding& finding) {
      return finding.own && (finding.is_error || options_.strict);
    });
    if (options_.measure && analysis_->windows.guarded()) {
      throw Failure("--apio-measure needs libapio's report.json, which OpenFOAM does not write");
    }
    const Id loop = analysis_->profile.time_loop();
    if (!options_.concerns_every_source() || loop == 0) return std::move(outcome_);

    const Location start = program_.items[analysis_->trace.instances[loop].item].start;
    const bool reports = !options_.report.empty() && program_.is_own(start);
    blocks_ = find_blocks(*analysis_);
    use_measurements();
    if (reports) report_.before = make_timeline(*analysis_, copied_);
    if (!outcome_.failed) rewrite();
    if (reports) {
      report_.after = make_timeline(*analysis_, copied_);
      outcome_.report = options_.report == "json" ? as_json(report_) : as_text(report_);
    }
    return std::move(outcome_);
  }

 private:
  bool is_own(const Block& block) const { return program_.is_own({block.file, 0}); }

  void rewrite() {
    if (!options_.schedule.empty() && program_.unsupported.empty()) schedule();
    for (const Block& block : blocks_) {
      if (options_.measure && is_own(block)) add_timers(program_, block, outcome_.edits);
    }
    if (options_.auto_place) place();
  }

  void use_measurements() {
    std::vector<Ids> groups;
    std::vector<double> seconds;
    for (const Block& block : blocks_) {
      for (const Segment& segment : block.segments) {
        const auto found = costs_.segments.find(segment.name);
        if (!segment.timed || found == costs_.segments.end()) continue;
        groups.push_back(segment.items);
        seconds.push_back(found->second);
      }
    }
    report_.measured = !seconds.empty();
    if (report_.measured) step_seconds_ = analysis_->profile.measure(groups, seconds);
    if (!report_.measured && !options_.costs.empty()) {
      const char* problem =
          "' has no times for this step, so its costs are estimated; run a build of the same "
          "source with --apio-measure";
      outcome_.diagnostics += program_.diagnostic({}, "warning", "'" + options_.costs + problem);
    }
  }

  // The time to write each field that has or may get a window, as a fraction of a step.
  std::map<Id, double> write_times() {
    const Table<Field>& fields = analysis_->trace.fields;
    std::map<Id, double> times;
    double bytes = 0;
    for (Id field = 1; field < fields.size(); ++field) {
      if (options_.auto_place || !analysis_->windows.of_field(field).empty())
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
      orders.push_back(choose_order(*analysis_, block, times,
                                    options_.schedule == "paper" ? paper_order : best_order));
      moves = moves || !std::is_sorted(orders.back().begin(), orders.back().end());
    }
    if (!moves) return;
    for (std::size_t i = 0; i < blocks_.size(); ++i) reorder(program_, blocks_[i], orders[i]);
    auto reordered = std::make_unique<Analysis>(program_, true);
    // The new order is kept only if it checks no worse. It may not, since an FU of a moving field
    // also releases its earlier buffer, which no dependence shows.
    const auto errors = [](const Analysis& analysis) {
      return std::count_if(analysis.findings.begin(), analysis.findings.end(),
                           [](auto& each) { return each.is_error; });
    };
    report_.reordered = reordered->findings.size() <= analysis_->findings.size() &&
                        errors(*reordered) <= errors(*analysis_);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (!report_.reordered) {
        std::sort(orders[i].begin(), orders[i].end());
        reorder(program_, blocks_[i], orders[i]);
      }
      if (is_own(blocks_[i])) add_moves(program_, blocks_[i], orders[i], outcome_.edits);
    }
    if (!report_.reordered) return;
    analysis_ = std::move(reordered);
    if (report_.measured) use_measurements();
  }

  // If the check finds fault with any placed directive, all are taken back.
  void place() {
    const std::size_t marks = analysis_->windows.marks().size();
    TextEdits edits = outcome_.edits;
    copied_ = place_directives(*analysis_, edits);
    for (const Finding& finding : check(analysis_->execution, analysis_->windows)) {
      if (!finding.placed) continue;
      analysis_->windows.keep_marks(marks);
      for (Id field = 1; field < analysis_->trace.fields.size(); ++field)
        copied_.emplace(field, finding.reason);
      return;
    }
    outcome_.edits = std::move(edits);
  }

  Program& program_;
  const AnalysisOptions& options_;
  MeasuredCosts costs_;
  double step_seconds_ = 0;
  std::unique_ptr<Analysis> analysis_;
  std::vector<Block> blocks_;
  std::map<Id, std::string> copied_;
  Report report_;
  Outcome outcome_;
};

}  // namespace

Outcome analyse(Program& program, const AnalysisOptions& options) {
  try {
    return Pipeline(program, options).run();
  } catch (const TooComplex&) {
    const char* message =
        "the program is too large to follow, so no window is proved and nothing is placed or "
        "moved; libapio's guard still watches each window";
    return {program.diagnostic({1, 0}, options.strict ? "error" : "warning", message),
            options.strict,
            "",
            {}};
  }
}

}  // namespace apio::cc
