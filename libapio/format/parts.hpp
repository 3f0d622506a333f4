// The names of a snapshot's parts: step-0000000040.<tag>.parts/<number>.h5, beside its own file.
// The tag is in the name, so a snapshot never finds the parts of another with its step.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/path.hpp"

namespace apio::format {

inline std::string parts_name(std::int64_t step, std::uint64_t tag) {
  return fmt::format("step-{:010}.{:016x}.parts", step, tag);
}

inline bool is_parts_name(std::string_view name) {
  constexpr std::string_view prefix = "step-";
  constexpr std::string_view suffix = ".parts";
  const std::size_t end = name.find_first_not_of("0123456789abcdef.", prefix.size());
  return name.substr(0, prefix.size()) == prefix && end != std::string_view::npos &&
         name.substr(end - 1) == suffix;
}

inline storage::Path part_path(const storage::Path& parts, std::size_t part) {
  return parts / fmt::format("{}.h5", part);
}

// How a snapshot's HDF5 links name the directory. Slashes give it one length for every step, so
// that it can be stamped onto a frame.
inline std::string parts_link(std::int64_t step, std::uint64_t tag) {
  return fmt::format(".{:/>{}}", parts_name(step, tag), parts_name(INT64_MAX, 0).size() + 1);
}

}  // namespace apio::format
