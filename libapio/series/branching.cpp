#include "series/branching.hpp"

#include "series/snapshot_files.hpp"
#include "storage/file.hpp"

namespace apio::series {
namespace {

using format::snapshot_name;

Paths branch_of(const Paths& paths, const Branching& branching) {
  return {branch_directory(paths.directory, branching.branch.value_or(0)), paths.run};
}

void finish(const Paths& paths, const Branching& branching) {
  storage::sync_directory(paths.directory);  // Nothing is moved until the new snapshot is durable.
  const Paths branch = branch_of(paths, branching);
  if (branching.branch) storage::make_directories(branch.directory);
  for (auto step = branching.steps.rbegin(); step != branching.steps.rend(); ++step) {
    if (*step == branching.first_new_step) continue;
    if (branching.branch) {
      move_snapshot(paths, paths, branch, *step);
    } else {
      remove_snapshot(paths, *step);
    }
  }
  if (branching.branch) storage::sync_directory(branch.directory);
  if (!branching.overwritten_subfiles.empty())
    remove_subfiles(paths.file(branching.overwritten_subfiles));
  storage::remove(paths.file(start_name));
}

void undo(const Paths& paths, const Branching& branching) {
  if (!branching.branch) return;
  const Paths branch = branch_of(paths, branching);
  if (storage::exists(branch.directory)) {
    // Whatever has that name by now was put there by hand, and is not ours to replace.
    if (storage::exists(paths.file(snapshot_name(branching.first_new_step))) &&
        (storage::exists(branch.file(snapshot_name(branching.first_new_step))) ||
         storage::exists(in_transit(paths, branching.first_new_step)))) {
      return;
    }
    move_snapshot(paths, branch, paths, branching.first_new_step);
    sync_move(branch, paths);
    storage::remove(branch.file(branch_record_name));
    storage::sync_directory(branch.directory);
    storage::remove_if_empty(branch.directory);
  }
  if (storage::exists(paths.file("branches"))) {
    storage::sync_directory(paths.file("branches"));
    storage::remove_if_empty(paths.file("branches"));
  }
}

}  // namespace

void begin_branching(const Paths& paths, const Branching& branching) {
  const std::string record = to_json(branching);
  storage::replace_file(paths.file(journal_name), paths.temporary("journal"), record);
  storage::sync_directory(paths.directory);
  if (!branching.branch) return;
  const Paths branch = branch_of(paths, branching);
  storage::make_directories(branch.directory);
  // make_directories syncs only what it makes, and a killed run may have made "branches".
  storage::sync_directory(paths.directory);
  storage::replace_file(branch.file(branch_record_name), paths.temporary("record"), record);
  move_snapshot(paths, paths, branch, branching.first_new_step);
  sync_move(paths, branch);
}

void settle_branching(const Paths& paths) {
  const storage::Path journal = paths.file(journal_name);
  if (const auto branching = read_branching(journal)) {
    committed(*branching, paths.directory) ? finish(paths, *branching) : undo(paths, *branching);
    storage::sync_directory(paths.directory);
    storage::remove(journal);
  }
  // A journal that came back after a crash would displace later snapshots.
  storage::sync_directory(paths.directory);
}

}  // namespace apio::series
