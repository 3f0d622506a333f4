#include "series/publisher.hpp"

#include <algorithm>
#include <utility>

#include "series/recovery.hpp"
#include "series/snapshot_files.hpp"

namespace apio::series {

using base::Code;
using format::snapshot_name;

namespace {

// The job that has taken the lock may be recovering this one's snapshots. So each loses its own
// file first, after which that job cannot commit it, and subfiles that have a name are left alone.
bool is_busy(const std::optional<base::Failure>& failure) {
  return failure && failure->code() == Code::busy;
}

}  // namespace

Publisher::Publisher(Directory& directory, Note note)
    : directory_(directory), paths_(directory.paths()), note_(std::move(note)) {
  recover();
}

std::optional<base::Failure> Publisher::close(bool leave_unfinished) {
  std::optional<base::Failure> unsettled;
  const auto unlocked = base::attempt([&] { directory_.require_lock(); });
  if (!unlocked) {
    unsettled = base::attempt([&] { directory_.settle(); });
  } else {
    has_start_file_ = false;  // Any that is there now is the other job's.
  }
  if (leave_unfinished) return unsettled;
  base::attempt([&] {
    if (is_busy(unlocked)) {
      for (const Unfinished& snapshot : find_unfinished(paths_.directory)) {
        if (snapshot.paths.run == paths_.run) storage::remove(snapshot.file);
      }
    }
    remove_hidden_files(paths_, [&](const HiddenName& name) { return name.run == paths_.run; });
    forget_start();
  });
  return unsettled;
}

// The dead job's own choice of `existing` holds for its snapshots.
void Publisher::recover() {
  if (const auto record = read_branching(paths_.file(start_name))) {
    start_ = {record->first_new_step, record->restored_step,
              record->branch ? Existing::branch : Existing::replace};
    has_start_file_ = true;
  }
  for (const Unfinished& snapshot : find_unfinished(paths_.directory)) {
    // If later snapshots have been published, this one was reported as lost, and stays lost.
    const std::vector<std::int64_t> steps = list_steps(paths_.directory);
    if (!start_ && !steps.empty() && snapshot.header.step <= steps.back()) {
      remove_temporary(paths_, snapshot.file);
      continue;
    }
    const std::optional<format::Header> header = finish(snapshot);
    if (!header) continue;
    const Outcome outcome = publish(snapshot.file, *header, [](std::int64_t) {});
    if (outcome.late) throw base::Failure(*outcome.late);
    note_(fmt::format("finished the snapshot of step {}, which an earlier job had written",
                      header->step));
  }
  start_.reset();
  forget_start();
}

std::vector<std::int64_t> Publisher::displaced_from(std::int64_t step) const {
  std::vector<std::int64_t> steps = list_steps(paths_.directory);
  steps.erase(steps.begin(), std::lower_bound(steps.begin(), steps.end(), step));
  if (!steps.empty() && start_->existing == Existing::refuse) {
    base::fail(Code::exists,
               "'{}' has snapshots of steps {} to {}, which a run from step {} would overwrite or "
               "precede, and existing=refuse; restore the newest, or use existing=branch",
               paths_.directory, steps.front(), steps.back(), step);
  }
  return steps;
}

void Publisher::start_series(const SeriesStart& start) {
  // A lost snapshot that could not be removed must go now, or the next job would recover it as one
  // of the new series.
  if (discard_failed_) {
    remove_hidden_files(paths_, [](const HiddenName& name) { return name.serial.has_value(); });
    storage::sync_directory(paths_.directory);
    discard_failed_ = false;
  }
  start_ = start;
  start_recorded_ = false;
  if (start.existing == Existing::refuse) displaced_from(start.first_step);
}

void Publisher::record_start() {
  if (start_recorded_) return;
  directory_.require_lock();
  if (displaced_from(start_->first_step).empty()) {
    forget_start();
  } else {
    Branching record{std::nullopt, start_->restored_step, start_->first_step, 0, {}, ""};
    if (start_->existing == Existing::branch) record.branch = 0;
    has_start_file_ = true;
    storage::replace_file(paths_.file(start_name), paths_.temporary("start"), to_json(record));
    storage::sync_directory(paths_.directory);
  }
  start_recorded_ = true;
}

void Publisher::forget_start() {
  if (!has_start_file_) return;
  // The removal of unfinished snapshots must be durable before that of their start record.
  storage::sync_directory(paths_.directory);
  storage::remove(paths_.file(start_name));
  storage::sync_directory(paths_.directory);
  has_start_file_ = false;
}

std::optional<Branching> Publisher::branching_for(const format::Header& header) {
  Branching branching{std::nullopt,
                      start_->restored_step,
                      header.step,
                      header.own_checksum,
                      displaced_from(std::min(start_->first_step, header.step)),
                      ""};
  if (branching.steps.empty()) {
    forget_start();
    return std::nullopt;
  }
  if (start_->existing == Existing::branch) {
    branching.branch = next_branch(paths_.directory);
  } else {
    branching.overwritten_subfiles =
        subfiles_of(paths_.file(snapshot_name(header.step)), header.step);
  }
  return branching;
}

void Publisher::note_displaced(const Branching& branching) const {
  const std::string which =
      branching.steps.size() == 1
          ? fmt::format("the stored snapshot of step {}", branching.steps[0])
          : fmt::format("{} stored snapshots, of steps {} to {}", branching.steps.size(),
                        branching.steps.front(), branching.steps.back());
  const std::string fate =
      branching.branch
          ? fmt::format("moved to '{}'", branch_directory(paths_.directory, *branching.branch))
          : "deleted, since existing=replace";
  note_(fmt::format("step {} displaces {}: {}", branching.first_new_step, which, fate));
}

void Publisher::discard(const storage::Path& file, const storage::Path& subfiles) {
  const bool taken_over = is_busy(base::attempt([&] { directory_.require_lock(); }));
  if (base::attempt([&] { taken_over ? storage::remove(file) : remove_temporary(paths_, file); }))
    discard_failed_ = true;
  if (!subfiles.empty()) base::attempt([&] { remove_subfiles(subfiles); });
}

Publisher::Outcome Publisher::publish(const storage::Path& file, const format::Header& header,
                                      const BeforeDisplacing& before_displacing) {
  directory_.settle();
  std::optional<Branching> branching;
  try {
    if (start_) branching = branching_for(header);
    if (branching) {
      before_displacing(branching->steps.front());
      directory_.begin_branching(*branching);
    }
    storage::rename(file, paths_.file(snapshot_name(header.step)));
  } catch (...) {
    base::attempt([&] { directory_.settle(); });
    throw;
  }
  start_.reset();
  if (branching) {
    has_start_file_ = false;  // Settling removes it.
    note_displaced(*branching);
  }
  return {branching && branching->branch, base::attempt([&] {
            storage::sync_directory(paths_.directory);
            directory_.settle();
          })};
}

}  // namespace apio::series
