// What a run does to the stored snapshots that it overwrites or precedes.
#include <algorithm>

#include "support/restart.hpp"

namespace apio::test {
namespace {

namespace fs = std::filesystem;

// The directory starts with steps 2, 4, 6 and 8. A later run's versions are shifted by 100 or 200.
class Existing : public StreamTest {
 protected:
  void SetUp() override { run_steps({2, 4, 6, 8}); }

  static void restart(std::int64_t from, const Axes& steps, const std::string& options = "",
                      int shift = 100) {
    Array p;
    Output out(options);
    out.add("p", p);
    restore(out, from);
    take_steps(out, p, steps, shift);
  }

  static std::string record(int branch) {
    return contents_of(scratch() / "out/branches" / std::to_string(branch) / "branch.json");
  }

  void expect_untouched() const {
    EXPECT_EQ(versions_in(), stored);
    EXPECT_EQ(names_in("out/branches"), Names{});
  }

  const Versions stored{{2, 2}, {4, 4}, {6, 6}, {8, 8}};
};

TEST_F(Existing, TheAbandonedFutureLiesWholeInABranch) {
  const std::string eighth = contents_of(Results().file(8));
  restart(4, {6, 7});
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {4, 4}, {6, 106}, {7, 107}}));
  EXPECT_EQ(names_in("out/branches"), Names{"1"});
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{6, 6}, {8, 8}}));
  EXPECT_TRUE(contents_of(Results("out/branches/1").file(8)) == eighth);
  EXPECT_TRUE(mentions(record(1), R"("restored_step": *4[^0-9])"));
  EXPECT_TRUE(mentions(record(1), R"("first_new_step": *6[^0-9])"));
  EXPECT_TRUE(mentions(record(1), R"("steps":[[:space:]]*\[[[:space:]]*6,[[:space:]]*8[^0-9,])"));
}

TEST_F(Existing, OldStepsBeforeTheFirstNewSnapshotMoveToo) {
  restart(2, {9});
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {9, 109}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{4, 4}, {6, 6}, {8, 8}}));
}

TEST_F(Existing, WithoutARestoreTheFirstBegunStepCounts) {
  run_steps({4, 5, 6, 7}, "every=7", 100);
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {7, 107}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{4, 4}, {6, 6}, {8, 8}}));
  EXPECT_TRUE(mentions(record(1), R"("restored_step": *null)"));
}

TEST_F(Existing, ARunThatGoesOnDisplacesNothing) {
  restart(APIO_LATEST, {8, 9}, "existing=refuse");
  run_steps({10}, "existing=refuse", 100);
  restart(10, {11});
  EXPECT_EQ(versions_in(),
            (Versions{{2, 2}, {4, 4}, {6, 6}, {8, 8}, {9, 109}, {10, 110}, {11, 111}}));
  EXPECT_EQ(names_in("out/branches"), Names{});
}

TEST_F(Existing, BranchesAreNumberedPastTheHighest) {
  restart(6, {7});
  restart(4, {5}, "", 200);
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{8, 8}}));
  EXPECT_EQ(versions_in("out/branches/2"), (Versions{{6, 6}, {7, 107}}));
  on_rank_zero([] {
    const fs::path branches = scratch() / "out/branches";
    fs::rename(branches / "2", branches / "10");
    write_file(branches / "notes", "mine");
  });
  restart(4, {5});
  EXPECT_EQ(names_in("out/branches"), (Names{"1", "10", "11", "notes"}));
  EXPECT_EQ(versions_in("out/branches/11"), (Versions{{5, 205}}));
}

TEST_F(Existing, OneStreamCanGoBackAgainAndAgain) {
  Array p;
  Output out;
  out.add("p", p);
  restore(out, 2);
  restore(out, 6);
  take_steps(out, p, {7, 8, 9, 10, 11, 12}, 100);
  restore(out, 10);
  take_steps(out, p, {11}, 200);
  out.close();
  EXPECT_EQ(out.steps(), (Axes{2, 4, 6, 7, 8, 9, 10, 11}));
  EXPECT_EQ(versions_in()[11], 211);
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{8, 8}}));
  EXPECT_EQ(versions_in("out/branches/2"), (Versions{{11, 111}, {12, 112}}));
}

TEST_F(Existing, ABranchCanBeRestoredAndContinued) {
  restart(4, {6});
  Array p;
  Output branch("", "out/branches/1");
  branch.add("p", p);
  EXPECT_EQ(restore(branch), 8);
  EXPECT_TRUE(is_version(p, 8));
  take_steps(branch, p, {9}, 200);
  branch.close();
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{6, 6}, {8, 8}, {9, 209}}));
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {4, 4}, {6, 106}}));
}

TEST_F(Existing, ReplaceDeletesTheFutureAndNothingElse) {
  on_rank_zero([] { write_file(scratch() / "out/copy-of-step-0000000008.h5", "mine"); });
  restart(4, {6, 7}, "existing=replace");
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {4, 4}, {6, 106}, {7, 107}}));
  EXPECT_EQ(names_in("out/branches"), Names{});
  EXPECT_EQ(contents_of(scratch() / "out/copy-of-step-0000000008.h5"), "mine");
}

