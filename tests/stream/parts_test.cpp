// Snapshots that are split into parts, with the option `files`.
#include <cmath>

#include "support/restart.hpp"

namespace apio::test {
namespace {

namespace fs = std::filesystem;

class SeveralParts : public StreamTest {
 protected:
  fs::path part(std::size_t snapshot, int number) const {
    return results.directory() / results.parts().at(snapshot) / (std::to_string(number) + ".h5");
  }

  void expect_refused(std::int64_t step, const std::string& cause) {
    Array p;
    Output out;
    out.add("p", p);
    EXPECT_ERROR(try_restore(out, step), APIO_ERR_DAMAGED, cause);
    EXPECT_EQ(restore(out), step - 1);
    EXPECT_TRUE(is_version(p, static_cast<int>(step) - 1));
  }

  Results results;
};

TEST_F(SeveralParts, AreReadAfterTheDirectoryHasMoved) {
  run_steps({1, 2}, "files=2");
  EXPECT_EQ(results.reported("files"), "2");
  barrier();
  on_rank_zero([] { fs::rename(scratch() / "out", scratch() / "moved"); });
  EXPECT_EQ(versions_in("moved"), (Versions{{1, 1}, {2, 2}}));
}

TEST_F(SeveralParts, HaveNamesForTheLargestStep) {
  Array p;
  Output out("files=2");
  out.add("p", p);
  out.begin(INT64_MAX - 1);
  update(p, 5);
  out.end();
  out.close();
  EXPECT_TRUE(out.holds(INT64_MAX - 1, "p", p, 5));
}

TEST_F(SeveralParts, MayHoldNothing) {
  Axes counts(ranks());
  counts.back() = 70;
  Array p(Cells::list(counts));
  Output out("files=64");
  out.add("p", p);
  out.step(1, p);
  out.flush();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
  EXPECT_EQ(restore(out), 1);
  out.close();
  EXPECT_EQ(out.reported("files"), std::to_string(ranks()));
}

TEST_F(SeveralParts, AMissingOneIsDamage) {
  run_steps({1, 2}, "files=2");
  on_rank_zero([&] { fs::remove(part(1, 1)); });
  expect_refused(2, "its part .*1.h5' is missing");
  EXPECT_TRUE(std::isnan(results.read(2, "fields/p").as<double>().back()));
}

TEST_F(SeveralParts, OneOfAnotherSnapshotIsDamage) {
  run_steps({1, 2}, "files=2");
  on_rank_zero([&] { fs::copy(part(0, 1), part(1, 1), fs::copy_options::overwrite_existing); });
  expect_refused(2, "is not its part 1");
}

TEST_F(SeveralParts, OneThatIsRemovedWhileItIsWrittenLosesTheSnapshot) {
  Array p;
  Output out("files=2,buffer=0");
  out.add("p", p);
  const auto gate = std::make_shared<Gate>();
  disk.set_rule([gate](const Call& call) {
    if (call.writer_does(Op::sync) && fs::path(call.path).extension() == ".h5") gate->pass();
    return 0;
  });
  out.step(1, p);
  gate->await_arrival();
  on_rank_zero([&] {
    const fs::path file = out.directory() / out.temporaries().back() / "1.h5";
    fs::copy(file, scratch() / "copy");
    fs::rename(scratch() / "copy", file);
  });
  gate->open();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_IO, "removed while it was being written");
  EXPECT_EQ(names_in(), Names{"report.json"});
}

TEST_F(SeveralParts, GoWhereTheirSnapshotGoes) {
  run_steps({1, 2, 3}, "files=2");
  run_steps({2}, "", 100);
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{2, 2}, {3, 3}}));
  EXPECT_EQ(results.parts().size(), 1U);
  barrier();
  run_steps({1, 2, 3, 4}, "files=2,existing=replace,keep=2", 200);
  EXPECT_EQ(versions_in(), (Versions{{3, 203}, {4, 204}}));
  EXPECT_EQ(results.parts().size(), 2U);
}

TEST_F(SeveralParts, StayWithASnapshotThatTheUserHasRenamed) {
  run_steps({1}, "files=2");
  on_rank_zero([&] { fs::rename(results.file(1), results.directory() / "precious.h5"); });
  run_steps({1, 2, 3}, "files=2,keep=1,existing=replace", 100);
  on_rank_zero([&] { fs::rename(results.directory() / "precious.h5", results.file(1)); });
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {3, 103}}));
}

}  // namespace
}  // namespace apio::test
