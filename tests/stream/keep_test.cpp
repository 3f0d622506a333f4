// keep=N.
#include <algorithm>

#include "support/restart.hpp"

namespace apio::test {
namespace {

using Keep = StreamTest;

bool is_snapshot(const Call& call) {
  return !call.is_temporary() && call.path.find("/step-") != std::string::npos;
}

TEST_F(Keep, LeavesTheNewestAlsoOfEarlierRuns) {
  run_steps({1, 2, 3}, "keep=all");
  run_steps({4}, "keep=5");
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {2, 2}, {3, 3}, {4, 4}}));
  run_steps({5}, "keep=1,every=0");
  EXPECT_EQ(versions_in().size(), 4) << "a run that committed nothing pruned";
  run_steps({9, 10}, "keep=3");
  EXPECT_EQ(versions_in(), (Versions{{4, 4}, {9, 9}, {10, 10}}));
}

TEST_F(Keep, DeletesOnlyOnceANewerSnapshotIsDurable) {
  run_steps({1, 2, 3, 4, 5, 6}, "keep=1");
  EXPECT_EQ(versions_in(), (Versions{{6, 6}}));
  int renamed = 0;
  int durable = 0;
  int deleted = 0;
  for (const Call& call : disk.calls()) {
    if (call.op == Op::rename && call.path.find("report") == std::string::npos) ++renamed;
    if (call.op == Op::sync && call.path == Results().directory()) durable = renamed;
    if (call.op != Op::unlink || !is_snapshot(call)) continue;
    EXPECT_LT(++deleted, durable) << call.path;
  }
  EXPECT_EQ(deleted, rank() == 0 ? 5 : 0);
}

TEST_F(Keep, ALostSnapshotDeletesNothing) {
  run_steps({1});
  Array p;
  Output out("keep=1");
  out.add("p", p);
  disk.fail([](const Call& call) { return last_rank() && call.writer_does(Op::sync); }, EIO);
  take_steps(out, p, {2, 3});
  EXPECT_EQ(apio_close(out.take()), APIO_ERR_IO);
  EXPECT_EQ(versions_in(), (Versions{{1, 1}}));
}

TEST_F(Keep, ForeignAndDamagedFilesStayAndDoNotCount) {
  run_steps({1, 2, 3, 4, 5});
  const Results results;
  on_rank_zero([&] {
    std::filesystem::copy(results.file(1), results.directory() / "step-1.h5");
    std::filesystem::copy(results.file(1), results.file(1).string() + ".bak");
    std::filesystem::create_directory(results.file(0));
    write_file(results.file(2), "mine");
    write_file(results.file(6), contents_of(results.file(3)));
    std::filesystem::resize_file(results.file(5), 9000);
  });
  Names wanted = names_in();
  run_steps({7}, "keep=2");
  const auto name = [&](int step) { return results.file(step).filename().string(); };
  for (const int step : {1, 3}) wanted.erase(std::find(wanted.begin(), wanted.end(), name(step)));
  wanted.push_back(name(7));
  std::sort(wanted.begin(), wanted.end());
  EXPECT_EQ(names_in(), wanted);
}

TEST_F(Keep, AFailedDeletionIsAWarningAndIsTriedAgain) {
  Array p;
  Output out("keep=1");
  out.add("p", p);
  disk.fail([](const Call& call) { return call.op == Op::unlink && is_snapshot(call); }, EACCES);
  const auto two_steps = [&] {
    take_steps(out, p, {1, 2});
    out.flush();
  };
  EXPECT_TRUE(mentions(printed_by(two_steps), "step-0+1.h5.*denied"));
  EXPECT_EQ(versions_in().size(), 2);
  disk.mend();
  out.step(3, p);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{3, 3}}));
}

TEST_F(Keep, SnapshotsThatTheUserTookAwayDoNotCount) {
  Array p;
  Output out("keep=3");
  out.add("p", p);
  take_steps(out, p, {1, 2, 3});
  out.flush();
  on_rank_zero([&] { std::filesystem::remove(out.file(3)); });
  out.step(4, p);
  out.close();
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {2, 2}, {4, 4}}));
}

}  // namespace
}  // namespace apio::test
