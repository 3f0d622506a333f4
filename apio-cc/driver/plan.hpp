// What the analysis has decided for each source. With a compilation database, the first command of
// a build makes one plan for all the sources and stores it, so that the others need only look
// theirs up.
#pragma once

#include "driver/database.hpp"
#include "learn/edits.hpp"

namespace apio::cc {

struct SourcePlan {
  bool is_idle() const { return edits.empty() && diagnostics.empty() && !has_time_loop; }

  std::string key;          // Of the command that it was made for. Empty if it must be made anew.
  std::string diagnostics;  // Files are named by their paths.
  bool failed = false;
  std::string report;
  bool has_time_loop = false;
  std::map<std::string, std::vector<Edit>> edits;  // By path.
};

struct Plan {
  Stamps stamps;
  std::map<std::string, SourcePlan> sources;  // By path.
  Amendments amendments;
  std::set<std::string> files_read;  // But for system headers.
};

class Planner {
 public:
  // `run` may be null. Without a database in the invocation, its sources stand for one.
  Planner(const Invocation& invocation, const LearnedRun* run, TemporaryDirectory& scratch);

  ModuleStore& store() { return store_; }
  bool has_database() const { return !database_.empty() || run_ != nullptr; }
  // For the sources as the database has them.
  const Plan& shared_plan();
  // A file that is touched when the shared plan first has something for the source to do.
  std::string trigger_of(const std::string& path) const;
  // For these modules of the running command.
  Plan own_plan(const Modules& own);

 private:
  Database open_database(Plan& plan);
  void fill(Plan& plan, const std::vector<Modules>& programs, const Modules& own);
  void add_program(Plan& plan, const Modules& modules, const Modules& own);
  std::string key_for(const std::string& target) const;
  std::optional<Plan> stored_plan(const std::string& target);
  Plan make_shared_plan();
  void pull_triggers(const Plan& plan) const;

  const Invocation& invocation_;
  const LearnedRun* run_;
  std::string database_;  // The path of compile_commands.json.
  std::string target_;
  ModuleStore store_;
  std::optional<Plan> shared_;
};

}  // namespace apio::cc
