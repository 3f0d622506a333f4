#include "series/pruner.hpp"

#include <utility>
#include <vector>

#include "series/listing.hpp"
#include "series/snapshot_files.hpp"

namespace apio::series {

bool Pruner::made_by_apio(std::int64_t step) const {
  const auto header = header_if_sound(paths_.file(format::snapshot_name(step)));
  return header && header->step == step;
}

void Pruner::prune(std::int64_t newest, const std::function<void(std::int64_t)>& before_removing) {
  const std::lock_guard lock(mutex_);
  if (options_.keep == 0 || paused_) return;
  const std::vector<std::int64_t> steps = list_steps(paths_.directory);
  std::set<std::int64_t> kept{newest};
  std::vector<std::int64_t> old;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (*step >= newest) continue;
    if (kept.size() < static_cast<std::size_t>(options_.keep)) {
      if (kept_.count(*step) != 0 || made_by_apio(*step)) kept.insert(*step);
    } else if (made_by_apio(*step)) {
      old.push_back(*step);
    }
  }
  // Oldest first, so that a kill leaves no gap in the series.
  for (auto step = old.rbegin(); step != old.rend(); ++step) {
    before_removing(*step);
    remove_snapshot(paths_, *step);
  }
  kept_ = std::move(kept);
  meshes_.prune();
}

}  // namespace apio::series
