#include "stream/directory.hpp"

#include <algorithm>
#include <utility>

#include "format/series.hpp"
#include "storage/file.hpp"
#include "stream/file_set.hpp"
#include "stream/fork.hpp"
#include "stream/recovery.hpp"
#include "stream/team.hpp"

namespace apio::stream {

using base::Code;
using format::snapshot_name;

Directory::Directory(Paths paths, const Options& options, std::string stream_name, Role role)
    : paths_(std::move(paths)),
      stream_name_(std::move(stream_name)),
      role_(role),
      pruner_(paths_, options),
      lock_(paths_.directory,
            [this](const std::string& text) { say(stream_name_, "note", text); }) {
  settle();
  recover();
  warn_of(base::attempt([&] { remove_hidden_files([](const HiddenName&) { return true; }); }));
  if (role == Role::series) series_file_.emplace(paths_.directory, paths_.temporary("series"));
}

Directory::~Directory() {
  if (!base::attempt([&] { require_lock(); })) {
    warn_of(base::attempt([&] { settle(); }));
  } else {
    has_start_file_ = false;  // Any that is there now is the other job's.
  }
  if (leaves_unfinished_) return;
  base::attempt([&] {
    remove_hidden_files([&](const HiddenName& name) { return name.run == paths_.run; });
    forget_start();
  });
}

void Directory::warn_of(const std::optional<base::Failure>& failure) const {
  if (failure) say(stream_name_, "warning", failure->what());
}

// A failure here costs no snapshot, and the next change mends the file.
template <class Change>
void Directory::tell_viewers(const Change& change) {
  if (!series_file_) return;
  const auto failure = base::attempt([&] { change(*series_file_); });
  if (std::exchange(viewers_told_, !failure) && failure) {
    say(stream_name_, "warning", fmt::format("series.xmf is out of date: {}", failure->what()));
  }
}

void Directory::refresh_series_file() {
  tell_viewers([](format::SeriesFile& file) { file.refresh(); });
}

void Directory::list_branches_for_viewers() const {
  warn_of(base::attempt([&] {
    for (const std::int64_t branch : format::branches(paths_.directory)) {
      format::SeriesFile::make_once(format::branch_directory(paths_.directory, branch),
                                    paths_.temporary("series"));
    }
  }));
}

void Directory::remove_hidden_files(const std::function<bool(const HiddenName&)>& chosen) const {
  std::vector<std::string> names = storage::list(paths_.directory);
  // A votes file comes after the temporaries, which it may be speaking against.
  std::sort(names.begin(), names.end());
  for (const std::string& name : names) {
    const std::optional<HiddenName> hidden = HiddenName::parse(name);
    if (hidden && chosen(*hidden)) remove_temporary(paths_, paths_.file(name));
  }
}

// The dead job's own choice of `existing` holds for its snapshots.
void Directory::recover() {
  if (const auto record = format::read_fork(paths_.file(format::start_name))) {
    start_ = {record->first_new_step, record->restored_step,
              record->branch ? Existing::branch : Existing::replace};
    has_start_file_ = true;
  }
  for (const Unfinished& snapshot : find_unfinished(paths_.directory)) {
    // One that later snapshots have overtaken was reported as lost.
    const std::vector<std::int64_t> steps = format::series_steps(paths_.directory);
    if (!start_ && !steps.empty() && snapshot.seal.step <= steps.back()) {
      remove_temporary(paths_, snapshot.file);
      continue;
    }
    const std::optional<format::Seal> seal = finish(snapshot);
    if (!seal) continue;
    if (const auto failure = give_name(snapshot.file, *seal)) throw base::Failure(*failure);
    if (role_ != Role::series) continue;
    say(stream_name_, "note",
        fmt::format("finished the snapshot of step {}, which an earlier job had written",
                    seal->step));
  }
  start_.reset();
  forget_start();
}

void Directory::settle() {
  if (!settled_) settle_fork(paths_);
  settled_ = true;
}

std::vector<std::int64_t> Directory::displaced_from(std::int64_t step) const {
  std::vector<std::int64_t> steps = format::series_steps(paths_.directory);
  steps.erase(steps.begin(), std::lower_bound(steps.begin(), steps.end(), step));
  if (!steps.empty() && start_->existing == Existing::refuse) {
    base::fail(Code::exists,
               "'{}' has snapshots of steps {} to {}, which a run from step {} would overwrite or "
               "precede, and existing=refuse; restore the newest, or use existing=branch",
               paths_.directory, steps.front(), steps.back(), step);
  }
  return steps;
}

void Directory::start_series(const SeriesStart& start) {
  // The next run would take a lost snapshot of the series before for one of this series.
  if (discard_failed_) {
    remove_hidden_files([](const HiddenName& name) { return name.serial.has_value(); });
    storage::sync_directory(paths_.directory);
    discard_failed_ = false;
  }
  start_ = start;
  start_recorded_ = false;
  pruner_.start_series();
  if (start.existing == Existing::refuse) displaced_from(start.first_step);
}

void Directory::record_start() {
  if (start_recorded_) return;
  require_lock();
  if (displaced_from(start_->first_step).empty()) {
    forget_start();
  } else {
    format::Fork record{std::nullopt, start_->restored_step, start_->first_step, 0, {}, ""};
    if (start_->existing == Existing::branch) record.branch = 0;
    has_start_file_ = true;
    storage::replace_file(paths_.file(format::start_name), paths_.temporary("start"),
                          format::to_json(record));
    storage::sync_directory(paths_.directory);
  }
  start_recorded_ = true;
}

void Directory::forget_start() {
  if (!has_start_file_) return;
  storage::sync_directory(paths_.directory);  // Snapshots that needed it must not come back.
  storage::remove(paths_.file(format::start_name));
  storage::sync_directory(paths_.directory);
  has_start_file_ = false;
}

std::optional<format::Fork> Directory::fork_for(const format::Seal& seal) {
  format::Fork fork{std::nullopt,
                    start_->restored_step,
                    seal.step,
                    seal.own_checksum,
                    displaced_from(std::min(start_->first_step, seal.step)),
                    ""};
  if (fork.steps.empty()) {
    forget_start();
    return std::nullopt;
  }
  if (start_->existing == Existing::branch) {
    const std::vector<std::int64_t> taken = format::branches(paths_.directory);
    fork.branch = taken.empty() ? 1 : taken.back() + 1;
  } else {
    fork.overwritten_parts = parts_of(paths_.file(snapshot_name(seal.step)), seal.step);
  }
  tell_viewers([&](format::SeriesFile& file) { file.drop_from(fork.steps.front()); });
  settled_ = false;
  begin_fork(paths_, fork);
  return fork;
}

void Directory::announce(const format::Fork& fork) const {
  if (role_ != Role::series) return;
  const std::string which =
      fork.steps.size() == 1
          ? fmt::format("the stored snapshot of step {}", fork.steps[0])
          : fmt::format("{} stored snapshots, of steps {} to {}", fork.steps.size(),
                        fork.steps.front(), fork.steps.back());
  const std::string fate =
      fork.branch
          ? fmt::format("moved to '{}'", format::branch_directory(paths_.directory, *fork.branch))
          : "deleted, since existing=replace";
  say(stream_name_, "note",
      fmt::format("step {} displaces {}: {}", fork.first_new_step, which, fate));
}

void Directory::discard(const Snapshot& snapshot) {
  if (base::attempt([&] { remove_temporary(paths_, snapshot.temporary); })) discard_failed_ = true;
  if (!snapshot.temporary_parts.empty()) {
    base::attempt([&] { remove_parts(snapshot.temporary_parts); });
  }
}

std::optional<base::Failure> Directory::give_name(const storage::Path& file,
                                                  const format::Seal& seal) {
  settle();
  std::optional<format::Fork> fork;
  try {
    if (start_) fork = fork_for(seal);
    storage::rename(file, paths_.file(snapshot_name(seal.step)));
  } catch (...) {
    base::attempt([&] { settle(); });
    refresh_series_file();
    throw;
  }
  start_.reset();
  auto unsynced = base::attempt([&] { storage::sync_directory(paths_.directory); });
  tell_viewers([&](format::SeriesFile& viewers) { viewers.add(seal.step); });
  if (fork) {
    has_start_file_ = false;  // Settling the fork removes it.
    announce(*fork);
  }
  if (unsynced) return unsynced;
  return base::attempt([&] {
    settle();
    if (fork && fork->branch) list_branches_for_viewers();
  });
}

std::optional<base::Failure> Directory::publish(const storage::Path& file,
                                                const format::Seal& seal) {
  if (auto late = give_name(file, seal)) return late;
  const auto hide = [&](std::int64_t step) {
    tell_viewers([&](format::SeriesFile& viewers) { viewers.drop(step); });
  };
  warn_of(base::attempt([&] { pruner_.prune(seal.step, hide); }));
  return std::nullopt;
}

}  // namespace apio::stream
