// Where time directories are made before they may be seen: a hidden directory in the case, or in
// each of its processor directories.
//
//     lock                 Held by the run.
//     mark_<run>_<n>/      Empty. The run has sealed its first n calls of runTime.write() here.
//     unfinished/<time>/   Is being written.
//     <k>_<n>_<time>/      Is sealed: whole and synced here. It is the kth to be, and has the
//                          files of the nth runTime.write(), or later ones.
//     trash/               A time that purgeWrite is removing.
//     turn/, shown_<n>/    See last_times.cpp.
//
// A time is published by a rename, and only by the run that wrote it. What a dead run has left here
// never becomes part of the case.
//
// No MPI and no OpenFOAM. Failures are thrown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/file.hpp"

namespace apio::foam {

struct Mark {
  std::uint64_t run = 0;
  std::uint64_t sealed = 0;
};

struct SealedTime {
  std::uint64_t order = 0;  // k
  std::uint64_t write = 0;  // n
  std::string time;
};

// Only names the place, so any thread may use it.
class Staging {
 public:
  // Of the directory that holds the times.
  explicit Staging(const std::string& root);
  const std::string& root() const { return root_; }
  const std::string& directory() const { return own_; }

  // Makes the directory. Nothing if another process holds the lock.
  std::optional<storage::File> lock() const;
  // Whether a run has made it, and has not removed it.
  bool is_in_use() const { return storage::exists(own_ + "/lock"); }
  // Removes what an earlier run has left.
  void clear() const;
  // Removes the directory itself.
  void remove() const;

  std::optional<Mark> mark() const;
  void make_mark(std::uint64_t run) const;
  void move_mark(const Mark& from, std::uint64_t sealed) const;

  // These two only make the name.
  std::string unfinished(const std::string& time) const;
  std::string sealed(const SealedTime& time) const;
  bool shows(const std::string& time) const;
  // In order.
  std::vector<SealedTime> sealed_times() const;

  // Makes a time that shows an unfinished one.
  void hide(const std::string& time) const;
  void discard(const std::string& time) const;
  // `foreign` says that others than the writer have changed it, and so have not synced their files.
  // They may even have removed it, and then this returns false.
  bool seal(const SealedTime& time, bool foreign) const;
  // The part of publish() that takes no time. It does nothing if the time shows already.
  void show(const SealedTime& time) const;
  void publish(const SealedTime& time) const;
  void purge(const std::string& time) const;

 private:
  std::string path_of(const Mark& mark) const;

  std::string root_;
  std::string own_;
};

}  // namespace apio::foam
