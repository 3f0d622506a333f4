// Lets the oracle judge a snapshot by its bytes, though it has parts or compressed chunks.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "image.hpp"

namespace apio::test {

// Each snapshot has its parts appended, in place of their directory, and has lost its random tag.
// Compressed chunks are in one order. So it has the bytes of every other sound snapshot of its run
// and step.
Image joined(const Image& image);

// The own file of a snapshot that has no name yet.
struct Draft {
  std::string votes;  // The path of its run's votes file.
  std::uint64_t serial;
};
std::optional<Draft> draft_at(const std::string& path);

// A snapshot without what its commit adds. Empty if it has no seal.
std::string unsigned_form(std::string bytes);
// The snapshots that some rank has voted against.
std::set<std::uint64_t> refused_serials(const std::string& votes);

}  // namespace apio::test
