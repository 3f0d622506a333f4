// Uses of FU and LU that could give a wrong snapshot or a hang. Most tests hold the writer and
// then change the array, so that a write which should not be pending stores the wrong version.
#include <atomic>

#include "support/stream_test.hpp"

namespace apio::test {
namespace {

class Corner : public UnguardedTest {
 protected:
  // Large enough to be written in place, which lets a test see the writer reach them.
  Array p{Cells::each(32 * kib)};
  Array other{p.cells()};
};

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

TEST_F(Corner, NeitherTheWriterNorFuNeedsAnotherRank) {
  Output out("buffer=0");
  out.add("p", p);
  out.begin(1);
  for (int turn = ranks() - 1; turn >= 0; --turn) {
    if (turn == rank()) {
      update(p, 1);
      disk.await([&](const Call& call) { return writes_from(call, p); });
    }
    barrier();
  }
  out.end();
  if (last_rank()) {
    apio_iwait(p.data());
    disk.await([](const Call& call) { return call.writer_does(Op::sync); });
  }
  barrier();
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

TEST_F(Corner, AStreamHasItsOwnCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world(), rank() % 2, -rank(), &half);
  const std::int64_t members = (ranks() + 1 - (rank() % 2)) / 2;
  Array array(Cells{{members * 5}, {std::int64_t{rank() / 2} * 5}, {5}});
  Output out("", "half" + std::to_string(rank() % 2), half);
  MPI_Comm_free(&half);
  out.add("p", array);
  for (int step = 1; step <= 2 + (rank() % 2); ++step) out.step(step, array);
  out.close();
  EXPECT_TRUE(out.holds(2, "p", array, 2));
}

TEST_F(Corner, NoThreadLeavesFuBeforeTheReleaseIsComplete) {
  for (const std::string buffer : {"0", "256KiB"}) {
    Array array(Cells::each(mib), APIO_U8);
    Output out("buffer=" + buffer, buffer);
    out.add("p", array);
    auto gate = std::make_shared<Gate>();
    disk.set_rule([gate](const Call& call) {
      if (call.writer_does(Op::open)) gate->pass();
      return 0;
    });
    out.step(1, array);
    const auto quarter = [&](std::int64_t index) {
      apio_iwait(array.data());
      EXPECT_TRUE(gate->is_open());
      std::memset(array.data() + (index * mib / 4), 0, mib / 4);
    };
    std::vector<std::thread> threads;
    for (int index = 1; index < 4; ++index) threads.emplace_back(quarter, index);
    EXPECT_TRUE(sleeps_until_open(*gate, [&] { quarter(0); }));
    for (std::thread& thread : threads) thread.join();
    out.close();
    EXPECT_TRUE(out.holds(1, "p", array, 1));
  }
}

TEST_F(Corner, ThreadsUpdateTheirOwnFieldsAtOnce) {
  std::array<Array, 4> arrays{Array(p.cells()), Array(p.cells()), Array(p.cells()),
                              Array(p.cells())};
  Output out("buffer=256KiB");
  for (int i = 0; i < 4; ++i) out.add(std::to_string(i), arrays[i]);
  for (int step = 1; step <= 6; ++step) {
    out.begin(step);
    std::array<std::thread, 4> threads;
    for (int i = 0; i < 4; ++i) {
      threads[i] = std::thread([&, i] {
        for (int pass = 50; pass >= 0; --pass) update(arrays[i], (pass * 100) + (step * 4) + i);
      });
    }
    for (std::thread& thread : threads) thread.join();
    out.end();
  }
  out.close();
  for (int version = 4; version < 28; ++version) {
    EXPECT_TRUE(out.holds(version / 4, std::to_string(version % 4), p, version));
  }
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
