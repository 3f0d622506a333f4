// A snapshot gets its name only when it is whole. One that fails is removed, and is reported at a
// point that all ranks compute alike.
#include <atomic>
#include <cstring>

#include "support/stream_test.hpp"

namespace apio::test {
namespace {

class Commit : public StreamTest {
 protected:
  // The next write of the last rank's writer fails.
  void fail_one_write() {
    if (!last_rank()) return;
    disk.fail(
        [done = std::make_shared<std::atomic<bool>>()](const Call& call) {
          return call.writer_does(Op::write) && !done->exchange(true);
        },
        EIO);
  }

  Array p;
};

TEST_F(Commit, TimesThatDifferByRoundingAreTheRoots) {
  Output out;
  out.add("p", p);
  out.begin(1, 0.5 + (1e-15 * rank()));
  out.end();
  out.close();
  EXPECT_EQ(out.time(1), 0.5);
}

TEST_F(Commit, TheFinalNameWaitsForEveryRanksSync) {
  Gate gate;
  Output out("every=1000");
  out.add("p", p);
  disk.set_rule([&](const Call& call) {
    if (call.writer_does(Op::sync)) gate.pass();
    return 0;
  });
  if (!last_rank()) gate.open();
  out.step(0, p);
  gate.await_arrival();
  for (int step = 1; step <= 100; ++step) {
    out.step(step, p);
    barrier();
  }
  EXPECT_EQ(disk.count([](const Call& call) { return call.op == Op::rename; }), 0);
  EXPECT_EQ(out.steps(), Axes{});
  EXPECT_FALSE(out.temporaries().empty());
  barrier();

  gate.open();
  out.flush();
  EXPECT_TRUE(out.holds(0, "p", p, 0));
}

TEST_F(Commit, StepsThatAreNotWrittenDriveIt) {
  Output out("every=0");
  out.add("p", p);
  out.begin(0);
  EXPECT_OK(apio_request_snapshot(out));
  out.end();
  int committed = 0;
  for (int step = 1; step <= 20000 && committed == 0; ++step) {
    out.step(step, p);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    committed = exists(out.file(0)) ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &committed, 1, MPI_INT, MPI_MIN, world());
  }
  EXPECT_TRUE(out.holds(0, "p", p, 0));
}

TEST_F(Commit, NeedsNoFurtherCall) {
  for (const std::string options : {"files=1", "files=2", "buffer=0"}) {
    Output out(options, options);
    out.add("p", p);
    for (int step = 1; step <= 3; ++step) out.step(step, p);
    const long mpi_calls = library_calls().mpi;
    for (int tries = 0; tries < 3000 && !exists(out.file(3)); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    EXPECT_EQ(library_calls().mpi, mpi_calls);
    for (int step = 1; step <= 3; ++step) EXPECT_TRUE(out.holds(step, "p", p, step));
  }
}

TEST_F(Commit, EveryWriteIsSyncedBeforeTheRenameAndTheDirectoryAfterIt) {
  Output out;
  out.add("p", p);
  disk.forget_calls();
  out.step(1, p);
  out.flush();

  std::string order;
  for (const Call& call : disk.calls()) {
    if (call.op == Op::write && call.is_temporary()) order += 'w';
    if (call.op == Op::sync) order += call.is_temporary() ? 's' : 'd';
    if (call.op == Op::rename) order += 'r';
  }
  EXPECT_TRUE(mentions(order, rank() == 0 ? "^[ws]*ws+rd" : "^[ws]*ws+$"));
}

TEST_F(Commit, AFailureIsReturnedFourWrittenStepsLater) {
  Output out("every=2");
  out.add("p", p);
  fail_one_write();
  for (int step = 2; step <= 12; ++step) {
    out.begin(step);
    update(p, step);
    if (step == 10) {
      EXPECT_ERROR(apio_end_step(out), APIO_ERR_IO, "input/output error");
    } else {
      out.end();
    }
  }
  out.flush();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_IO, "lost|input/output error");
  EXPECT_EQ(out.steps(), (Axes{4, 6, 8, 10, 12}));
  for (int step = 4; step <= 12; step += 2) EXPECT_TRUE(out.holds(step, "p", p, step));
}

TEST_F(Commit, TheStepThatReturnsAFailureWaitsForIt) {
  Output out;
  out.add("p", p);
  Gate gate;
  std::atomic<bool> failed = false;
  disk.set_rule([&](const Call& call) {
    if (!call.writer_does(Op::sync) || failed.exchange(true)) return 0;
    gate.pass();
    return EIO;
  });
  out.step(1, p);
  gate.await_arrival();
  for (int step = 2; step <= 4; ++step) out.step(step, p);
  out.begin(5);
  int code = APIO_OK;
  EXPECT_TRUE(sleeps_until_open(gate, [&] { code = apio_end_step(out); }));
  EXPECT_ERROR(code, APIO_ERR_IO, "input/output error");
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_IO);
  EXPECT_EQ(out.steps(), (Axes{2, 3, 4, 5}));
}

