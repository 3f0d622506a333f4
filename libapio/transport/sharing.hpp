// How ranks share files, by the kind of file system and the nodes. docs/cluster.md gives the reason
// for each rule. No MPI.
#pragma once

#include <cstdint>
#include <vector>

#include "format/plan.hpp"
#include "options/options.hpp"

namespace apio::transport {

enum class SystemKind : std::uint8_t { other, nfs, lustre, gpfs };

struct SystemFacts {
  SystemKind kind = SystemKind::other;
  std::uint64_t unit = 0;      // A stripe, or else a block.
  bool stale_lengths = false;  // As storage::has_stale_lengths says.
  std::uint64_t direct_unit = base::page_size;
};

struct Sharing {
  SystemKind kind = SystemKind::other;
  storage::Direct direct = storage::Direct::automatic;
  std::size_t node_count = 1;
  std::size_t files = 1;
  bool remote_writers = false;  // Some blocks are written on another node than the root's.
  bool made_by_root = false;    // Several nodes write to one file, so only the root creates it.
  format::Nodes nodes;
  std::vector<std::uint32_t> subfiles;  // For each rank. None with one file.
};

// On Lustre, sets the directory's striping. Returns its kind.
SystemKind prepare_directory(const storage::Path& directory, const Options& options);
// On Lustre, makes the directory `own` with the striping that the stream's has now. It would
// inherit that of its parent, which an earlier run may have made.
void inherit_striping(const storage::Path& stream, const storage::Path& own);
// `file` was made in that directory since.
SystemFacts examine(SystemKind kind, const storage::Path& file);

// `node_ids` has, for each rank, that of the node that writes its blocks. Call it on the root.
Sharing choose_sharing(const Options& options, const SystemFacts& system,
                       const std::vector<std::int64_t>& node_ids);

std::string_view name_of(SystemKind kind);

}  // namespace apio::transport
