// A directory of extracts, which keeps in step with a stream's.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "target_directory.hpp"

namespace apio::tool {

// Throws a wrong call if the directory has a snapshot that is not known to be an extract.
void require_only_extracts(const std::string& directory);

// Moves these extracts out of the series, to a new branch, which it returns.
std::string set_aside(TargetDirectory& place, const std::vector<std::int64_t>& steps);

// Tells what is new in a stream's directory each time that it looks. While no restart displaces a
// snapshot, a look opens only the newest.
class Watch {
 public:
  struct News {
    std::vector<std::int64_t> fresh;      // Steps with a snapshot that no look has told of.
    std::vector<std::int64_t> abandoned;  // Steps whose source snapshots have been displaced.
  };

  Watch(std::string source, const TargetDirectory& place)
      : source_(std::move(source)), place_(place) {}

  // `live` is whether a job is writing there.
  News look(bool live);

 private:
  std::uint64_t identity(std::int64_t step) const;
  std::optional<std::int64_t> new_branching(const std::vector<std::int64_t>& branches);
  std::vector<std::int64_t> abandoned(std::optional<std::int64_t> branched_at) const;

  std::string source_;
  const TargetDirectory& place_;
  std::map<std::int64_t, std::uint64_t> seen_;  // Each step's identity, or 0 if it has no header.
  std::optional<std::set<std::int64_t>> branches_;  // Nothing before the first look.
};

}  // namespace apio::tool
