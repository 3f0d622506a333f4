// apio rm
#include <algorithm>
#include <set>

#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "output.hpp"
#include "series/mesh_pruner.hpp"
#include "series/recovery.hpp"
#include "series/snapshot_files.hpp"
#include "target_directory.hpp"

namespace apio::tool {
namespace {

using base::Code;
using base::fail;

// An item that matches nothing is a mistake.
std::set<std::int64_t> choose(const std::vector<std::string>& items,
                              const std::vector<std::int64_t>& present, std::string_view what,
                              const storage::Path& directory) {
  std::set<std::int64_t> chosen;
  for (const std::string& item : items) {
    const auto [first, last] = sample::read_range(item);
    const auto begin = std::lower_bound(present.begin(), present.end(), first);
    const auto end = std::upper_bound(begin, present.end(), last);
    if (begin == end) {
      fail(Code::argument, "'{}' has no {} {}; nothing was deleted", directory, what, item);
    }
    chosen.insert(begin, end);
  }
  return chosen;
}

constexpr const char* nothing_deleted = "; nothing was deleted";

// A link is not followed, since only the link will go.
void require_idle_branch(const storage::Path& directory) {
  if (!storage::pin_unless_link(directory)) return;
  series::require_idle(directory.text(), nothing_deleted);
  if (!storage::pin_unless_link(directory / "branches")) return;
  for (const std::int64_t branch : series::branches(directory)) {
    require_idle_branch(series::branch_directory(directory, branch));
  }
}

// Whatever else a user has put there stays, and with it the directory.
void remove_branch(const storage::Path& directory, Output& output) {
  const std::optional<storage::Path> pinned = storage::pin_unless_link(directory);
  if (!pinned) return storage::remove(directory);
  {
    TargetDirectory place(*pinned);
    const series::Paths& paths = place.paths();
    if (const auto inner = storage::pin_unless_link(paths.file("branches"))) {
      for (const std::int64_t branch : series::branches(*pinned)) {
        remove_branch(*inner / std::to_string(branch), output);
      }
      storage::remove_if_empty(paths.file("branches"));
    }
    storage::remove(paths.file(series::series_file_name));
    for (const std::int64_t step : series::list_steps(*pinned)) remove_snapshot(paths, step);
    remove_hidden_files(paths);
    series::MeshPruner(paths).prune();
    if (storage::pin_unless_link(paths.file("meshes"))) {
      storage::remove_if_empty(paths.file("meshes"));
    }
    for (const std::string_view name : {std::string_view("report.json"),
                                        {"trace.json"},
                                        {xdmf::vertices_file},
                                        series::start_name,
                                        series::branch_record_name}) {
      storage::remove(paths.file(name));
    }
  }
  storage::remove_if_empty(directory);
  if (storage::exists(directory)) {
    output.line(fmt::format("'{}' stays, since it has other files than AP-IO's", directory));
  }
}

// A job that has opened a branch keeps that one's series.xmf itself.
void mend_branches(const storage::Path& directory) {
  const std::optional<storage::Path> inner = storage::pin_unless_link(directory / "branches");
  if (!inner) return;
  for (const std::int64_t number : series::branches(directory)) {
    const auto branch = storage::pin_unless_link(*inner / std::to_string(number));
    if (!branch) continue;
    if (!series::in_use(branch->text())) TargetDirectory(*branch).series_file().refresh();
    mend_branches(*branch);
  }
}

// So that a mistyped path gets no lock file.
void require_stream(const std::string& directory) {
  const auto is_ours = [](const std::string& name) {
    return series::step_of(name) || name == series::series_file_name || name == "report.json" ||
           name == series::branch_record_name;
  };
  if (!is_directory(directory)) {
    fail(Code::argument, "'{}' is a file; give its directory, and the step with --steps",
         directory);
  }
  const std::vector<std::string> names = storage::list(directory);
  if (std::none_of(names.begin(), names.end(), is_ours) && series::branches(directory).empty()) {
    fail(Code::argument, "'{}' is no stream's directory", directory);
  }
}

}  // namespace

bool rm(const Request& request, const Removal& removal) {
  if (request.paths.size() != 1) {
    fail(Code::argument, "rm takes one directory, and got {}",
         counted(request.paths.size(), "path"));
  }
  require_stream(request.paths[0]);
  series::require_idle(request.paths[0], nothing_deleted);
  TargetDirectory place(request.paths[0]);
  const series::Paths& paths = place.paths();
  const storage::Path& directory = place.directory();

  // Unfinished snapshots count too, or the next job would recover a step that was deleted.
  std::vector<std::int64_t> stored = series::list_steps(directory);
  const std::vector<series::Unfinished> unfinished = series::find_unfinished(directory);
  for (const series::Unfinished& snapshot : unfinished) stored.push_back(snapshot.header.step);
  std::sort(stored.begin(), stored.end());

  const auto steps = choose(removal.steps, stored, "step", directory);
  const auto branches = choose(removal.branches, series::branches(directory), "branch", directory);
  const std::optional<storage::Path> inner =
      branches.empty() ? std::nullopt : storage::pin_unless_link(paths.file("branches"));
  if (!branches.empty() && !inner) {
    fail(Code::argument, "'{}' is a link, which rm does not follow", paths.file("branches"));
  }
  for (const std::int64_t branch : branches) require_idle_branch(*inner / std::to_string(branch));

  Output output(request.json, "steps");
  if (!steps.empty()) place.series_file().drop_from(*steps.begin());
  for (const series::Unfinished& snapshot : unfinished) {
    if (steps.count(snapshot.header.step) != 0) remove_temporary(paths, snapshot.file);
  }
  for (const std::int64_t step : steps) {
    remove_snapshot(paths, step);
    output.item(step);
  }
  for (const std::int64_t branch : branches) remove_branch(*inner / std::to_string(branch), output);
  if (inner) storage::remove_if_empty(paths.file("branches"));
  storage::sync_directory(directory);
  // The mesh of a dead job's unfinished snapshot is still needed.
  if ((!steps.empty() || !branches.empty()) && series::find_unfinished(directory).empty()) {
    series::MeshPruner(paths).prune();
  }
  place.series_file().refresh();
  if (steps.empty() && branches.empty()) mend_branches(directory);

  const std::size_t left = series::list_steps(directory).size();
  output.line(fmt::format("deleted {} and {} branch{}; series.xmf is up to date, with {}",
                          counted(steps.size(), "snapshot"), branches.size(),
                          branches.size() == 1 ? "" : "es", counted(left, "snapshot")));
  output.finish({{"branches", branches}, {"left", left}});
  return true;
}

}  // namespace apio::tool
