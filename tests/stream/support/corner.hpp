// The fixture for uses of FU and LU that could give a wrong snapshot or a hang. Most such tests
// hold the writer and then change the array, so that a write which should not be pending stores the
// wrong version.
#pragma once

#include "support/stream_test.hpp"

namespace apio::test {

class Corner : public UnguardedTest {
 protected:
  // Large enough to be written in place, which lets a test see the writer reach them.
  Array p{Cells::each(32 * kib)};
  Array other{p.cells()};
};

}  // namespace apio::test
