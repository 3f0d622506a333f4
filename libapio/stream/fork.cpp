#include "stream/fork.hpp"

#include "storage/file.hpp"
#include "stream/file_set.hpp"

namespace apio::stream {
namespace {

using format::Fork;
using format::snapshot_name;

Paths branch_of(const Paths& paths, const Fork& fork) {
  return {format::branch_directory(paths.directory, fork.branch.value_or(0)), paths.run};
}

void finish(const Paths& paths, const Fork& fork) {
  storage::sync_directory(paths.directory);  // Nothing goes before the commit is durable.
  const Paths branch = branch_of(paths, fork);
  if (fork.branch) storage::make_directories(branch.directory);
  for (auto step = fork.steps.rbegin(); step != fork.steps.rend(); ++step) {
    if (*step == fork.first_new_step) continue;
    if (fork.branch) {
      move_snapshot(paths, paths, branch, *step);
    } else {
      remove_snapshot(paths, *step);
    }
  }
  if (fork.branch) storage::sync_directory(branch.directory);
  if (!fork.overwritten_parts.empty()) remove_parts(paths.file(fork.overwritten_parts));
  storage::remove(paths.file(format::start_name));
}

void undo(const Paths& paths, const Fork& fork) {
  if (!fork.branch) return;
  const Paths branch = branch_of(paths, fork);
  if (storage::exists(branch.directory)) {
    // Whatever has that name by now was put there by hand, and is not ours to replace.
    if (storage::exists(paths.file(snapshot_name(fork.first_new_step))) &&
        (storage::exists(branch.file(snapshot_name(fork.first_new_step))) ||
         storage::exists(in_transit(paths, fork.first_new_step)))) {
      return;
    }
    move_snapshot(paths, branch, paths, fork.first_new_step);
    sync_move(branch, paths);
    storage::remove(branch.file(format::branch_record_name));
    storage::sync_directory(branch.directory);
    storage::remove_if_empty(branch.directory);
  }
  if (storage::exists(paths.file("branches"))) {
    storage::sync_directory(paths.file("branches"));
    storage::remove_if_empty(paths.file("branches"));
  }
}

}  // namespace

void begin_fork(const Paths& paths, const Fork& fork) {
  const std::string record = format::to_json(fork);
  storage::replace_file(paths.file(format::journal_name), paths.temporary("journal"), record);
  storage::sync_directory(paths.directory);
  if (!fork.branch) return;
  const Paths branch = branch_of(paths, fork);
  storage::make_directories(branch.directory);
  // make_directories syncs only what it makes, and a killed run may have made "branches".
  storage::sync_directory(paths.directory);
  storage::replace_file(branch.file(format::branch_record_name), paths.temporary("record"), record);
  move_snapshot(paths, paths, branch, fork.first_new_step);
  sync_move(paths, branch);
}

void settle_fork(const Paths& paths) {
  const storage::Path journal = paths.file(format::journal_name);
  if (const auto fork = format::read_fork(journal)) {
    format::committed(*fork, paths.directory) ? finish(paths, *fork) : undo(paths, *fork);
    storage::sync_directory(paths.directory);
    storage::remove(journal);
  }
  // A journal that came back after a crash would displace later snapshots.
  storage::sync_directory(paths.directory);
}

}  // namespace apio::stream
