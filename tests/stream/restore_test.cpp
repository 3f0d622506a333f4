// What apio_restore gives back, and how a run goes on from it.
#include <apio/apio.hpp>

#include "support/restart.hpp"

namespace apio::test {
namespace {

using Restore = StreamTest;

TEST_F(Restore, GivesTheFieldsValuesStepAndTimeOfTheWantedSnapshot) {
  Array p(Cells::slab({7, 9}).with_ghosts(1, 2));
  Array flags(Cells::each(33), APIO_U8, 3, Alignment::odd);
  double dt = 0;
  std::array<std::int64_t, 2> seed{};
  const auto add_all = [&](Output& out) {
    out.add("p", p);
    out.add("flags", flags);
    EXPECT_OK(apio_add_value(out, "dt", &dt, APIO_F64, 1));
    EXPECT_OK(apio_add_value(out, "seed", seed.data(), APIO_I64, 2));
  };
  {
    Output out;
    add_all(out);
    for (const int step : {0, 9, 10}) {
      dt = step + 0.1;
      seed = {INT64_MAX - step, -step};
      flags.fill(step + 50);
      out.step(step, p);
    }
  }
  Output out;
  add_all(out);
  for (const auto& [wanted, found] : {std::pair{0, 0}, {APIO_LATEST, 10}, {9, 9}}) {
    std::int64_t step = -1;
    double time = -1;
    EXPECT_OK(apio_restore(out, wanted, &step, &time));
    EXPECT_EQ(step, found);
    EXPECT_EQ(time, found / 8.0);
    EXPECT_TRUE(is_version(p, found));
    EXPECT_TRUE(is_version(flags, found + 50));
    EXPECT_EQ(dt, found + 0.1);
    EXPECT_EQ(seed, (std::array<std::int64_t, 2>{INT64_MAX - found, -found}));
  }
}

TEST_F(Restore, WorksOnEveryRankCountAndAxis) {
  const Axes global{5, 2, 11};
  for (int writers = 1; writers <= ranks(); ++writers) {
    in_job_of(writers, [&](const Job& job) {
      Array U(job.slab(global, 2).with_ghosts(2, 0), APIO_F32, 3);
      Output out("", "out", job.comm);
      out.add("U", U);
      out.step(writers, U);
    });
    for (int readers = 1; readers <= ranks(); ++readers) {
      in_job_of(readers, [&](const Job& job) {
        for (std::size_t axis = 0; axis < global.size(); ++axis) {
          Array U(job.slab(global, axis).with_ghosts(1, 1), APIO_F32, 3);
          Output out("mode=off", "out", job.comm);
          out.add("U", U);
          EXPECT_EQ(restore(out), writers);
          EXPECT_TRUE(is_version(U, writers)) << writers << " to " << readers << ", axis " << axis;
        }
      });
    }
  }
}

TEST_F(Restore, FillsAMovingFieldWhereItIsNow) {
  run_steps({3});
  Array first;
  Array second;
  char* pointer = first.data();
  Output out;
  out.add_moving("p", first, pointer);
  pointer = second.data();
  restore(out);
  EXPECT_TRUE(is_version(first, 0));
  EXPECT_TRUE(is_version(second, 3));
  pointer = nullptr;
  EXPECT_ERROR(try_restore(out), APIO_ERR_ARGUMENT, "'p'");
}

TEST_F(Restore, ARankThatOwnsNothingNeedsNoArray) {
  run_steps({3});
  const std::int64_t cells = Array().cells().global[0];
  Array p(Cells{{cells}, {0}, {last_rank() ? cells : 0}});
  Output out;
  EXPECT_OK(apio_add_field(out, "p", last_rank() ? p.data() : nullptr, APIO_F64, 1,
                           out.layout(p.cells())));
  restore(out);
  EXPECT_TRUE(is_version(p, 3));
}

TEST_F(Restore, ReadsOnlyTheRanksOwnPartOfTheRegisteredFields) {
  const Axes global{6 * kib, 128};
  in_job_of(1, [&](const Job& job) {
    Array p(job.slab(global));
    Array unwanted(job.slab(global));
    Output out("", "out", job.comm);
    out.add("unwanted", unwanted);
    out.add("p", p);
    out.step(1, p);
  });
  Array p(Cells::slab(global));
  const auto own = static_cast<std::int64_t>(p.size());
  Output out;
  out.add("p", p);
  const auto expect_own_part = [&](int step) {
    p.fill(0);
    disk.forget_calls();
    EXPECT_EQ(restore(out), step);
    EXPECT_TRUE(is_version(p, step));
    EXPECT_GE(bytes_read(disk), own);
    EXPECT_LE(bytes_read(disk), own + (256 * kib));
  };
  expect_own_part(1);
  out.step(2, p);
  out.flush();
  expect_own_part(2);
}

TEST_F(Restore, AnEmptyDirectoryIsQuietlyAFreshStart) {
  for (const char* options : {"mode=off", "on_error=abort", ""}) {
    Array p;
    Output out(options);
    out.add("p", p);
    const auto find_none = [&] {
      EXPECT_EQ(try_restore(out), APIO_NO_SNAPSHOT) << options;
      EXPECT_EQ(try_restore(out, 7), APIO_NO_SNAPSHOT) << options;
    };
    EXPECT_EQ(printed_by(find_none), "");
    EXPECT_TRUE(is_version(p, 0));
    if (*options == '\0') out.step(0, p);
  }
  EXPECT_EQ(versions_in(), (Versions{{0, 0}}));
}

TEST_F(Restore, WithModeOffChangesNothing) {
  run_steps({1, 2, 3});
  const Names before = names_in();
  disk.forget_calls();
  Array p;
  Output out("mode=off,keep=1,existing=replace");
  out.add("p", p);
  EXPECT_EQ(restore(out, 1), 1);
  EXPECT_TRUE(is_version(p, 1));
  take_steps(out, p, {2, 3, 4}, 100);
  out.close();
  EXPECT_EQ(names_in(), before);
  EXPECT_EQ(disk.count([](const Call& call) {
    return call.op == Op::write || call.op == Op::lock || call.op == Op::unlink;
  }),
            0);
}

// Restoring the values alone tells a solver how large to make its fields.
TEST_F(Restore, InTwoPasses) {
  std::int64_t cells = 1234;
  {
    Array p(Cells::slab({cells}));
    Output out;
    out.add("p", p);
    EXPECT_OK(apio_add_value(out, "cells", &cells, APIO_I64, 1));
    take_steps(out, p, {1, 2});
  }
  cells = 0;
  Output out;
  EXPECT_OK(apio_add_value(out, "cells", &cells, APIO_I64, 1));
  const std::int64_t step = restore(out);
  EXPECT_EQ(cells, 1234);
  Array p(Cells::slab({cells}));
  out.add("p", p);
  EXPECT_EQ(restore(out, step), 2);
  EXPECT_TRUE(is_version(p, 2));
  out.step(3, p);
  out.close();
  EXPECT_EQ(out.steps(), (Axes{1, 2, 3}));
  EXPECT_TRUE(out.holds(3, "p", p, 3));
}

TEST_F(Restore, FlushesAndReleasesItsOwnStream) {
  for (const std::string mode : {"pipeline", "copy", "classic", "sync"}) {
    Array p(Cells::each(40 * kib));
    Output out("check=on,mode=" + mode, mode);
    out.add("p", p);
    take_steps(out, p, {1, 2});
    EXPECT_EQ(restore(out, 1), 1) << mode;
    EXPECT_TRUE(is_version(p, 1)) << mode;
    out.close();
    EXPECT_TRUE(out.holds(2, "p", p, 2)) << mode;
  }
}

TEST_F(Restore, SparesWhatAnotherStreamIsStillWriting) {
  run_steps({1});
  Array p;
  Output out;
  Output pictures("check=on", "pictures");
  out.add("p", p);
  pictures.add("p", p);
  HeldWriter writer(disk);
  pictures.step(7, p);
  restore(out);
  EXPECT_TRUE(is_version(p, 1));
  // This LU is withdrawn, so the step holds what the restore put there.
  pictures.begin(8);
  update(p, 8);
  restore(out);
  pictures.end();
  writer.release();
  pictures.close();
  EXPECT_EQ(versions_in("pictures")[7], 7);
  EXPECT_TRUE(pictures.holds(8, "p", p, 1));
}

TEST_F(Restore, AbandonsAnOpenStep) {
  Array p;
  Output out;
  out.add("p", p);
  out.step(1, p);
  out.begin(2);
  update(p, 2);
  EXPECT_EQ(restore(out), 1);
  EXPECT_TRUE(is_version(p, 1));
  EXPECT_ERROR(apio_end_step(out), APIO_ERR_ORDER, "step");
  take_steps(out, p, {2}, 100);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {2, 102}}));
  EXPECT_EQ(names_in("out/branches"), Names{});
}

