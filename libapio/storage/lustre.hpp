// Lustre's striping, through the extended attribute that needs none of its libraries. The records
// are those of its lustre_user.h.
#pragma once

#include <cstdint>
#include <optional>

#include "storage/path.hpp"

namespace apio::storage::lustre {

constexpr std::uint64_t stripe_unit = std::uint64_t{64} << 10;
constexpr std::uint64_t largest_stripe = (std::uint64_t{4} << 30) - stripe_unit;
constexpr int most_stripes = 2000;
constexpr int all_targets = -1;

// For the files that are made in `directory` from now on. 0 is the file system's default.
void set_striping(const Path& directory, std::uint64_t size, int count);

// Gives the directory `to` the default layout of `from`, whatever its kind.
void copy_striping(const Path& from, const Path& to);

struct Striping {
  std::uint64_t size = 0;
  int count = 0;
};
// What the directory gives its new files, if it says. A progressive layout counts as all_targets.
std::optional<Striping> default_striping(const Path& directory);

// An offset that is a multiple of this starts a stripe, in whichever component of the file.
std::uint64_t stripe_size(const Path& file);

}  // namespace apio::storage::lustre
