// The names of a snapshot's files: step-0000000040.h5, and beside it any subfiles, as
// step-0000000040.<tag>.parts/<number>.h5. With the tag in their name, a snapshot never finds the
// subfiles of another that had its step.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/path.hpp"

namespace apio::format {

inline std::string snapshot_name(std::int64_t step) {
  return fmt::format("step-{:010}.h5", step);
}

inline std::string subfiles_name(std::int64_t step, std::uint64_t tag) {
  return fmt::format("step-{:010}.{:016x}.parts", step, tag);
}

inline bool is_subfiles_name(std::string_view name) {
  constexpr std::string_view prefix = "step-";
  constexpr std::string_view suffix = ".parts";
  const std::size_t end = name.find_first_not_of("0123456789abcdef.", prefix.size());
  return name.substr(0, prefix.size()) == prefix && end != std::string_view::npos &&
         name.substr(end - 1) == suffix;
}

inline storage::Path subfile_path(const storage::Path& subfiles, std::size_t subfile) {
  return subfiles / fmt::format("{}.h5", subfile);
}

// How a snapshot's HDF5 links name the directory. Slashes give it one length for every step, so
// that each snapshot's can replace it in the metadata.
inline std::string subfiles_link(std::int64_t step, std::uint64_t tag) {
  return fmt::format(".{:/>{}}", subfiles_name(step, tag), subfiles_name(INT64_MAX, 0).size() + 1);
}

}  // namespace apio::format
