// The cadence, the modes, and how options may be spelt.
#include "support/restart.hpp"

namespace apio::test {
namespace {

class Options : public StreamTest {
 protected:
  // The steps that are written, when step `first + i` arrives at `times[i]`.
  static Axes written(const std::string& options, const std::vector<double>& times, int first = 0) {
    static int streams = 0;
    Output out(options, std::to_string(++streams) + "/restart");
    for (const double time : times) {
      out.begin(first++, time);
      out.end();
    }
    out.close();
    return out.steps();
  }

  const std::vector<double> quarters{0, 0.25, 0.5, 0.75, 1, 1.25, 1.5};
  Array p;
};

TEST_F(Options, EveryWritesTheStepsThatItDivides) {
  EXPECT_EQ(written("", {0, 1, 2}), (Axes{0, 1, 2}));
  EXPECT_EQ(written("every=3", quarters), (Axes{0, 3, 6}));
  EXPECT_EQ(written("every=3", quarters, 7), (Axes{9, 12}));
  EXPECT_EQ(written("every=0", quarters), Axes{});
}

TEST_F(Options, EveryTimeWritesTheFirstStepToReachEachMultiple) {
  EXPECT_EQ(written("every_time=0.6", quarters), (Axes{0, 3, 5}));
  EXPECT_EQ(written("every_time=1", {0.5, 3.5, 3.75, 4, 4.5}, 1), (Axes{2, 4}));
}

TEST_F(Options, EveryTimeForgivesTheRoundingOfASummedTime) {
  std::vector<double> times{0.1};
  while (times.size() < 30) times.push_back(times.back() + 0.1);
  EXPECT_LT(times[9], 1.0);
  EXPECT_EQ(written("every_time=1", times, 1), (Axes{10, 20, 30}));
}

TEST_F(Options, TheCadenceGivenLastCounts) {
  EXPECT_EQ(written("every=5,every_time=1", quarters), (Axes{0, 4}));
  EXPECT_EQ(written("every_time=1,every=5", quarters), (Axes{0, 5}));
}

TEST_F(Options, AnOptionMayAddressOneStream) {
  EXPECT_EQ(written("every=5,restart.every=4,movie.every=1", quarters), (Axes{0, 4}));
}

TEST_F(Options, CaseSpacesAndUnitsAreFree) {
  EXPECT_EQ(written(" Every = 5 ,\tMODE=Sync, ", quarters), (Axes{0, 5}));
  for (const char* options : {"buffer=64M", "buffer=64MiB", "buffer = 64 MB", "buffer=1gib",
                              "buffer=4096", "check=TRUE", "check=false", "check=yes,report=no",
                              "check=1,report=0", "direct=Auto", "on_error=Return"}) {
    EXPECT_EQ(written(options, {0}), Axes{0}) << options;
  }
}

TEST_F(Options, ARequestWritesTheStepFromAnywhereInIt) {
  Output out("every=0");
  out.add("p", p);
  for (int step = 1; step <= 5; ++step) {
    out.begin(step);
    if (step == 2 || step == 5) {
      EXPECT_OK(apio_request_snapshot(out));
    }
    update(p, step);
    if (step == 4 || step == 5) {
      EXPECT_OK(apio_request_snapshot(out));
    }
    out.end();
  }
  out.close();
  EXPECT_EQ(out.steps(), (Axes{2, 4, 5}));
  for (const int step : {2, 4, 5}) EXPECT_TRUE(out.holds(step, "p", p, step));
}

TEST_F(Options, CopyModeFreesEveryFieldAtTheEndOfTheStep) {
  Output out("mode=copy");
  out.add("p", p);
  HeldWriter held(disk);
  out.step(1, p);
  p.fill(2);
  held.release();
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

TEST_F(Options, ClassicModeWaitsAtFuAndNeverSpills) {
  Output out("mode=classic,check=off");
  out.add("p", p);
  HeldWriter held(disk);
  out.step(1, p);
  EXPECT_TRUE(sleeps_until_open(held.gate(), [&] { apio_iwait(p.data()); }));
  p.fill(2);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
  EXPECT_EQ(out.report("p").spilled_bytes, 0);
}

TEST_F(Options, SyncModeCommitsBeforeTheStepEnds) {
  Output out("mode=sync");
  out.add("p", p);
  for (const int step : {1, 2}) {
    out.step(step, p);
    EXPECT_TRUE(out.holds(step, "p", p, step));
  }
}

TEST_F(Options, OffModeTouchesNoFile) {
  Output out("mode=off,report=on");
  out.add("p", p);
  out.begin(1);
  EXPECT_OK(apio_request_snapshot(out));
  update(p, 1);
  out.end();
  out.flush();
  out.close();
  EXPECT_EQ(disk.calls().size(), 0);
  EXPECT_TRUE(std::filesystem::is_empty(scratch()));
}

using ModeOff = StreamTest;

TEST_F(ModeOff, InTheCodeStaysReadOnlyWhateverTheEnvironmentSays) {
  run_steps({1, 2, 3});
  const Names before = names_in();
  setenv("APIO_OPTIONS", "mode=pipeline,keep=1", 1);
  Array p;
  Output out("mode=off");
  unsetenv("APIO_OPTIONS");
  out.add("p", p);
  EXPECT_EQ(restore(out, 1), 1);
  take_steps(out, p, {2, 3, 4}, 100);
  EXPECT_EQ(names_in(), before);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {2, 2}, {3, 3}}));
}

}  // namespace
}  // namespace apio::test
