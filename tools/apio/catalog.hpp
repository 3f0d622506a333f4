// From the paths that a user gives to snapshots.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "format/reader.hpp"
#include "format/verify.hpp"
#include "series/listing.hpp"

namespace apio::tool {

// A stream's directory, one of its branches, or files that were named one by one.
struct Series {
  std::string directory;  // Empty for named files.
  std::vector<std::string> paths;
  std::optional<std::int64_t> branch;
  std::optional<series::Branching> branching;  // A branch's record.
  std::vector<std::string> problems;           // With the directory or its records.
};

// Throws a wrong call if nothing is there.
bool is_directory(const std::string& path);
Series read_series(const std::string& directory);
// Replaces each directory that is no stream's by the streams directly inside it, if it has any.
std::vector<std::string> with_streams_inside(const std::vector<std::string>& paths);
// Each directory is followed by its branches.
std::vector<Series> find_series(const std::vector<std::string>& paths);

// Throws a wrong call for a directory that has none, even in its branches.
void require_snapshots(const std::vector<Series>& all);

std::string file_name(const std::string& path);
std::string directory_of(const std::string& file);
std::string without_last_slash(const std::string& directory);

// Nothing if it is missing, or cannot be read.
std::optional<format::Header> header_of(const storage::Path& path);
// Checks every byte, and throws the first fault.
void require_sound(format::Reader& reader);
bool is_sound(const storage::Path& path);
// The fault, with the path ahead of its cause. It says "damaged" only of damage.
base::Failure as_failure(const std::string& path, const format::Fault& fault);
// What is wrong if the file is named as a snapshot of another step.
std::optional<std::string> misnamed(const format::Reader& reader);
// Opens a snapshot, and takes such a name for damage.
format::Reader open_snapshot(const std::string& path);
// After a failure: whether it is only that a running job has pruned or moved the snapshot.
bool vanished(const std::string& path);
// "damaged", "unsupported" or "unreadable"
std::string_view read_status(const base::Failure& failure);
// For a command that also writes: "damaged", "unsupported" or "failed"
std::string_view write_status(const base::Failure& failure);

}  // namespace apio::tool
