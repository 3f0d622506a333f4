// buffer=auto: the pool holds a snapshot if the job's memory allows it.
#include <sys/resource.h>

#include <fstream>

#include "support/stream_test.hpp"

namespace apio::test {
namespace {

std::size_t bytes_after(const std::string& key, const char* path) {
  std::ifstream file(path);
  std::size_t size = 0;
  for (std::string word; file >> word && !(word == key && file >> size);) {
  }
  return size * kib;
}

using AutoBuffer = StreamTest;

TEST_F(AutoBuffer, HoldsALargeSnapshotAndThenOffersItsPagesToTheKernel) {
  Array p(Cells::each(300 * mib / ranks()), APIO_U8);
  Output out;
  out.add("p", p);
  HeldWriter held(disk);
  out.begin(1);
  out.end();
  held.release();
  out.flush();
  EXPECT_GT(bytes_after("LazyFree:", "/proc/self/smaps_rollup"), p.size() - (16 * mib));
  out.close();
  EXPECT_EQ(out.reported("buffer_auto"), "true");
  EXPECT_TRUE(out.holds(1, "p", p, 0));
}

TEST_F(AutoBuffer, TakesHalfOfWhatALimitLeaves) {
  Array p(Cells::each(48 * mib), APIO_U8);
  Output out;
  out.add("p", p);
  HeldWriter held(disk);
  out.begin(1);
  rlimit usual{};
  getrlimit(RLIMIT_DATA, &usual);
  const std::size_t before = bytes_after("VmData:", "/proc/self/status");
  const rlimit tight{before + (40 * mib), usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_DATA, &tight), 0);
  std::this_thread::sleep_for(std::chrono::milliseconds(150));  // Its last measure grows old.
  std::size_t when_full = 0;
  EXPECT_TRUE(sleeps_until_open(
      held.gate(), [&] { out.end(); },
      [&] { when_full = bytes_after("VmData:", "/proc/self/status"); }));
  setrlimit(RLIMIT_DATA, &usual);
  EXPECT_GT(when_full, before + (8 * mib));
  EXPECT_LT(when_full, before + (28 * mib));  // With room for MPI's own allocations.
  out.flush();

  // The limit has gone, so the pool takes all of the next snapshot.
  HeldWriter held_again(disk, "held again");
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  out.begin(2);
  out.end();
  held_again.release();
  out.close();
  for (const int step : {1, 2}) EXPECT_TRUE(out.holds(step, "p", p, 0));
}

}  // namespace
}  // namespace apio::test