TEST_F(Restore, TheRestoredStepIsNotWrittenAgain) {
  run_steps({1, 2, 3, 4}, "every=2");
  Array p;
  Output out("every=2");
  out.add("p", p);
  EXPECT_EQ(restore(out), 4);
  EXPECT_ERROR(apio_begin_step(out, 3, 0.375), APIO_ERR_ORDER, "3.*4|4.*3");
  out.begin(4);
  out.begin(4);
  update(p, 104);
  EXPECT_OK(apio_request_snapshot(out));
  out.end();
  take_steps(out, p, {5, 6}, 100);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {4, 4}, {6, 106}}));
  EXPECT_EQ(names_in("out/branches"), Names{});
}

// A step is 1/8, so steps 3, 5, 8 and 10 are the first to reach a multiple of 0.3.
TEST_F(Restore, EveryTimeGoesOnAsInAnUnbrokenRun) {
  run_steps({1, 2, 3, 4}, "every_time=0.3");
  Array p;
  Output out("every_time=0.3");
  out.add("p", p);
  EXPECT_EQ(restore(out), 3);
  take_steps(out, p, {4, 5, 6, 7, 8, 9, 10});
  out.flush();
  EXPECT_EQ(versions_in(), (Versions{{3, 3}, {5, 5}, {8, 8}, {10, 10}}));
  restore(out, 5);
  take_steps(out, p, {5, 6, 7, 8, 9}, 100);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{3, 3}, {5, 5}, {8, 108}}));
}

