// What the option `keep` removes from a stream's directory. On the root, with no MPI.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <set>

#include "options/options.hpp"
#include "series/mesh_pruner.hpp"
#include "series/paths.hpp"

namespace apio::series {

class Pruner {
 public:
  Pruner(const Paths& paths, const Options& options)
      : paths_(paths), options_(options), meshes_(paths) {}

  MeshPruner& meshes() { return meshes_; }

  // Forgets what it has seen, since stored snapshots may now be displaced. No commit may be in
  // flight.
  void start_series() {
    kept_.clear();
    meshes_.forget_snapshots();
  }
  // From any thread. While it is paused, nothing is removed.
  void pause(bool on) {
    const std::lock_guard lock(mutex_);
    paused_ = on;
  }
  // In the background, once the snapshot of `newest` is durable. Calls `before_removing` with each
  // step just before its snapshot goes.
  void prune(std::int64_t newest, const std::function<void(std::int64_t)>& before_removing);

 private:
  bool made_by_apio(std::int64_t step) const;

  const Paths& paths_;
  const Options& options_;
  MeshPruner meshes_;
  std::mutex mutex_;  // Held while it prunes.
  bool paused_ = false;
  std::set<std::int64_t> kept_;  // Seen by the last pruning, which saves opening them again.
};

}  // namespace apio::series
