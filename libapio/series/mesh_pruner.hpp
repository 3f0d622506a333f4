// Removes the stored meshes that no snapshot needs any more. On the root, with no MPI.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "series/paths.hpp"

namespace apio::series {

class MeshPruner {
 public:
  explicit MeshPruner(const Paths& paths) : paths_(paths) {}

  // Spares a mesh for as long as `user` lives, which must be until its last snapshot has a name.
  // For the solver's thread, before it looks whether the mesh is stored.
  void hold(std::uint64_t id, std::weak_ptr<const void> user);
  // Call it when snapshots may be about to move or be replaced, and no commit is in flight.
  void forget_snapshots() { needs_.clear(); }
  // For the commit thread, after it has deleted snapshots. Follows no link.
  void prune();

 private:
  using Ids = std::set<std::uint64_t>;

  bool is_held(std::uint64_t id);
  void spare_needed(const storage::Path& directory, int depth, Ids& unneeded,
                    std::map<std::string, Ids>& seen);
  void remove(const storage::Path& meshes, const std::string& name) const;

  const Paths& paths_;
  std::map<std::string, Ids> needs_;  // Of each snapshot that the last pruning saw, by its path.

  std::mutex mutex_;  // Guards held_, and is held while a mesh is removed.
  std::multimap<std::uint64_t, std::weak_ptr<const void>> held_;
};

}  // namespace apio::series
