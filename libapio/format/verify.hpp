// Checks every byte of a snapshot, in memory that does not grow with the size of the fields.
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
  struct Block {
    std::size_t array;
    std::size_t rank;  // In a chunked snapshot, the number of the chunk.
  };

  std::string cause;  // Names the block, if there is one, but not the file.
  std::optional<Block> block;
  base::Code code = base::Code::damaged;  // Or else why those bytes could not be checked.
};

struct VerifyListener {
  std::function<void(const Fault&)> fault;
  std::function<void(std::uint64_t bytes)> progress;  // That many more bytes were read.
};

// Checks all that opening `reader` has not: each granule or chunk, the zeros that fill the pools,
// and the seal's digest. It goes on after a fault, also one of the disk, and reports a block once.
void verify(Reader& reader, const VerifyListener& listener);

}  // namespace apio::format
