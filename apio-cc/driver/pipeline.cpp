#include "driver/pipeline.hpp"

#include <functional>

#include "report/report.hpp"
#include "schedule/costs.hpp"
#include "schedule/schedule.hpp"
#include "windows/learned.hpp"

namespace apio::cc {
namespace {

// With no measurement, writing all the fields is taken to last this fraction of a step.
constexpr double usual_writing = 0.5;
// A proved window is taken if the learned one is longer by no more than this part of itself.
constexpr double worth_a_proof = 0.03;

class Pipeline {
 public:
  Pipeline(Program& program, const AnalysisOptions& options, const LearnedRun* run)
      : program_(program), options_(options), run_(run) {
    if (!options.costs.empty()) costs_ = read_costs(options.costs);
  }

  Outcome run() {
    try {
      analysis_ = std::make_unique<Analysis>(program_, settings());
      use_analysis();
    } catch (const TooComplex&) {
      give_up();
    }
    if (run_ != nullptr && outcome_.loop_unit == 0) outcome_.loop_unit = unit_with_measured_loop();
    if (outcome_.loop_unit == 0 || options_.report.empty()) return std::move(outcome_);
    if (run_ != nullptr) add_learned(report_.after, *run_, outcome_.amendments);
    outcome_.report = options_.report == "json" ? as_json(report_) : as_text(report_);
    return std::move(outcome_);
  }

 private:
  Settings settings() const {
    return {options_.concerns_every_source(), run_ != nullptr, false, options_.strict};
  }
  bool is_own(const Block& block) const { return program_.is_own({block.file, 0}); }

  void use_analysis() {
    for (const Finding& finding : analysis_->findings) {
      const Id unit = program_.files[finding.lu.file].unit;
      if (!finding.own) continue;
      if (outcome_.diagnostics.count(unit) == 0)
        outcome_.diagnostics[unit] =
            diagnostics(program_, analysis_->findings, unit, options_.strict);
      if (finding.is_error || options_.strict) outcome_.failed.insert(unit);
    }
    if (options_.measure && analysis_->windows.guarded()) {
      throw Failure("--apio-measure needs libapio's report.json, which OpenFOAM does not write");
    }
    if (!options_.concerns_every_source()) return;
    for (Id field = 1; field < analysis_->trace.fields.size(); ++field) {
      if (!analysis_->windows.of_field(field).empty()) take(field);
    }
    const Id loop = analysis_->profile.time_loop();
    if (loop == 0) return;

    const Location start = program_.items[analysis_->trace.instances[loop].item].start;
    if (program_.is_own(start)) outcome_.loop_unit = program_.files[start.file].unit;
    const bool reports = !options_.report.empty() && outcome_.loop_unit != 0;
    blocks_ = find_blocks(*analysis_);
    use_measurements();
    if (reports) report_.before = make_timeline(*analysis_, {});
    if (outcome_.failed.count(program_.files[start.file].unit) == 0) rewrite();
    if (reports) report_.after = make_timeline(*analysis_, placement_);
  }

  // A run's marks, and probes, need no analysis.
  void give_up() {
    const char* message =
        "the program is too large to follow, so no window is proved and nothing is moved; "
        "libapio's "
        "guard still watches each window, and --apio-measure can still learn them";
    outcome_ = {};
    report_ = {};
    const bool wants_proof = options_.strict || (run_ == nullptr && !options_.measure);
    for (const Function& function : program_.functions) {
      const auto begins_step = [&](Id callee) {
        return is_one_of(program_.functions[callee].name, "apio_begin_step begin_step");
      };
      const bool is_concerned = function.has_directive || (wants_proof && !function.system &&
                                                           any_of(function.functions, begins_step));
      if (!is_concerned || !program_.units[function.unit].own) continue;
      outcome_.diagnostics.try_emplace(
          function.unit,
          program_.diagnostic(function.location, options_.strict ? "error" : "warning", message));
      if (options_.strict) outcome_.failed.insert(function.unit);
    }
  }

  Id unit_with_measured_loop() const {
    for (const BlockItem& item : program_.items) {
      if (item.has_site && ends_with(run_->step_begins_after,
                                     program_.files[item.start.file].digest.substr(0, site_digits)))
        return program_.files[item.start.file].unit;
    }
    return 0;
  }

