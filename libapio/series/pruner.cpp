#include "series/pruner.hpp"

#include <utility>
#include <vector>

#include "base/error.hpp"
#include "format/reader.hpp"
#include "series/listing.hpp"
#include "series/snapshot_files.hpp"

namespace apio::series {

bool Pruner::made_by_apio(std::int64_t step) const {
  try {
    return format::read_header(paths_.file(format::snapshot_name(step))).step == step;
  } catch (const base::Failure& failure) {
    if (failure.code() == base::Code::io) throw;
    return false;
  }
}

void Pruner::prune(std::int64_t newest, const std::function<void(std::int64_t)>& hide) {
  if (options_.keep == 0) return;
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
    hide(*step);
    remove_snapshot(paths_, *step);
  }
  kept_ = std::move(kept);
  meshes_.prune();
}

}  // namespace apio::series
