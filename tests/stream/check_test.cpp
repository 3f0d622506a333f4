// check=on, the strict test of the marks.
#include "support/stream_test.hpp"

namespace apio::test {
namespace {

// In each breach, one bit changes on one rank.
class Check : public StreamTest {
 protected:
  Check() { out.add("pressure", p); }

  void breach() const {
    if (last_rank()) p.data()[p.size() - 1] ^= 1;
  }

  Array p{Cells::each(64 * kib)};
  Output out{"check=on"};
};

TEST_F(Check, AChangeBetweenLuAndTheEndOfTheStepStopsTheCommit) {
  out.begin(1);
  update(p, 1);
  disk.await([&](const Call& call) { return call.writer_does(Op::write) && call.size > 8 * kib; });
  breach();
  out.end();
  out.step(2, p);
  EXPECT_ERROR(apio_flush(out), APIO_ERR_CHECK, "pressure");
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_CHECK);
  EXPECT_EQ(out.steps(), Axes{2});
  EXPECT_TRUE(out.holds(2, "pressure", p, 2));
}

TEST_F(Check, AChangeUnderTheWriterStopsTheCommit) {
  HeldWriter held(disk);
  out.step(1, p);
  breach();
  held.release();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "pressure");
  EXPECT_EQ(out.steps(), Axes{});
}

TEST_F(Check, AChangeThatIsUndoneAfterTheWriterSawItStopsTheCommit) {
  HeldWriter held(disk);
  out.step(1, p);
  breach();
  held.release();
  disk.await([&](const Call& call) {
    return call.op == Op::write && call.size >= p.size() &&
           call.path.rfind(out.directory(), 0) == 0;
  });
  breach();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "pressure");
  EXPECT_EQ(out.steps(), Axes{});
}

TEST_F(Check, AChangeBeforeTheSpillStopsTheCommit) {
  HeldWriter held(disk);
  out.step(1, p);
  breach();
  apio_iwait(p.data());
  held.release();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "pressure");
  EXPECT_EQ(out.steps(), Axes{});
}

TEST_F(Check, AChangeBeforeFuIsFoundHoweverFastTheDiskWas) {
  out.step(1, p);
  disk.await([](const Call& call) { return call.writer_does(Op::sync); });
  breach();
  out.step(2, p);
  EXPECT_ERROR(apio_flush(out), APIO_ERR_CHECK, "pressure");
  apio_close(out.take());
  if (exists(out.file(1))) {
    EXPECT_TRUE(out.holds(1, "pressure", p, 1));
  }
}

TEST_F(Check, CorrectorLoopsAndGhostUpdatesAreNoBreach) {
  Array u(Cells::slab({12, 10}).with_ghosts(1, 1));
  out.add("u", u);
  for (const int step : {1, 2}) {
    out.begin(step);
    update(u, 10 + step);
    update(u, step);
    u.change_ghosts();
    update(p, step);
    out.end();
  }
  out.close();
  for (const int step : {1, 2}) EXPECT_TRUE(out.holds(step, "u", u, step));
}

}  // namespace
}  // namespace apio::test
