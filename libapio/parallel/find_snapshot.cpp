#include "parallel/find_snapshot.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "series/listing.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using base::Failure;

// The steps to try, oldest first.
std::vector<std::int64_t> candidates(const storage::Path& directory, std::int64_t wanted) {
  std::vector<std::int64_t> steps = series::list_steps(directory);
  if (wanted == latest || steps.empty()) return steps;
  const auto next = std::lower_bound(steps.begin(), steps.end(), wanted);
  if (next != steps.end() && *next == wanted) return {wanted};
  fail(Code::argument,
       "'{}' has no snapshot of step {}; it has {}, from step {} to {}, and the nearest {} is {}",
       directory, wanted, steps.size(), steps.front(), steps.back(),
       next == steps.begin() ? "after" : "before", next == steps.begin() ? *next : next[-1]);
}

}  // namespace

bool with_snapshot(mpi::Team& team, const storage::Path& directory, std::int64_t wanted_step,
                   const std::function<void(const storage::Path&, std::int64_t)>& use) {
  std::vector<std::int64_t> steps;  // On the root.
  team.together([&] {
    if (team.root()) steps = candidates(directory, wanted_step);
  });
  std::optional<Failure> newest_damage;
  for (std::size_t tried = 0;; ++tried) {
    std::int64_t step = tried < steps.size() ? steps[steps.size() - 1 - tried] : -1;
    MPI_Bcast(&step, 1, MPI_INT64_T, 0, team.comm());
    if (step < 0 && !newest_damage) return false;
    if (step < 0) {
      fail(Code::damaged, "all snapshots are damaged ({} tried); of the newest: {}", tried,
           newest_damage->what());
    }
    try {
      use(directory / format::snapshot_name(step), step);
      return true;
    } catch (const Failure& failure) {
      if (failure.code() != Code::damaged || wanted_step != latest) throw;
      if (!newest_damage) newest_damage = failure;
      if (team.root())
        base::say(team.stream_name(), "warning",
                  fmt::format("{}; passing over it", failure.what()));
    }
  }
}

format::Reader open_together(mpi::Team& team, const storage::Path& path, std::int64_t step,
                             storage::Direct direct, format::Reader::Boxes boxes) {
  std::optional<format::Reader> reader;
  team.together([&] {
    reader.emplace(path, direct, team.root() ? format::Reader::Boxes::all : boxes);
    if (step != latest && reader->header().step != step) {
      fail(Code::damaged, "'{}' has the wrong name: it holds step {}", path, reader->header().step);
    }
    if (team.root()) reader->check_subfiles();
  });
  // What the root has checked holds for the others only if they have its file.
  team.require_same("which file has the snapshot's name",
                    fmt::format("the header {:016x}", reader->header().own_checksum));
  return std::move(*reader);
}

}  // namespace apio::runtime
