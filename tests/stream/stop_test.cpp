// stop_signal. Only the last rank gets the signal, and every rank checks the step.
#include <apio/apio.hpp>
#include <csignal>

#include "support/restart.hpp"

namespace apio::test {
namespace {

void solvers_handler(int /*signal*/) {}

using Handler = void (*)(int);

Handler handler_of(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler;
}

class Stop : public StreamTest {
 protected:
  void SetUp() override { before_ = std::signal(SIGUSR1, solvers_handler); }
  void TearDown() override {
    EXPECT_EQ(std::signal(SIGUSR1, before_), &solvers_handler) << "the handler was not put back";
    StreamTest::TearDown();
  }

  static void warn(int signal = SIGUSR1) {
    if (last_rank()) std::raise(signal);
  }

  static int requested(apio_stream* stream) {
    int stop = -1;
    EXPECT_OK(apio_stop_requested(stream, &stop));
    return stop;
  }

  Array p;

 private:
  Handler before_ = nullptr;
};

TEST_F(Stop, OneRankMayBeginAnUnwrittenStepAgain) {
  for (const bool retries : {rank() == 0, last_rank()}) {
    Output out("every=3,stop_signal=USR1,steer=on,existing=replace");
    out.add("p", p);
    for (const int step : {1, 2, 3, 4}) {
      if (step == 4) warn();
      if (step == 2 && retries) out.begin(step);
      out.step(step, p);
      barrier();  // As the solver's own reduction between two steps.
      EXPECT_EQ(requested(out), step == 4 ? 1 : 0);
    }
    out.close();
    EXPECT_EQ(out.steps(), (Axes{3, 4}));
  }
}

TEST_F(Stop, ClosingEndsThoughOneRankHasBegunAFurtherStep) {
  Output out("every=2,stop_signal=USR1,steer=on");
  out.add("p", p);
  take_steps(out, p, {1, 2});
  if (last_rank()) out.begin(3);
  out.close();
  EXPECT_EQ(out.steps(), Axes{2});
}

// Only rank 0 asks, as a rank with nothing to derive might not.
TEST_F(Stop, WaitsOneStepWhereASnapshotWasSaidNotToBeDue) {
  Output out("every=2,stop_signal=USR1");
  out.add("p", p);
  Axes due_in;
  int due = -1;
  EXPECT_ERROR(apio_snapshot_due(out, &due), APIO_ERR_ORDER, "outside a step");
  for (const int step : {1, 2, 3, 5, 7, 9}) {
    if (step == 5) warn();
    out.begin(step);
    if (step == 3) {
      EXPECT_OK(apio_request_snapshot(out));
    }
    if (rank() == 0) {
      EXPECT_OK(apio_snapshot_due(out, &due));
    }
    if (due == 1) due_in.push_back(step);
    update(p, step);
    out.end();
    EXPECT_EQ(requested(out), step >= 7 ? 1 : 0);
  }
  out.close();
  EXPECT_EQ(out.steps(), (Axes{2, 3, 7}));
  EXPECT_EQ(due_in, rank() == 0 ? out.steps() : Axes());
}

TEST_F(Stop, TheNextStepIsWrittenOnEveryRank) {
  for (const std::string mode : {"pipeline", "copy", "classic", "sync", "off"}) {
    SCOPED_TRACE(mode);
    Output out("every=2,stop_signal=USR1,mode=" + mode, mode);
    out.add("p", p);
    take_steps(out, p, {1, 2});
    warn();
    EXPECT_EQ(requested(out), 0);
    out.begin(3);
    update(p, 3);
    EXPECT_EQ(requested(out), 0);
    out.end();
    EXPECT_EQ(requested(out), 1);
    out.flush();
    EXPECT_EQ(requested(out), 1);
    out.close();
    EXPECT_EQ(versions_in(mode), (mode == "off" ? Versions{} : Versions{{2, 2}, {3, 3}}));
  }
}

TEST_F(Stop, ASignalInsideAStepCountsForTheNext) {
  Output out("every=0,stop_signal=USR1");
  out.add("p", p);
  out.begin(1);
  warn();
  out.end();
  EXPECT_EQ(requested(out), 0);
  out.step(2, p);
  EXPECT_EQ(requested(out), 1);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{2, 2}}));
}