TEST_F(Commit, SyncModeReturnsAFailureFromItsOwnStep) {
  Output out("mode=sync");
  out.add("p", p);
  fail_one_write();
  out.begin(1);
  EXPECT_ERROR(apio_end_step(out), APIO_ERR_IO, "input/output error");
  out.step(2, p);
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_IO);
  EXPECT_EQ(out.steps(), Axes{2});
}

TEST_F(Commit, AFailedSnapshotIsRemovedAndTheStreamGoesOn) {
  struct Fault {
    Op op;
    int error;
    int rank;
  };
  const int last = ranks() - 1;
  Output out("buffer=0");
  out.add("p", p);
  Axes sound;
  int step = 0;
  for (const Fault& fault :
       {Fault{Op::open, EMFILE, 0}, Fault{Op::open, EACCES, last}, Fault{Op::allocate, ENOSPC, 0},
        Fault{Op::write, ENOSPC, 0}, Fault{Op::write, EIO, last}, Fault{Op::sync, EIO, 0},
        Fault{Op::sync, EDQUOT, last}, Fault{Op::close, EDQUOT, last},
        Fault{Op::rename, EROFS, 0}}) {
    SCOPED_TRACE("step " + std::to_string(++step));
    if (rank() == fault.rank) {
      disk.fail([=](const Call& call) { return call.op == fault.op && call.is_temporary(); },
                fault.error);
    }
    out.step(step, p);
    apio_iwait(p.data());
    EXPECT_ERROR(apio_flush(out), APIO_ERR_IO, std::strerror(fault.error));
    EXPECT_EQ(out.temporaries(), std::vector<std::string>{});
    disk.mend();
    barrier();

    out.step(++step, p);
    out.flush();
    EXPECT_TRUE(out.holds(step, "p", p, step));
    sound.push_back(step);
  }
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_IO);
  EXPECT_EQ(out.steps(), sound);
}

TEST_F(Commit, AFailureInOneStreamSparesAnother) {
  Output out;
  Output spared("", "spared");
  out.add("p", p);
  spared.add("p", p);
  disk.fail(
      [&](const Call& call) {
        return call.op == Op::write && call.path.rfind(out.directory(), 0) == 0;
      },
      EIO);
  out.begin(1);
  spared.step(1, p);
  out.end();
  spared.close();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_IO, "input/output error");
  EXPECT_TRUE(spared.holds(1, "p", p, 1));
  EXPECT_EQ(out.steps(), Axes{});
}

TEST_F(Commit, AMovingFieldWithNoArrayLosesThatSnapshot) {
  char* data = last_rank() ? nullptr : p.data();
  Output out;
  out.add_moving("pressure", p, data);
  out.step(1, p);
  data = p.data();
  out.step(2, p);
  EXPECT_ERROR(apio_flush(out), APIO_ERR_ARGUMENT, "pressure");
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_ARGUMENT);
  EXPECT_EQ(out.steps(), Axes{2});
}

TEST_F(Commit, FlushInsideAStepLeavesThatStepOpen) {
  Output out;
  out.add("p", p);
  out.step(1, p);
  out.begin(2);
  update(p, 2);
  out.flush();
  EXPECT_EQ(out.steps(), Axes{1});
  barrier();
  out.end();
  out.close();
  EXPECT_TRUE(out.holds(2, "p", p, 2));
}

using SeveralRanksCommit = Commit;

TEST_F(SeveralRanksCommit, AValueThatDiffersLosesThatSnapshot) {
  std::int32_t seed = 7;
  double dt = last_rank() ? 0.5 : 0.25;
  Output out;
  EXPECT_OK(apio_add_value(out, "seed", &seed, APIO_I32, 1));
  EXPECT_OK(apio_add_value(out, "delta_t", &dt, APIO_F64, 1));
  out.step(1, p);
  dt = 0.5;
  out.step(2, p);
  EXPECT_ERROR(apio_flush(out), APIO_ERR_MISMATCH, "value 'delta_t'$");
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_MISMATCH);
  EXPECT_EQ(out.steps(), Axes{2});
}

TEST_F(SeveralRanksCommit, AValueThatDiffersIsFoundWithNoFurtherCall) {
  double dt = last_rank() ? 0.5 : 0.25;
  Output out;
  out.add("p", p);
  EXPECT_OK(apio_add_value(out, "delta_t", &dt, APIO_F64, 1));
  out.step(1, p);
  dt = 0.5;
  out.step(2, p);
  for (int tries = 0; tries < 3000 && !exists(out.file(2)); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(out.steps(), Axes{2});
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_MISMATCH);
}

TEST_F(SeveralRanksCommit, TwoOfManyValuesThatTradePlacesAreFound) {
  std::vector<std::int32_t> values(40);
  values[last_rank() ? 3 : 19] = 1;
  Output out;
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_OK(apio_add_value(out, ("v" + std::to_string(i)).c_str(), &values[i], APIO_I32, 1));
  }
  out.step(1, p);
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_MISMATCH, "'v3'.*'v19'");
  EXPECT_EQ(out.steps(), Axes{});
}

}  // namespace
}  // namespace apio::test
