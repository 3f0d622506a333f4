// The records that ranks send each other, as CBOR. All ranks run one build, so none is versioned.
#pragma once

#include <cstdint>
#include <vector>

#include "transport/request.hpp"

namespace apio::wire {

using Bytes = std::vector<std::uint8_t>;

// For transport::WriteRequest, transport::WriteResult, and the format::Metadata of a subfile.
template <class Record>
Bytes pack(const Record& record);
template <class Record>
Record unpack(const Bytes& bytes);

}  // namespace apio::wire