  void take(Id field) {
    const Words& names = analysis_->trace.fields[field].literals;
    outcome_.amendments.taken.insert(names.begin(), names.end());
  }

  void rewrite() {
    if (!options_.schedule.empty() && program_.unsupported.empty()) schedule();
    // What a run has learned holds only for the order that it had.
    if (report_.reordered && run_ != nullptr) {
      for (const auto& [name, field] : run_->fields) outcome_.amendments.taken.insert(name);
      run_ = nullptr;
    }
    for (const Block& block : blocks_) {
      if (options_.measure && is_own(block)) add_timers(program_, block, outcome_.edits);
    }
    if (!options_.auto_place) return;
    const TextEdits unplaced = outcome_.edits;
    place();
    if (run_ != nullptr) return amend(*analysis_, *run_, outcome_.amendments);
    if (analysis_->trace.set_up_calls_unseen && !analysis_->trace.step_calls_unseen)
      trust_set_up(unplaced);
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
    if (!report_.measured && !options_.costs.empty() && run_ == nullptr &&
        outcome_.loop_unit != 0) {
      const char* problem =
          "' has no times for this step, so its costs are estimated; run a build of the same "
          "source with --apio-measure";
      outcome_.diagnostics[outcome_.loop_unit] +=
          program_.diagnostic({}, "warning", "'" + options_.costs + problem);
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
    auto reordered = std::make_unique<Analysis>(program_, settings());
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

  // A field whose name is not known may be any of the learned ones.
  bool beats_the_run(Id field, const std::vector<Placed>& marks) const {
    const Words& names = analysis_->trace.fields[field].literals;
    const auto is_longer = [&](const std::string& name) {
      const auto learned = run_->fields.find(name);
      return learned != run_->fields.end() && learned->second.window * (1 - worth_a_proof) >
                                                  measured_window(*analysis_, *run_, marks);
    };
    return names.empty() ? run_->fields.empty() : !any_of(names, is_longer);
  }

  // If the check finds fault with any placed directive, all are taken back.
  void place() {
    const std::size_t marks = analysis_->windows.marks().size();
    TextEdits edits = outcome_.edits;
    placement_ =
        place_directives(*analysis_, edits, [&](Id field, const std::vector<Placed>& placed) {
          return run_ == nullptr || beats_the_run(field, placed);
        });
    for (const Finding& finding : check(analysis_->execution, analysis_->windows)) {
      if (!finding.placed) continue;
      analysis_->windows.keep_marks(marks);
      for (const Id field : std::exchange(placement_.placed, {}))
        placement_.copied[field] = {finding.reason, learn_from_a_run};
      return;
    }
    for (const Id field : placement_.placed) take(field);
    outcome_.edits = std::move(edits);
  }

  double sum_of_windows() const {
    double sum = 0;
    for (Id field = 1; field < analysis_->trace.fields.size(); ++field)
      sum +=
          analysis_->profile.sum(analysis_->profile.cover(analysis_->windows.of_field(field)), 1);
    return sum;
  }

  // Tries again as if unseen code, before the time loop, left the public globals' pointers alone.
  // If it does not, a field changes in every window, which the guard's rehearsal finds at no loss.
  void trust_set_up(const TextEdits& unplaced) {
    const double proved = sum_of_windows();
    std::unique_ptr<Analysis> trusting;
    try {
      trusting = std::make_unique<Analysis>(program_, Settings{true, false, true, false});
    } catch (const TooComplex&) {
      return;
    }
    auto analysis = std::exchange(analysis_, std::move(trusting));
    TextEdits edits = std::exchange(outcome_.edits, unplaced);
    Placement placement = std::move(placement_);
    if (report_.measured) use_measurements();
    place();
    if (sum_of_windows() > proved + near_zero) return;
    analysis_ = std::move(analysis);
    outcome_.edits = std::move(edits);
    placement_ = std::move(placement);
  }

  Program& program_;
  const AnalysisOptions& options_;
  const LearnedRun* run_;
  MeasuredCosts costs_;
  double step_seconds_ = 0;
  std::unique_ptr<Analysis> analysis_;
  std::vector<Block> blocks_;
  Placement placement_;
  Report report_;
  Outcome outcome_;
};

}  // namespace

Outcome analyse(Program& program, const AnalysisOptions& options, const LearnedRun* run) {
  return Pipeline(program, options, run).run();
}

}  // namespace apio::cc
