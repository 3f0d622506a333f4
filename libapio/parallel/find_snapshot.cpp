#include "parallel/find_snapshot.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "series/listing.hpp"
#include "storage/client_cache.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using base::Failure;

bool is_file(const storage::Path& path) {
  const auto file = storage::File::open_if_present(path, O_PATH);
  return file && file->status().regular;
}

// The steps to try, oldest first.
std::vector<std::int64_t> candidates(const storage::Path& source, std::int64_t wanted) {
  std::vector<std::int64_t> steps = steps_in(source);
  if (wanted == latest || steps.empty()) return steps;
  const auto next = std::lower_bound(steps.begin(), steps.end(), wanted);
  if (next != steps.end() && *next == wanted) return {wanted};
  if (is_file(source))
    fail(Code::argument, "'{}' holds step {}, and not step {}", source, steps[0], wanted);
  fail(Code::argument,
       "'{}' has no snapshot of step {}; it has {}, from step {} to {}, and the nearest {} is {}",
       source, wanted, steps.size(), steps.front(), steps.back(),
       next == steps.begin() ? "after" : "before", next == steps.begin() ? *next : next[-1]);
}

}  // namespace

void check_source(mpi::Team& team, const char* path, std::int64_t step) {
  team.together([&] {
    if (path == nullptr || *path == '\0') fail(Code::argument, "the path is NULL or empty");
    if (step < latest) fail(Code::argument, "step {} is negative, and is not APIO_LATEST", step);
    if (!team.root()) return;
    storage::forget_names(path);
    storage::File(path, O_PATH).close();
  });
  team.require_same("what to read", fmt::format("step {} of '{}'", step, path));
}

std::vector<std::int64_t> steps_in(const storage::Path& source) {
  return is_file(source) ? std::vector{format::read_header(source).step}
                         : series::list_steps(source);
}

bool with_snapshot(mpi::Team& team, const storage::Path& source, std::int64_t wanted_step,
                   const std::function<void(const storage::Path&, std::int64_t)>& use) {
  std::vector<std::int64_t> steps;  // On the root.
  bool one_file = false;
  team.together([&] {
    if (!team.root()) return;
    steps = candidates(source, wanted_step);
    one_file = is_file(source);
  });
  MPI_Bcast(&one_file, 1, MPI_C_BOOL, 0, team.comm());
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
      use(one_file ? source : source / format::snapshot_name(step), step);
      return true;
    } catch (const Failure& failure) {
      if (failure.code() != Code::damaged || wanted_step != latest || one_file) throw;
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
    storage::forget_names(path);
    reader.emplace(path, direct, team.root() ? format::Reader::Boxes::all : boxes);
    if (reader->header().step != step) {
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
