// A job acts only on the directory that it opened, whatever its user does to the names.
#include <atomic>

#include "support/restart.hpp"

namespace apio::test {
namespace {

namespace fs = std::filesystem;

class Directory : public StreamTest, public testing::WithParamInterface<const char*> {
 protected:
  std::string options(const std::string& more) const { return GetParam() + ("," + more); }

  // Leaves the snapshots of steps 1 to 3 in "other", and gives all that is there.
  std::map<fs::path, std::string> run_other_job() {
    Output out(options(""), "other");
    out.add("p", other);
    take_steps(out, other, {1, 2, 3}, 100);
    out.close();
    return files_in("other");
  }

  static std::map<fs::path, std::string> files_in(const std::string& name) {
    barrier();
    std::map<fs::path, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(scratch() / name)) {
      files[entry.path().lexically_relative(scratch() / name)] =
          entry.is_directory() ? "" : contents_of(entry.path());
    }
    barrier();
    return files;
  }

  Array p;
  Array other;
};

TEST_P(Directory, ThatIsMovedKeepsItsJobAndSparesTheNewcomer) {
  const auto newcomer = run_other_job();
  Output out(options("keep=2"));
  out.add("p", p);
  take_steps(out, p, {10, 11});
  on_rank_zero([] {
    fs::rename(scratch() / "out", scratch() / "moved");
    fs::rename(scratch() / "other", scratch() / "out");
  });
  take_steps(out, p, {12, 13, 14});
  EXPECT_EQ(restore(out, 13), 13);
  EXPECT_TRUE(is_version(p, 13));
  take_steps(out, p, {14}, 200);
  out.close();
  EXPECT_TRUE(files_in("out") == newcomer);
  EXPECT_EQ(versions_in("moved"), (Versions{{13, 13}, {14, 214}}));
  EXPECT_EQ(versions_in("moved/branches/1"), (Versions{{14, 14}}));
}

TEST_P(Directory, ThatIsMovedStillGetsItsMeshes) {
  Array few(Cells::slab({9}));
  Output out(options(""));
  apio_layout* layout = out.layout(few.cells());
  EXPECT_OK(apio_add_field(out, "p", few.data(), few.type(), 1, layout));
  on_rank_zero([] { fs::rename(scratch() / "out", scratch() / "moved"); });
  const double x[] = {0, 1, 2, 3, 5, 8, 13, 21, 34};
  const double* axes[] = {x};
  EXPECT_OK(apio_rectilinear_mesh(out, layout, APIO_POINTS, axes));
  take_steps(out, few, {1});
  out.close();
  EXPECT_EQ(names_in("moved/meshes").size(), 1);
}

// As an NFS server that restarts after each.
class RepeatedRenames : public storage::FileSystem {
  int rename(const storage::Path& from, const storage::Path& to) override {
    FileSystem::rename(from, to);
    return FileSystem::rename(from, to);
  }
};

TEST_P(Directory, LosesNothingIfEachRenameIsSentTwice) {
  RepeatedRenames repeated;
  storage::use_file_system(&repeated);
  {
    Output out(options("keep=2"));
    out.add("p", p);
    take_steps(out, p, {1, 2, 3});
    EXPECT_EQ(restore(out, 2), 2);
    take_steps(out, p, {3}, 200);
  }
  storage::use_file_system(&disk);
  EXPECT_EQ(versions_in("out"), (Versions{{2, 2}, {3, 203}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{3, 3}}));
}

TEST_P(Directory, KeepsItsJobWhenTheLocksDescriptorFailsForGood) {
  Output out(options(""));
  out.add("p", p);
  // As on NFS 4 after its lease has run out: only a new descriptor works.
  std::atomic<bool> expired = true;
  disk.set_rule([&](Call& call) {
    if (fs::path(call.path).filename() != ".apio.lock") return 0;
    if (call.op == Op::lock) expired = false;
    return expired && (call.op == Op::read || call.op == Op::write) ? EIO : 0;
  });
  take_steps(out, p, {1, 2});
  out.close();
  disk.mend();
  EXPECT_EQ(versions_in("out"), (Versions{{1, 1}, {2, 2}}));
}

TEST_P(Directory, ThatIsMovedLetsANewJobTakeItsName) {
  Output first(options("keep=1"));
  first.add("p", p);
  take_steps(first, p, {50});
  on_rank_zero([] { fs::rename(scratch() / "out", scratch() / "moved"); });
  Output second(options(""));
  second.add("p", other);
  for (const int step : {1, 2}) {
    take_steps(second, other, {step});
    take_steps(first, p, {50 + step});
  }
  first.close();
  second.close();
  EXPECT_EQ(versions_in("out"), (Versions{{1, 1}, {2, 2}}));
  EXPECT_EQ(versions_in("moved"), (Versions{{52, 52}}));
}

TEST_P(Directory, ThatIsRemovedFailsItsJobAndSparesTheNewcomer) {
  const auto newcomer = run_other_job();
  Output out(options("keep=1"));
  out.add("p", p);
  take_steps(out, p, {10});
  out.flush();
  on_rank_zero([] {
    fs::remove_all(scratch() / "out");
    fs::rename(scratch() / "other", scratch() / "out");
  });
  take_steps(out, p, {11});
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_IO, "removed while it was in use");
  EXPECT_TRUE(files_in("out") == newcomer);
}

TEST_P(Directory, ThatALinkNoLongerLeadsToKeepsItsJob) {
  const auto newcomer = run_other_job();
  on_rank_zero([] {
    fs::create_directory(scratch() / "first");
    fs::create_directory_symlink("first", scratch() / "out");
  });
  Output out(options("keep=1"));
  out.add("p", p);
  on_rank_zero([] {
    fs::remove(scratch() / "out");
    fs::create_directory_symlink("other", scratch() / "out");
  });
  take_steps(out, p, {10, 11});
  out.close();
  EXPECT_TRUE(files_in("other") == newcomer);
  EXPECT_EQ(versions_in("first"), (Versions{{11, 11}}));
}

TEST_P(Directory, LosesOnlyTheLinksToAnotherRunsFiles) {
  const auto original = run_other_job();
  for (const std::string existing : {"keep=1", "existing=replace", "keep=1,existing=branch"}) {
    on_rank_zero([] {
      fs::remove_all(scratch() / "out");
      fs::create_directory(scratch() / "out");
      for (const auto& entry : fs::directory_iterator(scratch() / "other")) {
        fs::create_symlink(entry.path(), scratch() / "out" / entry.path().filename());
      }
      for (const char* name : {".apio-0123-parts-1-1.tmp", ".apio-0123-1-1.tmp", "meshes"}) {
        fs::create_directory_symlink(scratch() / "other", scratch() / "out" / name);
      }
    });
    Output out(options(existing));
    out.add("p", p);
    const int from = existing == "keep=1" ? 3 : 1;
    EXPECT_EQ(restore(out, from), from);
    take_steps(out, p, {from + 1});
    out.close();
    EXPECT_TRUE(files_in("other") == original) << existing;
    EXPECT_EQ(out.steps().size(), existing == "existing=replace" ? 2 : 1);
  }
}

INSTANTIATE_TEST_SUITE_P(With, Directory, testing::Values("files=auto", "files=2"));

}  // namespace
}  // namespace apio::test