// The steps are uneven, so the mean step says nothing of the time before the first.
TEST_F(Restore, AStreamThatDoesNotRestoreKeepsItsCadence) {
  const std::vector<double> times{0, 0.01, 0.02, 0.29, 0.31, 0.58, 0.59, 0.61, 0.62};
  for (const int restored : {3, 4, 6}) {
    const std::string suffix = std::to_string(restored);
    Array p;
    Output checkpoints("", "checkpoints" + suffix);
    checkpoints.add("p", p);
    EXPECT_OK(apio_begin_step(checkpoints, restored, times[restored]));
    EXPECT_OK(apio_end_step(checkpoints));
    EXPECT_EQ(restore(checkpoints), restored);

    Output pictures("every_time=0.3,precision=f32", "pictures" + suffix);
    pictures.add("p", p);
    for (int step = restored + 1; step <= 8; ++step) {
      EXPECT_OK(apio_begin_step(pictures, step, times[step]));
      EXPECT_OK(apio_end_step(pictures));
    }
    pictures.close();
    EXPECT_EQ(Results("pictures" + suffix).steps(), (restored == 3 ? Axes{4, 7} : Axes{7}));
  }
}

TEST_F(Restore, ThroughTheCxxLayer) {
  using Points = std::vector<std::array<float, 2>>;
  const Points stored(3, {1.5F, static_cast<float>(rank())});
  Points points = stored;
  std::array<int, 2> seed{7, 8};
  Stream out(world(), Results().directory());
  out.add_field("points", points, out.list_layout(3));
  out.add_value("seed", seed);
  EXPECT_FALSE(out.restore());
  Loop loop(out);
  loop.begin_step(4, 0.25);
  loop.end_step();
  points = Points(3);
  seed = {};
  const Moment moment = out.restore().value_or(Moment{});
  EXPECT_EQ(moment.step, 4);
  EXPECT_EQ(moment.time, 0.25);
  EXPECT_EQ(points, stored);
  EXPECT_EQ(seed, (std::array{7, 8}));
  EXPECT_THROW(out.restore(5), Error);
  if (last_rank()) points = Points(2);
  EXPECT_THROW(out.restore(), Error) << "a container that is too short was filled";
}

}  // namespace
}  // namespace apio::test
