// Has the root lay the snapshots out, and gives each rank no more than the offsets of its own
// blocks.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fields/contents.hpp"
#include "transport/sharing.hpp"

namespace apio::runtime {

// One rank's share of a format::Plan. It serves every snapshot until the contents change.
struct RankPlan {
  std::uint64_t contents_version = 0;
  std::vector<format::PlannedBlock> blocks;  // Those of the fields, then the ids of `lists`.
  std::uint64_t mean_bytes = 0;              // Of all ranks, before compression.
  std::vector<std::shared_ptr<const Layout>> lists;
  std::vector<format::Value> values;
  std::vector<windows::Costs*> costs;                  // Of each field.
  std::vector<std::shared_ptr<DescribedMesh>> meshes;  // Of their layouts, each once.
  std::optional<std::size_t> subfile;
  std::optional<format::Metadata> subfile_metadata;  // On the first rank of the subfile.

  // The rest is only on the root, where it belongs to the Committer.
  format::Metadata metadata;
  struct Subfile {
    std::uint64_t size;
    std::uint64_t writers;  // Ranks that open it.
  };
  std::vector<Subfile> subfiles;
};

// On the root: what a snapshot would hold now.
format::Schema schema_of(Contents& contents);

// Collective. Only the root needs the lists in `sharing`.
std::shared_ptr<RankPlan> make_plan(Team& team, Contents& contents,
                                    const transport::Sharing& sharing);

}  // namespace apio::runtime
