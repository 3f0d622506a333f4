// Rounds numbers to a bound. The bits that become zero then compress to nothing.
#pragma once

#include <cstddef>

#include "base/bound.hpp"
#include "format/schema.hpp"

namespace apio::format {

// The bound that applies to numbers of that type. Integers are exact.
base::Bound bound_for(Type type, base::Bound asked);

// Rounds to nearest, with ties to even, so there is no bias. It leaves NaN, infinities, zeros and
// denormals as they are, and any number that would become infinite. `numbers` is aligned for its
// type, and the thread has the default floating-point environment.
void round_numbers(Type type, const base::Bound& bound, std::byte* numbers, std::size_t size);

}  // namespace apio::format