TEST_F(Existing, RefuseStopsEveryAttemptUntilNothingIsInTheWay) {
  Array p;
  Output out("existing=refuse,every=100");
  out.add("p", p);
  EXPECT_ERROR(apio_begin_step(out, 8, 1), APIO_ERR_EXISTS, "existing");
  EXPECT_ERROR(apio_begin_step(out, 8, 1), APIO_ERR_EXISTS, "existing");
  restore(out, 6);
  EXPECT_ERROR(apio_begin_step(out, 7, 1), APIO_ERR_EXISTS, "8");
  EXPECT_ERROR(apio_begin_step(out, 100, 2), APIO_ERR_EXISTS, "8");
  out.flush();
  expect_untouched();
  restore(out, 8);
  out.step(100, p);
  out.close();
  EXPECT_EQ(out.steps(), (Axes{2, 4, 6, 8, 100}));
}

TEST_F(Existing, ARunThatCommitsNothingMovesNothing) {
  for (const std::string existing : {"branch", "replace"}) {
    Array p;
    Output out("every=6,keep=1,existing=" + existing);
    out.add("p", p);
    restore(out, 4);
    take_steps(out, p, {4, 5}, 100);
    out.begin(6);
    update(p, 106);
    out.close();
    expect_untouched();
  }
}

TEST_F(Existing, NothingMovesWhileOneRankStillWrites) {
  Array p;
  Output out("existing=replace");
  out.add("p", p);
  restore(out, 2);
  Gate gate;
  disk.set_rule([&](const Call& call) {
    if (last_rank() && call.writer_does(Op::sync)) gate.pass();
    return 0;
  });
  take_steps(out, p, {4, 5}, 100);
  if (last_rank()) gate.await_arrival();
  expect_untouched();
  gate.open();
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {4, 104}, {5, 105}}));
}

TEST_F(Existing, IfTheFirstSnapshotFailsTheNextOneForks) {
  Array p;
  Output out;
  out.add("p", p);
  restore(out, 2);
  disk.fail([](const Call& call) { return last_rank() && call.writer_does(Op::write); }, ENOSPC);
  take_steps(out, p, {4}, 100);
  EXPECT_ERROR(apio_flush(out), APIO_ERR_IO, "space");
  expect_untouched();
  disk.mend();
  take_steps(out, p, {6}, 100);
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_IO);
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {6, 106}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{4, 4}, {6, 6}, {8, 8}}));
}

// Equal runs give equal bytes, so the new snapshot cannot be told from the one that it displaces.
TEST_F(Existing, ARerunWithTheSameResultsBranchesLikeAnyOther) {
  restart(4, {6}, "", 0);
  EXPECT_EQ(versions_in(), (Versions{{2, 2}, {4, 4}, {6, 6}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{6, 6}, {8, 8}}));
}

TEST_F(Existing, KeepCountsNeitherTheOldFutureNorBranches) {
  restart(4, {5}, "keep=2");
  EXPECT_EQ(versions_in(), (Versions{{4, 4}, {5, 105}}));
  restart(5, {6, 7}, "keep=1");
  EXPECT_EQ(versions_in(), (Versions{{7, 107}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{6, 6}, {8, 8}}));
}

TEST_F(Existing, ASecondStreamIsRefusedUnderAnySpellingUntilTheFirstCloses) {
  on_rank_zero([] { fs::create_directory_symlink("out", scratch() / "link"); });
  Array p;
  Output first;
  first.add("p", p);
  first.step(9, p);
  for (const char* name : {"out", "out/", "out/../out", "link"}) {
    apio_stream* second = first;
    EXPECT_ERROR(apio_open(world(), (scratch() / name).c_str(), "", &second), APIO_ERR_BUSY,
                 "out|link");
    EXPECT_EQ(second, nullptr);
  }
  first.flush();
  Array copy;
  Output reader("mode=off");
  reader.add("p", copy);
  EXPECT_EQ(restore(reader), 9);
  EXPECT_TRUE(is_version(copy, 9));
  first.close();
  run_steps({10});
  EXPECT_EQ(first.steps(), (Axes{2, 4, 6, 8, 9, 10}));
}

TEST_F(Existing, AnAbandonedStreamFreesTheDirectory) {
  EXPECT_OK(apio_abandon(Output().take()));
  barrier();
  run_steps({9});
  EXPECT_EQ(versions_in()[9], 9);
}

using Displacing = StreamTest;

TEST_F(Displacing, IsSaidInOneLine) {
  run_steps({1, 2, 3});
  const auto printed = [](const Axes& steps, const std::string& options) {
    std::string text = printed_by([&] { run_steps(steps, options); });
    EXPECT_LE(std::count(text.begin(), text.end(), '\n'), 1);
    return text;
  };
  EXPECT_TRUE(
      mentions(printed({2, 3, 4}, ""),
               "step 2 displaces 2 stored snapshots, of steps 2 to 3: moved to .*branches/1"));
  EXPECT_TRUE(mentions(printed({4, 5}, "existing=replace"), "snapshot of step 4: deleted"));
  EXPECT_EQ(printed({6}, ""), "");
}

}  // namespace
}  // namespace apio::test
