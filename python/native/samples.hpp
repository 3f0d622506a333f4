// Reads verified numbers of one snapshot into the caller's memory. No Python.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "format/reader.hpp"

namespace apio::python {

// Throws if another snapshot has taken the name of the one with that identity.
format::Reader open_snapshot(const std::string& path, std::optional<std::uint64_t> identity);

struct Wanted {
  std::string field;
  int level = 0;
  bool ids = false;  // In place of the field, the ids of its list.
  format::Samples samples;
};

// `out` must have exactly the samples' size. Where a level has no block, it gets "no data".
void read_samples(format::Reader& reader, const Wanted& wanted, std::byte* out, std::size_t size);

}  // namespace apio::python
