#include "disk/hidden_directory.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <filesystem>

#include "base/error.hpp"
#include "disk/trees.hpp"

namespace apio::foam {
namespace {

namespace fs = std::filesystem;

// Allclean must remove what a kill has left. OpenFOAM's cleanCase removes processor directories
// whole, but in the case itself only names that it knows. Of those, this one is hidden, and has had
// no other use since FoamX.
std::string directory_in(const std::string& root) {
  return root + (storage::exists(root + "/system") ? "/.fxLock" : "/.apio");
}

}  // namespace

HiddenDirectory::HiddenDirectory(const std::string& root) : root_(root), own_(directory_in(root)) {}

std::optional<storage::File> HiddenDirectory::lock() const {
  storage::make_directories(own_);
  storage::File file(own_ + "/lock", O_RDWR | O_CREAT);
  if (file.lock() == storage::Lock::busy) return std::nullopt;
  return file;
}

// The progress record is removed first, so that other programs ignore whatever a kill leaves here.
void HiddenDirectory::clear() const {
  if (const auto found = progress()) remove_tree(path_of(*found));
  for (const std::string& name : storage::list(own_)) {
    if (name != "lock") remove_tree(own_ + "/" + name);
  }
}

void HiddenDirectory::remove() const {
  remove_tree(own_);
}

std::string HiddenDirectory::path_of(const Progress& progress) const {
  return fmt::format("{}/mark_{}_{}", own_, progress.run, progress.synced);
}

std::optional<Progress> HiddenDirectory::progress() const {
  for (const std::string& name : storage::list(own_)) {
    Progress progress;
    int end = 0;
    std::sscanf(name.c_str(), "mark_%" SCNu64 "_%" SCNu64 "%n", &progress.run, &progress.synced,
                &end);
    if (static_cast<std::size_t>(end) == name.size()) return progress;
  }
  return std::nullopt;
}

void HiddenDirectory::start_progress(std::uint64_t run) const {
  storage::make_one_directory(path_of({run, 0}));
}

void HiddenDirectory::advance_progress(const Progress& from, std::uint64_t synced) const {
  storage::rename(path_of(from), path_of({from.run, synced}));
}

std::string HiddenDirectory::unfinished_path(const std::string& time) const {
  return own_ + "/unfinished/" + time;
}

std::string HiddenDirectory::synced_path(const SyncedTime& time) const {
  return fmt::format("{}/{}_{}_{}", own_, time.order, time.write, time.time);
}

bool HiddenDirectory::is_visible(const std::string& time) const {
  return storage::exists(root_ + "/" + time);
}

std::vector<SyncedTime> HiddenDirectory::synced_times() const {
  std::vector<SyncedTime> times;
  for (const std::string& name : storage::list(own_)) {
    SyncedTime time;
    int end = 0;
    std::sscanf(name.c_str(), "%" SCNu64 "_%" SCNu64 "_%n", &time.order, &time.write, &end);
    time.time = name.substr(end);
    if (end > 0) times.push_back(time);
  }
  std::sort(times.begin(), times.end(), [](auto& a, auto& b) { return a.order < b.order; });
  return times;
}

void HiddenDirectory::hide(const std::string& time) const {
  storage::make_one_directory(unfinished_path(""));
  storage::rename(root_ + "/" + time, unfinished_path(time));
}

void HiddenDirectory::discard(const std::string& time) const {
  remove_tree(unfinished_path(time));
}

bool HiddenDirectory::sync(const SyncedTime& time, bool solver_touched) const {
  if (solver_touched && !storage::exists(unfinished_path(time.time))) return false;
  sync_tree(unfinished_path(time.time), solver_touched);
  storage::rename(unfinished_path(time.time), synced_path(time));
  storage::sync_directory(own_);
  return true;
}

void HiddenDirectory::rename_into_place(const SyncedTime& time) const {
  if (is_visible(time.time)) return;
  const auto failure =
      base::attempt([&] { storage::rename(synced_path(time), root_ + "/" + time.time); });
  // A dying rank may have done it for us.
  if (failure && !is_visible(time.time)) throw base::Failure(*failure);
}

void HiddenDirectory::publish(const SyncedTime& time) const {
  rename_into_place(time);
  if (storage::exists(synced_path(time))) merge_tree(synced_path(time), root_ + "/" + time.time);
  storage::sync_directory(root_);
}

void HiddenDirectory::purge(const std::string& time) const {
  if (!is_visible(time)) return;
  const std::string path = root_ + "/" + time;
  // OpenFOAM removes a link, and empties the directory that it leads to.
  const bool linked = fs::is_symlink(path) && fs::is_directory(path);
  const fs::path target = linked ? fs::canonical(path) : fs::path();
  remove_tree(own_ + "/trash");
  storage::rename(path, own_ + "/trash");
  storage::sync_directory(root_);
  remove_tree(own_ + "/trash");
  if (!linked) return;
  for (const std::string& name : storage::list(target)) remove_tree(target / name);
}

}  // namespace apio::foam
