// A stream's directory: its snapshots, and the branches that hold its abandoned futures.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/path.hpp"

namespace apio::format {

std::string snapshot_name(std::int64_t step);
// Nothing unless snapshot_name gives exactly this name.
std::optional<std::int64_t> step_of(std::string_view name);

// The steps of the series, in order. Those that a committed fork has yet to move are left out.
std::vector<std::int64_t> series_steps(const storage::Path& directory);

// How a run's first snapshot displaces the stored ones that it overwrites or precedes. It is the
// journal of that change while the change lasts, and afterwards the branch's record.
struct Fork {
  std::optional<std::int64_t> branch;         // None where they are deleted.
  std::optional<std::int64_t> restored_step;  // What the run started from.
  std::int64_t first_new_step = 0;
  std::uint64_t first_new_seal = 0;  // That snapshot's own_checksum.
  std::vector<std::int64_t> steps;   // The displaced.
  std::string overwritten_parts;     // Of the snapshot whose name the new one takes with no branch.
};

constexpr std::string_view journal_name = ".apio-fork.json";
// A Fork with no steps, which says where a run starts while it has yet to displace anything.
constexpr std::string_view start_name = ".apio-start.json";
constexpr std::string_view branch_record_name = "branch.json";

std::string to_json(const Fork& fork);
// Nothing if there is no such file.
std::optional<Fork> read_fork(const storage::Path& path);
// Whether the fork's first snapshot has its final name.
bool committed(const Fork& fork, const storage::Path& directory);

// The numbers of the branches, in order.
std::vector<std::int64_t> branches(const storage::Path& directory);
storage::Path branch_directory(const storage::Path& directory, std::int64_t branch);

}  // namespace apio::format