TEST_F(Stop, ARetriedStepDoesNotLoseIt) {
  Output out("every=0,stop_signal=USR1");
  out.add("p", p);
  out.begin(1);
  warn();
  for (const int step : {1, 2}) {
    for (const int version : {7, 8, 100 + step}) {
      out.begin(step);
      update(p, version);
      EXPECT_EQ(requested(out), 0);
    }
    out.end();
  }
  EXPECT_EQ(requested(out), 1);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{2, 102}}));
}

TEST_F(Stop, NorDoesARestore) {
  run_steps({1});
  Output out("every=0,stop_signal=USR1");
  out.add("p", p);
  warn();
  out.begin(2);
  restore(out);
  out.step(2, p);
  EXPECT_EQ(requested(out), 1);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {2, 2}}));
}

TEST_F(Stop, BeginningAStepWaitsForNoRank) {
  Output out("every=0,stop_signal=USR1");
  out.add("p", p);
  out.step(0, p);  // The first step does wait, to lay the snapshots out.
  warn();
  if (last_rank()) barrier();
  out.begin(1);
  if (!last_rank()) barrier();
  out.end();
  EXPECT_EQ(requested(out), 1);
}

TEST_F(Stop, OnlyTheSignalsAskedForAreCaught) {
  std::vector<Handler> before(NSIG);
  for (int signal = 1; signal < NSIG; ++signal) before[signal] = handler_of(signal);
  const auto caught = [&] {
    Axes signals;
    for (int signal = 1; signal < NSIG; ++signal) {
      if (handler_of(signal) != before[signal]) signals.push_back(signal);
    }
    return signals;
  };
  Output plain("", "plain");
  plain.add("p", p);
  plain.step(1, p);
  EXPECT_EQ(caught(), Axes{});
  Output out("stop_signal=USR1+TERM");
  EXPECT_EQ(caught(), (Axes{SIGUSR1, SIGTERM}));
  warn(SIGTERM);
  out.step(2, p);
  plain.step(2, p);
  EXPECT_EQ(requested(out), 1);
  EXPECT_EQ(requested(plain), 0);
  out.close();
  EXPECT_EQ(caught(), Axes{});
}

TEST_F(Stop, StreamsShareAHandlerAndALaterOneStartsAfresh) {
  Output first("every=0,stop_signal=USR1", "first");
  Output second("every=0,stop_signal=USR1", "second");
  Output other("every=0,stop_signal=USR2", "other");
  warn();
  for (Output* out : {&first, &second, &other}) out->step(1, p);
  EXPECT_EQ(requested(first), 1);
  EXPECT_EQ(requested(second), 1);
  EXPECT_EQ(requested(other), 0);
  first.close();
  EXPECT_NE(handler_of(SIGUSR1), &solvers_handler);
  second.close();
  Output later("every=0,stop_signal=USR1", "later");
  later.step(1, p);
  EXPECT_EQ(requested(later), 0);
  EXPECT_OK(apio_abandon(later.take()));
}

TEST_F(Stop, ARefusedOpenLeavesNoHandler) {
  const Output first;
  apio_stream* second = nullptr;
  EXPECT_EQ(apio_open(world(), first.directory().c_str(), "stop_signal=USR1", &second),
            APIO_ERR_BUSY);
  EXPECT_EQ(handler_of(SIGUSR1), &solvers_handler);
}

TEST_F(Stop, EndsACxxLoop) {
  std::vector<double> x(2);
  Stream out(world(), Results().directory(), "every=0,stop_signal=USR1");
  out.add_field("x", x, out.list_layout(2));
  Loop loop(out);
  for (int step = 1; step < 9 && !loop.stop_requested(); ++step) {
    if (step == 4) warn();
    loop.begin_step(step, step);
    loop.end_step();
  }
  out.close();
  EXPECT_EQ(Results().steps(), Axes{4});
}

}  // namespace
}  // namespace apio::test
