// Checks every byte of a snapshot. It needs a few MiB, and about 100 bytes for each block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "format/reader.hpp"

namespace apio::format {

struct Fault {
  std::string cause;  // Names the block, if there is one.
  std::optional<BlockId> block;
  base::Code code = base::Code::damaged;  // Another code says why the bytes could not be checked.
};

struct VerifyListener {
  std::function<void(const Fault&)> fault;
  std::function<void(std::uint64_t bytes)> progress;  // That many more bytes were read.
};

// Checks all that opening `reader` has not: each block and record, the zeros that fill the areas,
// and the header's digest. It goes on after a fault, also one of the disk, and reports a block
// once.
void verify(Reader& reader, const VerifyListener& listener);

}  // namespace apio::format
