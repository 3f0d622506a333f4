// Steps that are retried, or never ended.
#include "support/corner.hpp"

namespace apio::test {
namespace {

TEST_F(Corner, ARetriedStepStoresItsLastTryAndTime) {
  Output out;
  out.add("p", p);
  out.add("other", other);
  out.begin(1, 0.5);
  update(p, 1);
  update(other, 1);
  disk.await([&](const Call& call) { return writes_from(call, other); });
  out.begin(1, 0.25);
  update(p, 2);
  out.end();
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 2));
  EXPECT_TRUE(out.holds(1, "other", other, 1));
  EXPECT_EQ(out.time(1), 0.25);
}

TEST_F(Corner, AnAbandonedStepKeepsNeitherItsTurnNorItsRequest) {
  Output out("every_time=1");
  out.add("p", p);
  out.begin(1, 1.5);
  EXPECT_OK(apio_request_snapshot(out));
  update(p, 9);
  for (const int step : {1, 2, 3}) {
    out.begin(step, 0.625 * step);
    update(p, step);
    out.end();
  }
  out.close();
  EXPECT_EQ(out.steps(), Axes{2});
  EXPECT_TRUE(out.holds(2, "p", p, 2));
}

TEST_F(Corner, ALaterStepAndCloseAbandonAnOpenStep) {
  Output out("buffer=0");  // So that every write is in place, where it can be awaited.
  out.add("p", p);
  out.begin(1);
  update(p, 1);
  out.step(2, p);
  out.begin(3);
  update(p, 3);
  disk.await([&](const Call& call) { return writes_from(call, p); });
  out.close();
  EXPECT_EQ(out.steps(), Axes{2});
  EXPECT_TRUE(out.holds(2, "p", p, 2));
}

TEST_F(Corner, ReleaseFreesEveryArrayAndAbandonsTheOpenStep) {
  Output out;
  out.add("p", p);
  out.add("other", other);
  HeldWriter held(disk);
  out.step(1, p);
  out.begin(2);
  update(other, 2);
  const long mpi_calls = library_calls().mpi;
  EXPECT_OK(apio_release(out));
  EXPECT_EQ(library_calls().mpi, mpi_calls);
  p.fill(9);
  other.fill(9);
  held.release();
  out.close();
  EXPECT_EQ(out.steps(), Axes{1});
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

}  // namespace
}  // namespace apio::test
