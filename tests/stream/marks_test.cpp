// Which writes an LU queues and an FU releases: missing marks, corrector loops and swapped buffers.
#include "support/corner.hpp"

namespace apio::test {
namespace {

class MissingFu : public Corner {
 protected:
  // Runs `directives` in a step, and requires that apio_end_step then takes the field itself.
  void expect_taken_at_end(const std::function<void()>& directives) {
    HeldWriter held(disk);
    out.begin(9);
    directives();
    p.fill(9);
    out.end();
    p.fill(10);
    held.release();
    out.close();
    EXPECT_TRUE(out.holds(9, "p", p, 9));
  }

  void SetUp() override { out.add("p", p); }

  Output out;
};

TEST_F(MissingFu, CompiledOut) {
  expect_taken_at_end([&] { apio_iwrite(p.data()); });
}

TEST_F(MissingFu, NamesAnotherArray) {
  expect_taken_at_end([&] {
    EXPECT_OK(apio_iwait(other.data()));
    apio_iwrite(p.data());
  });
}

TEST_F(MissingFu, BeforeASecondLu) {
  expect_taken_at_end([&] {
    update(p, 1);
    apio_iwrite(p.data());
  });
}

TEST_F(MissingFu, IsNotMadeUpForByAFlush) {
  out.step(1, p);
  out.flush();
  expect_taken_at_end([&] { apio_iwrite(p.data()); });
}

TEST_F(MissingFu, IsNotMadeUpForByAnFuThatAnEarlierLuUsed) {
  update(p, 1);
  expect_taken_at_end([&] { apio_iwrite(p.data()); });
}

TEST_F(MissingFu, ArraysOfDifferentSizesAtOneAddressAreInDoubt) {
  EXPECT_OK(apio_add_field(out, "part", p.data(), APIO_F64, 1, out.layout(Cells::each(10))));
  expect_taken_at_end([&] { update(p, 1); });
}

TEST_F(MissingFu, AnLuForAnUnknownAddressDoesNothing) {
  expect_taken_at_end([&] {
    apio_iwait(p.data());
    EXPECT_OK(apio_iwrite(other.data()));
    EXPECT_OK(apio_iwrite(p.data() + 8));
    EXPECT_OK(apio_iwrite(nullptr));
  });
}

TEST_F(Corner, DirectivesNeedNoStream) {
  EXPECT_OK(apio_iwait(p.data()));
  EXPECT_OK(apio_iwrite(p.data()));
  EXPECT_EQ(disk.calls().size(), 0);
}

TEST_F(Corner, ACorrectorLoopStoresItsLastPass) {
  Output out;
  out.add("p", p);
  out.begin(1);
  for (int pass = 1; pass <= 3; ++pass) {
    disk.forget_calls();
    update(p, pass);
    disk.await([&](const Call& call) { return writes_from(call, p); });
  }
  update(p, 4);
  out.end();
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 4));
}

TEST_F(Corner, AWithdrawnWriteIsNotWaitedFor) {
  Output out("buffer=0");
  out.add("p", p);
  HeldWriter held(disk);
  out.begin(1);
  for (int pass = 1; pass <= 3; ++pass) update(p, pass);
  out.end();
  held.release();
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 3));
}

TEST_F(Corner, OneFuReleasesTheArrayInEveryStream) {
  Output restart("", "restart");
  Output movie("", "movie");
  char* data = p.data();
  restart.add("p", p);
  movie.add_moving("p", p, data);
  HeldWriter held(disk);
  restart.begin(1);
  movie.step(1, p);
  restart.end();
  update(p, 2);
  held.release();
  for (Output* out : {&restart, &movie}) {
    out->close();
    EXPECT_TRUE(out->holds(1, "p", p, 1));
    EXPECT_GT(out->report("p").queued_at_lu, 0);
  }
}

TEST_F(Corner, SwappedBuffersAreQueuedAndReleasedByAddress) {
  Array* now = &p;
  Array* next = &other;
  char* data = now->data();
  Output out;
  out.add_moving("T", p, data);
  HeldWriter held(disk);
  for (int step = 1; step <= 4; ++step) {
    out.begin(step);
    apio_iwait(next->data());
    next->fill(step);
    std::swap(now, next);
    data = now->data();
    apio_iwrite(data);
    out.end();
  }
  held.release();
  out.close();
  for (int step = 1; step <= 4; ++step) EXPECT_TRUE(out.holds(step, "T", p, step));
  EXPECT_GT(out.report("T").queued_at_lu, 0);
}

TEST_F(Corner, FuReleasesTheEarlierBuffersOfAFieldThatMoved) {
  char* data = p.data();
  Output out;
  out.add_moving("T", p, data);
  HeldWriter held(disk);
  out.step(1, p);
  data = other.data();
  apio_iwait(data);
  p.fill(2);
  held.release();
  out.close();
  EXPECT_TRUE(out.holds(1, "T", p, 1));
}

TEST_F(Corner, AFieldThatMovedAfterItsLuIsTakenFromItsNewPlace) {
  char* data = p.data();
  Output out;
  out.add_moving("T", p, data);
  HeldWriter held(disk);
  out.begin(1);
  update(p, 1);
  other.fill(2);
  data = other.data();
  out.end();
  p.fill(3);
  other.fill(4);
  held.release();
  out.close();
  EXPECT_TRUE(out.holds(1, "T", p, 2));
}

TEST_F(Corner, FreeIsAnFuForAllOfItsMemory) {
  auto* block = static_cast<char*>(apio_alloc(2 * mib));
  char* data = block + mib;
  Output out("buffer=0");
  out.add_moving("p", p, data);
  HeldWriter held(disk);
  out.begin(1);
  apio_iwait(data);
  std::memcpy(data, p.data(), p.size());
  apio_iwrite(data);
  out.end();
  EXPECT_TRUE(sleeps_until_open(held.gate(), [&] { apio_free(block); }));
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 0));
}

}  // namespace
}  // namespace apio::test
