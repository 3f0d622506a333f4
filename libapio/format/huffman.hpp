// A deflate block of literals alone (RFC 1951), for bytes that are unevenly frequent but do not
// repeat. ISA-L cannot leave out its search for matches, which takes most of its time on those.
#pragma once

#include <cstddef>

namespace apio::format {

// Writes a block that is not the last, and ends on a byte. Returns its size, or 0 if it might
// exceed `room`.
std::size_t write_literals(const std::byte* bytes, std::size_t size, std::byte* out,
                           std::size_t room);

}  // namespace apio::format
