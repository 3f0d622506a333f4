// The spill pool: when an FU copies a field, and when it waits for the writer.
#include "support/stream_test.hpp"

namespace apio::test {
namespace {

using Spill = UnguardedTest;

TEST_F(Spill, FuCopiesWhatIsUnwrittenAndDoesNotWait) {
  Array p(Cells::each(mib), APIO_U8);
  Output out("buffer=4MiB");
  out.add("p", p);
  HeldWriter held(disk);
  for (int step = 1; step <= 4; ++step) out.step(step, p);
  held.release();
  out.close();
  for (int step = 1; step <= 4; ++step) EXPECT_TRUE(out.holds(step, "p", p, step));
  EXPECT_GE(out.report("p").spilled_bytes, 3 * mib);
}

TEST_F(Spill, NothingIsCopiedWhereTheWindowSuffices) {
  Array p(Cells::each(mib), APIO_U8);
  Output out;
  out.add("p", p);
  for (const int step : {1, 2}) {
    disk.forget_calls();
    out.step(step, p);
    disk.await([](const Call& call) { return call.writer_does(Op::sync); });
    out.flush();
  }
  out.close();
  const FieldReport report = out.report("p");
  EXPECT_EQ(report.spilled_bytes, 0);
  EXPECT_EQ(report.taken_at_end, 0);
  EXPECT_GE(report.queued_at_lu, 2);
}

TEST_F(Spill, WithNoBufferFuSleepsUntilTheWriteEnds) {
  Array p;
  Output out("buffer=0");
  out.add("p", p);
  HeldWriter held(disk);
  out.step(1, p);
  EXPECT_TRUE(sleeps_until_open(held.gate(), [&] { apio_iwait(p.data()); }));
  p.fill(2);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
  EXPECT_EQ(out.report("p").spilled_bytes, 0);
}

TEST_F(Spill, WithNoBufferTheStepEndsWhenItsUnqueuedFieldsAreWritten) {
  Array p;
  Output out("buffer=0");
  out.add("p", p);
  HeldWriter held(disk);
  out.begin(1);
  p.fill(1);
  EXPECT_TRUE(sleeps_until_open(held.gate(), [&] { out.end(); }));
  p.fill(2);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

TEST_F(Spill, AFullPoolHoldsTheSolverBackAndMemoryDoesNotGrow) {
  Array p(Cells::each(12 * mib), APIO_U8);
  Output out("buffer=2MiB");
  out.add("p", p);
  HeldWriter held(disk);
  out.step(1, p);
  const std::size_t before = resident_bytes();
  std::size_t when_full = 0;
  EXPECT_TRUE(sleeps_until_open(
      held.gate(), [&] { apio_iwait(p.data()); }, [&] { when_full = resident_bytes(); }));
  EXPECT_LT(when_full, before + (5 * mib));
  p.fill(2);
  out.close();
  if (last_rank()) {
    EXPECT_TRUE(out.holds(1, "p", p, 1));
  }
}

TEST_F(Spill, TheCapCountsEveryPendingSnapshot) {
  Array p(Cells::each(mib), APIO_U8);
  Output out("buffer=2MiB");
  out.add("p", p);
  HeldWriter held(disk);
  for (int step = 1; step <= 3; ++step) out.step(step, p);
  EXPECT_TRUE(sleeps_until_open(held.gate(), [&] { apio_iwait(p.data()); }));
  out.step(4, p);
  out.close();
  for (int step = 1; step <= 4; ++step) EXPECT_TRUE(out.holds(step, "p", p, step));
}

TEST_F(Spill, TheCapIsTheLargestThatAnOpenStreamAsksFor) {
  Array p;
  Output out("buffer=0");
  Output roomy("buffer=8MiB", "roomy");
  out.add("p", p);
  HeldWriter held(disk);
  out.step(1, p);
  out.step(2, p);
  held.release();
  roomy.close();
  out.flush();

  HeldWriter held_again(disk, "held again");
  out.step(3, p);
  EXPECT_TRUE(sleeps_until_open(held_again.gate(), [&] { apio_iwait(p.data()); }));
  out.close();
  for (int step = 1; step <= 3; ++step) EXPECT_TRUE(out.holds(step, "p", p, step));
}

TEST_F(Spill, FuWaitsForThePieceThatIsBeingWrittenInPlace) {
  Array p(Cells::each(5 * mib), APIO_U8);
  Gate gate;
  Output out;
  out.add("p", p);
  disk.set_rule([&](const Call& call) {
    if (writes_from(call, p)) gate.pass();
    return 0;
  });
  out.step(1, p);
  gate.await_arrival();
  EXPECT_TRUE(sleeps_until_open(gate, [&] { apio_iwait(p.data()); }));
  p.fill(2);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

TEST_F(Spill, FuDoesNotWaitForAPieceInTheBounceBuffer) {
  Array p(Cells::slab({std::int64_t{600} * ranks(), 1000}).with_ghosts(1, 1));
  Gate gate;
  Output out;
  out.add("p", p);
  disk.set_rule([&](const Call& call) {
    if (call.writer_does(Op::write) && call.size >= 256 * kib) gate.pass();
    return 0;
  });
  out.step(1, p);
  gate.await_arrival();
  apio_iwait(p.data());
  p.fill(2);
  gate.open();
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

}  // namespace
}  // namespace apio::test
