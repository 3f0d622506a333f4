// Ranks and threads of the solver that go at their own pace.
#include "support/corner.hpp"

namespace apio::test {
namespace {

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

}  // namespace
}  // namespace apio::test
