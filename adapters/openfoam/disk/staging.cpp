#include "disk/staging.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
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

Staging::Staging(const std::string& root) : root_(root), own_(directory_in(root)) {}

std::optional<storage::File> Staging::lock() const {
  storage::make_directories(own_);
  storage::File file(own_ + "/lock", O_RDWR | O_CREAT);
  if (file.lock() == storage::Lock::busy) return std::nullopt;
  return file;
}

// The mark goes first, since without it nothing else here has a meaning.
void Staging::clear() const {
  if (const auto found = mark()) remove_tree(path_of(*found));
  for (const std::string& name : storage::list(own_)) {
    if (name != "lock") remove_tree(own_ + "/" + name);
  }
}

void Staging::remove() const {
  remove_tree(own_);
}

std::string Staging::path_of(const Mark& mark) const {
  return fmt::format("{}/mark_{}_{}", own_, mark.run, mark.sealed);
}

std::optional<Mark> Staging::mark() const {
  for (const std::string& name : storage::list(own_)) {
    Mark mark;
    int end = 0;
    std::sscanf(name.c_str(), "mark_%" SCNu64 "_%" SCNu64 "%n", &mark.run, &mark.sealed, &end);
    if (static_cast<std::size_t>(end) == name.size()) return mark;
  }
  return std::nullopt;
}

void Staging::make_mark(std::uint64_t run) const {
  storage::make_one_directory(path_of({run, 0}));
}

void Staging::move_mark(const Mark& from, std::uint64_t sealed) const {
  storage::rename(path_of(from), path_of({from.run, sealed}));
}

std::string Staging::unfinished(const std::string& time) const {
  return own_ + "/unfinished/" + time;
}

std::string Staging::sealed(const SealedTime& time) const {
  return fmt::format("{}/{}_{}_{}", own_, time.order, time.write, time.time);
}

bool Staging::shows(const std::string& time) const {
  return storage::exists(root_ + "/" + time);
}

std::vector<SealedTime> Staging::sealed_times() const {
  std::vector<SealedTime> times;
  for (const std::string& name : storage::list(own_)) {
    SealedTime time;
    int end = 0;
    std::sscanf(name.c_str(), "%" SCNu64 "_%" SCNu64 "_%n", &time.order, &time.write, &end);
    time.time = name.substr(end);
    if (end > 0) times.push_back(time);
  }
  std::sort(times.begin(), times.end(), [](auto& a, auto& b) { return a.order < b.order; });
  return times;
}

void Staging::hide(const std::string& time) const {
  storage::make_one_directory(unfinished(""));
  storage::rename(root_ + "/" + time, unfinished(time));
}

void Staging::discard(const std::string& time) const {
  remove_tree(unfinished(time));
}

bool Staging::seal(const SealedTime& time, bool foreign) const {
  if (foreign && !storage::exists(unfinished(time.time))) return false;
  sync_tree(unfinished(time.time), foreign);
  storage::rename(unfinished(time.time), sealed(time));
  storage::sync_directory(own_);
  return true;
}

void Staging::show(const SealedTime& time) const {
  if (shows(time.time)) return;
  const auto failure =
      base::attempt([&] { storage::rename(sealed(time), root_ + "/" + time.time); });
  // A dying rank may have done it for us.
  if (failure && !shows(time.time)) throw base::Failure(*failure);
}

void Staging::publish(const SealedTime& time) const {
  show(time);
  if (storage::exists(sealed(time))) merge_tree(sealed(time), root_ + "/" + time.time);
  storage::sync_directory(root_);
}

void Staging::purge(const std::string& time) const {
  if (!shows(time)) return;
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
