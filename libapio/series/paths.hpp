// What every rank knows of a stream's directory: the names of a run's hidden files.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/path.hpp"

namespace apio::series {

struct Paths {
  storage::Path directory;  // A job's is pinned.
  std::string run;          // Random, so that no two runs' temporary names collide.

  storage::Path file(std::string_view name) const { return directory / name; }
  storage::Path temporary(std::string_view what) const {
    return file(fmt::format(".apio-{}-{}.tmp", run, what));
  }

  // A snapshot's own file while it is written. `subfiles` is their final name, or empty. With the
  // step in the names, ranks that disagree on it never write into one file.
  storage::Path unfinished(std::uint64_t serial, std::int64_t step,
                           std::string_view subfiles) const {
    return temporary(fmt::format("{}-{}", serial,
                                 subfiles.empty() ? std::to_string(step) : std::string(subfiles)));
  }
  // The directory of its subfiles, until it commits.
  storage::Path unfinished_subfiles(std::uint64_t serial, std::int64_t step) const {
    return temporary(fmt::format("parts-{}-{}", serial, step));
  }
  // The own file of a snapshot with these subfiles, while it is being deleted.
  storage::Path deleted(std::string_view subfiles) const { return temporary(subfiles); }
  // See series/votes.hpp.
  storage::Path votes() const { return file(fmt::format(".apio.{}.votes", run)); }
};

// What the name of a hidden file of any run says.
struct HiddenName {
  std::string run;
  std::optional<std::uint64_t> serial;  // Only of an unfinished snapshot's own file.
  std::string subfiles;  // The subfile directory named in it, which must be removed with it.
  bool is_directory = false;

  // Nothing unless it is a temporary or a votes file.
  static std::optional<HiddenName> parse(std::string_view name);
};

}  // namespace apio::series
