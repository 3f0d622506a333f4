// Lists a stream's directory: its snapshots, and the branches that hold displaced ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "format/names.hpp"
#include "storage/path.hpp"

namespace apio::series {

// Nothing unless snapshot_name gives exactly this name.
std::optional<std::int64_t> step_of(std::string_view name);

// The steps of the series, in order. Those that a committed branching has yet to move are left out.
std::vector<std::int64_t> list_steps(const storage::Path& directory);

// Nothing if the file is not a snapshot that can be read. Throws only if the file system fails.
std::optional<format::Header> header_if_sound(const storage::Path& path);

// How a run's first snapshot displaces the stored ones that it overwrites or precedes. It is the
// journal of that change while the change lasts, and afterwards the branch's record.
struct Branching {
  std::optional<std::int64_t> branch;         // None where they are deleted.
  std::optional<std::int64_t> restored_step;  // What the run started from.
  std::int64_t first_new_step = 0;
  std::uint64_t first_new_header = 0;  // That snapshot's own_checksum.
  std::vector<std::int64_t> steps;     // Those that are displaced, in order.
  // With existing=replace: the subfiles of the snapshot whose name the new one takes.
  std::string overwritten_subfiles;
};

constexpr std::string_view journal_name = ".apio-fork.json";
// A Branching with no steps, which says where a run starts while it has yet to displace anything.
constexpr std::string_view start_name = ".apio-start.json";
constexpr std::string_view branch_record_name = "branch.json";

std::string to_json(const Branching& branching);
// Nothing if there is no such file.
std::optional<Branching> read_branching(const storage::Path& path);
// Whether the branching's first snapshot has its final name.
bool committed(const Branching& branching, const storage::Path& directory);

// The numbers of the branches, in order.
std::vector<std::int64_t> branches(const storage::Path& directory);
std::int64_t next_branch(const storage::Path& directory);
storage::Path branch_directory(const storage::Path& directory, std::int64_t branch);

}  // namespace apio::series
