// The cache of modules. It has apio-frontend lower each source that has no module, or a stale one.
// Any number of commands may use one cache at once.
#pragma once

#include "modules/module.hpp"
#include "wrapper/invocation.hpp"
#include "wrapper/process.hpp"

namespace apio::cc {

// Keeps two commands from doing the same work. Nothing else rests on it, so on a file system that
// has no locks it counts as held.
class FileLock {
 public:
  FileLock(const std::string& path, bool waits);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  bool held() const { return held_; }

 private:
  int descriptor_;
  bool held_ = true;
};

// apio-frontend has said what went wrong.
struct LoweringFailed {};

class ModuleStore {
 public:
  // The cache is the folder .apio-cache in `home`. If that is empty or cannot be written to, the
  // modules last only as long as `scratch`.
  ModuleStore(const Invocation& invocation, const std::string& home, TemporaryDirectory& scratch);

  // The modules of these sources. They live as long as the store.
  std::vector<Module*> get(const std::vector<SourceCommand>& sources);
  // Where to keep something else, under a name that is made from `key`.
  std::string path_for(const std::string& key, const std::string& extension) const;
  bool lasts() const { return lasts_; }
  FileStates& states() { return states_; }

 private:
  const Invocation& invocation_;
  TemporaryDirectory& scratch_;
  std::string directory_;
  bool lasts_ = false;
  std::string version_;  // Of apio-cc's two programs.
  FileStates states_;
  std::map<std::string, Module> modules_;  // By the key of their command.
};

}  // namespace apio::cc
