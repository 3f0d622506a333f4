#include "driver/build.hpp"

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <iostream>

#include "driver/copies.hpp"
#include "driver/directives.hpp"
#include "driver/plan.hpp"
#include "wrapper/scan.hpp"

namespace apio::cc {
namespace {

namespace fs = std::filesystem;

// A source of the command, before Clang has seen it.
struct Input {
  const Argument* argument;
  Sighting sighting;
};

// Whether a source in a language that cannot be rewritten is free of directives.
bool accepts_unread(const Argument& input) {
  const Source source(input_name(input), read_input(input));
  for (const Directive& directive : source.directives) {
    std::cerr << source.error_at(directive.begin,
                                 "apio-cc rewrites only C and C++ source that is not yet "
                                 "preprocessed, and this is '" +
                                     input.language + "'");
  }
  return source.directives.empty();
}

Words rewritten_command(const Command& command, const std::vector<Job>& jobs) {
  Words words = command.compiler;
  for (const Argument& argument : command.arguments) {
    Words replacement = argument.words;
    for (const Job& job : jobs) {
      if (job.input == &argument && !job.copies.empty()) {
        replacement = argument.value == "-" && !command.has("-x") ? Words{"-x", "c"} : Words{};
        replacement.push_back(job.copies.at(0));
      } else if (argument.role == Role::forced_include &&
                 forced_include(argument, job) != argument.words) {
        if (jobs.size() > 1) {
          throw Failure("'" + argument.name + " " + argument.value +
                        "' leads to a directive, so compile one source at a time");
        }
        replacement = forced_include(argument, job);
      }
    }
    append(words, replacement);
  }
  return words;
}

// A plan names files by their paths, since any command may have made it.
std::string with_own_names(std::string text, const Unit& unit) {
  text.insert(0, "\n");
  for (const FileId id : users_files(unit)) {
    replace_all(text, "\n" + unit.files[id].path + ":", "\n" + unit.files[id].source.name + ":");
  }
  return text.substr(1);
}

class Build {
 public:
  Build(const Invocation& invocation, std::vector<Input> inputs)
      : invocation_(invocation), inputs_(std::move(inputs)) {
    for (const Input& input : inputs_) {
      SourceCommand& source = sources_.emplace_back(fs::current_path(), command_, *input.argument);
      const std::string& given = input.argument->value;
      if (!is_file(given) || is_one_of(given, "- /dev/stdin"))
        source.text = read_input(*input.argument);
    }
    if (analyses_ && !options_.costs.empty())
      dependencies_.files.push_back(real_path(options_.costs));
    if (analyses_ && !options_.costs.empty() && options_.auto_place) adopt_run();
    planner_.emplace(invocation, run_ ? &*run_ : nullptr, scratch_);
  }

  int run() {
    if (leaves_alone()) return compile(command_, invocation_.words, {}, dependencies_);
    std::vector<Job> jobs;
    const Modules modules = planner_->store().get(sources_);
    bool sound = true;
    for (std::size_t i = 0; i < modules.size(); ++i) {
      read_texts(*modules[i]);
      Job& job = jobs.emplace_back(Job{inputs_[i].argument, *modules[i]});
      if (inputs_[i].sighting.directive)
        sound = rewrite_directives(command_, job, scratch_) && sound;
    }
    if (!sound || (analyses_ && !follow_plans(jobs))) return 1;
    if (invocation_.emit) {
      for (const Job& job : jobs) write_all(STDOUT_FILENO, flatten(job.unit, job.edits));
      return 0;
    }
    Originals originals;
    for (Job& job : jobs) write_job(job, scratch_, originals);
    if (originals.empty()) return compile(command_, invocation_.words, originals, dependencies_);
    Words words = rewritten_command(command_, jobs);
    append(words, prefix_maps(command_, originals, jobs.front().module.clang));
    const auto is_c = [](const Job& job) { return job.input->language == "c"; };
    // A site may come before a declaration.
    if ((probes_ || run_) && all_of(jobs, is_c))
      words.emplace_back("-Wno-declaration-after-statement");
    return compile(command_, words, originals, dependencies_);
  }

 private:
  void adopt_run() {
    run_ = read_learned_run(options_.costs);
    if (!run_) return;
    if (run_->step_begins_after.empty()) {
      throw Failure("'" + options_.costs +
                    "' has learned nothing: the measured run needs at least " +
                    "three steps, and the option learn must not be off");
    }
    bool known = false;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const SourceCommand& source = sources_[i];
      const std::string contents = digest(source.text ? *source.text : read_file(source.path));
      known = run_->adopt(source.path, contents, inputs_[i].sighting.step) || known;
    }
    if (known) follow_build(run_->sources, sources_.front());
    if (!known) foreign_ = std::exchange(run_, std::nullopt).has_value();
  }

  bool shares_plan() const { return inputs_.size() == 1 && planner_->has_database(); }

  // The shared plan's entry for the one source, or null if it is in none of the programs.
  const SourcePlan* shared_entry() {
    const auto& all = planner_->shared_plan().sources;
    const auto found = all.find(sources_.front().path);
    return found != all.end() ? &found->second : nullptr;
  }

