// One array in two streams, or in a stream that is idle for some steps. Each test changes the array
// while the writer is held, so that a write which should not be pending stores the wrong version.
#include "support/stream_test.hpp"

namespace apio::test {
namespace {

class TwoStreams : public StreamTest, public testing::WithParamInterface<bool> {
 protected:
  Array p{Cells::each(32 * kib)};
};

TEST_P(TwoStreams, ASmallerFieldOfAnIdleStreamStillCastsDoubt) {
  Output rare("every=10", "rare");
  Output often("", "often");
  const Array front(Cells::each(16 * kib));
  char* pointer = p.data();
  if (GetParam()) {
    rare.add_moving("front", front, pointer);
  } else {
    EXPECT_OK(apio_add_field(rare, "front", pointer, APIO_F64, 1, rare.layout(front.cells())));
  }
  often.add("p", p);
  rare.begin(1);
  often.begin(1);
  update(p, 1);  // These directives are meant for the front alone.
  rare.end();
  often.end();
  often.close();
  EXPECT_EQ(often.report("p").queued_at_lu, 0);
}

INSTANTIATE_TEST_SUITE_P(Moving, TwoStreams, testing::Bool());

TEST_F(TwoStreams, AnLuInAStepThatIsNotWrittenUsesUpItsFu) {
  Output out("every=2");
  out.add("p", p);
  out.step(2, p);
  out.step(3, p);
  out.begin(4);
  apio_iwrite(p.data());
  out.end();
  out.close();
  EXPECT_EQ(out.report("p").queued_at_lu, 1);
}

TEST_F(TwoStreams, ANewLayoutInOneReleasesTheArrayInBoth) {
  Output first("every=0", "first");
  Output second("", "second");
  first.add("p", p);
  second.add("p", p);
  HeldWriter held(disk);
  second.step(1, p);
  EXPECT_OK(apio_set_layout(first, "p", p.data(), first.layout(p.cells())));
  p.fill(2);
  held.release();
  second.close();
  EXPECT_TRUE(second.holds(1, "p", p, 1));
}

}  // namespace
}  // namespace apio::test
