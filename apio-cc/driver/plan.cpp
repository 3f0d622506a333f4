#include "driver/plan.hpp"

#include <filesystem>
#include <functional>

#include "driver/pipeline.hpp"
#include "modules/link.hpp"
#include "modules/sections.hpp"

namespace apio::cc {

namespace fs = std::filesystem;

template <class Archive>
static void serialize(Archive& archive, Span& it) {
  archive(it.begin, it.end);
}

template <class Archive>
static void serialize(Archive& archive, Edit& it) {
  archive(it.begin, it.end, it.text, it.moved);
}

template <class Archive>
static void serialize(Archive& archive, SourcePlan& it) {
  archive(it.key, it.diagnostics, it.failed, it.report, it.has_time_loop, it.edits);
}

template <class Archive>
static void serialize(Archive& archive, Plan& it) {
  archive(it.stamps, it.sources, it.amendments, it.files_read);
}

static std::string database_path(const std::string& given) {
  return given.empty() || is_file(given) ? given : path_in(given, "compile_commands.json");
}

static std::string cache_home(const std::string& database, const LearnedRun* run) {
  if (!database.empty()) return is_file(database) ? directory_of(real_path(database)) : "";
  return run != nullptr ? run->sources.front().directory : "";
}

Planner::Planner(const Invocation& invocation, const LearnedRun* run, TemporaryDirectory& scratch)
    : invocation_(invocation),
      run_(run),
      database_(database_path(invocation.database)),
      target_(database_.empty() ? "" : target_of(invocation.command, fs::current_path())),
      store_(invocation, cache_home(database_, run), scratch) {}

Database Planner::open_database(Plan& plan) {
  const std::string& costs = invocation_.analysis.costs;
  if (is_file(costs)) plan.stamps.add(real_path(costs), store_.states().contents(costs));
  std::vector<CompileCommand> commands =
      run_ != nullptr ? run_->sources : std::vector<CompileCommand>();
  if (!database_.empty()) {
    commands = read_compile_commands(database_, plan.stamps);
    plan.files_read.insert(real_path(database_));
  }
  return {commands, database_.empty() && run_ != nullptr, invocation_.include_directory, store_,
          plan.stamps};
}

// With no `own` modules, the plan is for all.
void Planner::add_program(Plan& plan, const Modules& modules, const Modules& own) {
  const AnalysisOptions& options = invocation_.analysis;
  const auto is_analysed = [&](const Module* module) {
    return module->has_directive || (module->has_steps && options.concerns_every_source());
  };
  const auto was_measured = [&](const Module* module) {
    return module->has_steps && any_of(run_->sources, [&](const CompileCommand& source) {
             return source.file == module->source.path;
           });
  };
  const LearnedRun* run = run_ != nullptr && any_of(modules, was_measured) ? run_ : nullptr;
  for (const Module* module : modules) {
    for (const FileId file : users_files(module->unit))
      plan.files_read.insert(module->unit.files[file].path);
    if (run != nullptr) require_unchanged(*module, *run);
  }
  if (!any_of(modules, is_analysed)) return;

  Program program = link(modules);
  const auto plan_of = [&](Id unit) -> SourcePlan& {
    return plan.sources[modules[unit - 1]->source.path];
  };
  for (Id unit = 1; unit < program.units.size(); ++unit) {
    program.units[unit].own = own.empty() || contains(own, modules[unit - 1]);
    plan_of(unit).key = modules[unit - 1]->source.key();
  }
  // Of two definitions of a function, a source's own is the one that counts for it.
  for (const Function& function : program.functions) {
    if (function.other_definition == 0) continue;
    plan_of(function.unit).key = plan_of(program.functions[function.other_definition].unit).key =
        "";
  }
  Outcome outcome = analyse(program, options, run);
  for (const auto& [unit, text] : outcome.diagnostics) {
    if (!includes(plan_of(unit).diagnostics, text)) plan_of(unit).diagnostics += text;
  }
  for (const Id unit : outcome.failed) plan_of(unit).failed = true;
  for (auto& [file, edits] : outcome.edits) {
    plan_of(program.files[file].unit).edits[program.files[file].path] = std::move(edits);
  }
  if (outcome.loop_unit != 0) {
    plan_of(outcome.loop_unit).has_time_loop = true;
    plan_of(outcome.loop_unit).report = outcome.report;
  }
  if (run != nullptr) plan.amendments = std::move(outcome.amendments);
}

void Planner::fill(Plan& plan, const std::vector<Modules>& programs, const Modules& own) {
  std::map<std::string, int> uses;
  for (const Modules& modules : programs) {
    add_program(plan, modules, own);
    for (const Module* module : modules) ++uses[module->source.path];
  }
  // What suits one program that links a source may not be safe in another.
  for (auto& [path, source] : plan.sources) {
    if (uses[path] < 2) continue;
    source.edits.clear();
    source.report.clear();
  }
}

Plan Planner::own_plan(const Modules& own) {
  Plan plan;
  fill(plan, open_database(plan).programs(target_, own), own);
  return plan;
}

std::string Planner::key_for(const std::string& target) const {
  const AnalysisOptions& options = invocation_.analysis;
  std::vector<Words> commands;
  if (database_.empty() && run_ != nullptr) {
    for (const CompileCommand& source : run_->sources) commands.push_back(source.words);
  }
  return pack(real_path(database_), commands, target, options.strict, options.auto_place,
              options.measure, options.schedule, options.report, real_path(options.costs),
              SourceCommand().key());
}

std::optional<Plan> Planner::stored_plan(const std::string& target) {
  Plan plan;
  FileStates states;
  if (!read_section(store_.path_for(key_for(target), ".plan"), 0, plan) ||
      !plan.stamps.hold(states))
    return std::nullopt;
  return plan;
}

std::string Planner::trigger_of(const std::string& path) const {
  return store_.lasts() ? store_.path_for(key_for(target_) + path, ".trigger") : "";
}

// A source that the plan leaves alone does not depend on the others, or every edit would rebuild
// it. An edit elsewhere may yet give it marks. It then gets them in the next build, and until then
// its fields are copied.
void Planner::pull_triggers(const Plan& plan) const {
  Plan before;
  if (!store_.lasts() || !read_section(store_.path_for(key_for(target_), ".plan"), 0, before))
    return;
  for (const auto& [path, source] : plan.sources) {
    std::error_code absent;
    if (!source.is_idle() && before.sources[path].is_idle())
      fs::last_write_time(trigger_of(path), fs::file_time_type::clock::now(), absent);
  }
}

// The libraries of a project all have one plan, which is for every main.
Plan Planner::make_shared_plan() {
  Plan plan;
  Database database = open_database(plan);
  const std::string target = database.has_main_in(target_) ? target_ : "";
  std::optional<Plan> stored = target != target_ ? stored_plan(target) : std::nullopt;
  // The commands of a parallel build share the lowering, and then one of them analyses.
  std::vector<Modules> programs = stored ? std::vector<Modules>() : database.programs(target, {});
  const FileLock lock(store_.path_for(key_for(target), ".lock"), true);
  if (!stored) stored = stored_plan(target);
  if (stored) {
    stored->stamps.add(plan.stamps);
    plan = std::move(*stored);
  } else {
    fill(plan, programs, {});
  }
  pull_triggers(plan);
  for (const std::string& each : std::set{target, target_}) {
    replace_file(store_.path_for(key_for(each), ".plan"), section(plan));
  }
  return plan;
}

const Plan& Planner::shared_plan() {
  if (!shared_) shared_ = stored_plan(target_);
  if (!shared_) shared_ = make_shared_plan();
  return *shared_;
}

}  // namespace apio::cc