  // Whether the sources can be compiled as they are, without even being lowered.
  bool leaves_alone() {
    const auto has_directive = [](const Input& input) { return input.sighting.directive; };
    const auto has_step = [](const Input& input) { return input.sighting.step; };
    if (invocation_.emit || probes_ || run_ || any_of(inputs_, has_directive)) return false;
    if (!shares_plan()) return !planner_->has_database() && !any_of(inputs_, has_step);
    const SourcePlan* entry = shared_entry();
    if (entry != nullptr ? !entry->is_idle() : any_of(inputs_, has_step)) return false;
    depend_on_trigger();
    return true;
  }

  void depend_on_trigger() {
    const std::string trigger = planner_->trigger_of(sources_.front().path);
    if (trigger.empty()) return;
    if (!is_file(trigger)) {
      // As old as the source, or Ninja would take it for a change during the command.
      write_file(trigger, "");
      std::error_code ignored;
      fs::last_write_time(trigger, fs::last_write_time(sources_.front().path, ignored), ignored);
    }
    dependencies_.optional_files.push_back(trigger);
  }

  // Sources with a main each are separate programs, which the command only compiles.
  bool follow_plans(std::vector<Job>& jobs) {
    Modules own;
    for (Job& job : jobs) {
      own.push_back(&job.module);
      if (run_) require_unchanged(job.module, *run_);
      if (foreign_ && job.module.has_steps && job.module.has_main) {
        throw Failure("'" + options_.costs +
                      "' is from another program: its measured build did not have '" +
                      job.unit.files.front().source.name + "'");
      }
    }
    const auto matters = [&](const Module* module) {
      return module->has_directive || (module->has_steps && options_.concerns_every_source());
    };
    if (!options_.concerns_every_source() && !any_of(own, matters)) return true;
    if (shares_plan()) {
      const Plan& shared = planner_->shared_plan();
      const SourcePlan* entry = shared_entry();
      const bool idle = (entry == nullptr || entry->is_idle()) && !matters(own.front());
      const bool fits = entry != nullptr && entry->key == sources_.front().key();
      if (idle) depend_on_trigger();
      return follow(jobs.front(), idle || fits ? shared : planner_->own_plan(own),
                    shared.amendments, !idle);
    }
    const bool apart = std::count_if(own.begin(), own.end(), std::mem_fn(&Module::has_main)) > 1;
    std::optional<Plan> plan;
    bool sound = true;
    for (Job& job : jobs) {
      if (apart || !plan) plan = planner_->own_plan(apart ? Modules{&job.module} : own);
      sound = follow(job, *plan, plan->amendments, true) && sound;
    }
    return sound;
  }

  // Returns false after an error.
  bool follow(Job& job, const Plan& plan, const Amendments& amendments, bool rests_on_all) {
    const auto found = plan.sources.find(job.module.source.path);
    const SourcePlan& mine = found != plan.sources.end() ? found->second : SourcePlan();
    std::cerr << with_own_names(mine.diagnostics, job.unit);
    // Standard output may be taken by the source text.
    (invocation_.emit || command_.has("-E") ? std::cerr : std::cout) << mine.report << std::flush;
    for (FileId id = 0; id < job.unit.files.size(); ++id) {
      const auto edits = mine.edits.find(job.unit.files[id].path);
      if (edits != mine.edits.end()) append(job.edits[id], edits->second);
    }
    if (rests_on_all && (planner_->has_database() || inputs_.size() > 1))
      append(dependencies_.files, plan.files_read);
    if (!ends_with(job.input->language, "-header")) edit_sites(job, amendments);
    return !mine.failed;
  }

  void edit_sites(Job& job, const Amendments& amendments) const {
    const std::vector<ProbeSite>& sites = job.module.sites;
    if (probes_) {
      insert_at_sites(job.unit, sites, probes(sites), job.edits);
      insert_description(job.unit, description_of(job.module), job.edits);
    }
    if (run_) insert_at_sites(job.unit, sites, learned_marks(sites, *run_, amendments), job.edits);
  }

  const Invocation& invocation_;
  const Command& command_ = invocation_.command;
  const AnalysisOptions& options_ = invocation_.analysis;
  const bool analyses_ = !command_.lists_dependencies();
  // What is learned from a reordered step would not hold for the source.
  const bool probes_ = analyses_ && options_.measure && options_.schedule.empty();
  std::vector<Input> inputs_;
  std::vector<SourceCommand> sources_;  // One for each of those.
  std::optional<LearnedRun> run_;
  bool foreign_ = false;  // There is a run, but its build had none of the sources.
  TemporaryDirectory scratch_;
  std::optional<Planner> planner_;
  Dependencies dependencies_;
};

}  // namespace

int build(const Invocation& invocation) {
  const Command& command = invocation.command;
  const bool wants_all =
      invocation.analysis.concerns_every_source() && !command.lists_dependencies();
  std::vector<Input> inputs;
  bool needed = invocation.emit;
  bool sound = true;
  for (const Argument& argument : command.arguments) {
    if (!is_c_family(argument)) continue;
    const Sighting sighting = scan(command, argument);
    if (is_rewritable(argument)) {
      inputs.push_back({&argument, sighting});
      needed = needed || sighting.directive || (wants_all && !sighting.preprocessed);
    } else if (sighting.directive) {
      sound = accepts_unread(argument) && sound;
    }
  }
  if (!sound) return 1;
  if (!needed) exec(invocation.words);
  if (inputs.empty()) throw Failure("--apio-emit needs a C or C++ source");
  try {
    return Build(invocation, std::move(inputs)).run();
  } catch (const LoweringFailed&) {
    return 1;
  }
}

}  // namespace apio::cc
