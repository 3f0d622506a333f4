// Which meshes are stored and kept, and which a snapshot restores onto.
#include <algorithm>
#include <map>
#include <numeric>

#include "storage/lustre.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

enum class Kind : std::uint8_t { uniform, rectilinear, points };

class Mesh : public StreamTest {
 protected:
  static constexpr std::int64_t cells = 60;

  // A solver with one field on a line, in a job of any size.
  struct Solver {
    Solver(Kind kind, const Job& job, const std::string& options = "")
        : kind(kind), p(cells_of(kind, job)), out(options, "out", job.comm) {
      layout = out.layout(p.cells());
      EXPECT_OK(apio_add_field(out, "p", p.data(), p.type(), 1, layout));
    }

    static Cells cells_of(Kind kind, const Job& job) {
      Cells mine = job.slab({cells});
      mine.is_list = kind == Kind::points;
      mine.ids.resize(mine.is_list ? mine.count[0] : 0);
      std::iota(mine.ids.begin(), mine.ids.end(), mine.start[0]);
      return mine;
    }

    // `shift` moves one inner point.
    void describe(double spacing, double shift = 0, apio_center center = APIO_POINTS) {
      std::vector<double> x(cells + 1);
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = spacing * static_cast<double>(i);
      x[cells / 2] += shift;
      const double* axes[] = {x.data()};
      if (kind == Kind::uniform) {
        EXPECT_OK(apio_uniform_mesh(out, layout, center, &shift, &spacing));
      } else if (kind == Kind::rectilinear) {
        EXPECT_OK(apio_rectilinear_mesh(out, layout, center, axes));
      } else {
        std::vector<double> xy;
        for (const std::int64_t id : p.cells().ids) xy.insert(xy.end(), {x[id], 0});
        EXPECT_OK(apio_unstructured_mesh(out, layout, 2, xy.data(), nullptr, nullptr, nullptr));
      }
    }

    Kind kind;
    Array p;
    Output out;
    apio_layout* layout;
  };

  static Job all() { return {world(), ranks()}; }

  static void write_fixed(Kind kind) {
    on_rank_zero([] { std::filesystem::remove_all(scratch() / "out"); });
    Solver first(kind, all());
    first.describe(0.1);
    take_steps(first.out, first.p, {1, 2});
  }

  const std::vector<Kind> kinds{Kind::uniform, Kind::rectilinear, Kind::points};
};

TEST_F(Mesh, AnotherOneIsAMismatchThatChangesNoArray) {
  for (const Kind kind : kinds) {
    write_fixed(kind);
    for (const auto& [spacing, shift] : {std::pair{0.2, 0.0}, {0.1, 0.01}, {0.100001, 0.0}}) {
      Solver next(kind, all());
      next.describe(spacing, shift);
      EXPECT_ERROR(try_restore(next.out), APIO_ERR_MISMATCH, "field 'p' has another mesh");
      EXPECT_TRUE(is_version(next.p, 0));
    }
  }
}

// Its directories inherit nothing, as if an earlier run had made them.
class Lustre : public storage::FileSystem {
 public:
  int volume(const storage::Path& /*path*/, storage::Volume& volume) override {
    volume = {0x0BD00BD0, 4096};
    return 0;
  }
  int get_attribute(const storage::Path& path, const char* /*name*/, std::string& value) override {
    value = layouts[path.text()];
    return value.empty() ? -ENODATA : 0;
  }
  int set_attribute(const storage::Path& path, const char* /*name*/,
                    const std::string& value) override {
    layouts[path.text()] = value;
    return 0;
  }

  std::map<std::string, std::string> layouts;
};

TEST_F(Mesh, AStoredOneHasItsStreamsStriping) {
  for (const char* options : {"", "files=2", "stripe_count=3,stripe_size=2MiB"}) {
    SCOPED_TRACE(options);
    on_rank_zero([] { std::filesystem::remove_all(scratch() / "out"); });
    Lustre lustre;
    storage::use_file_system(&lustre);
    storage::lustre::set_striping(scratch() / "out", 8 * mib, 5);  // As the user would.
    {
      Solver solver(Kind::points, all(), options);
      solver.describe(1);
      take_steps(solver.out, solver.p, {1});
    }
    for (const std::string& mesh : names_in("out/meshes")) {
      if (rank() != 0) continue;
      EXPECT_EQ(lustre.layouts[scratch() / "out/meshes" / mesh], lustre.layouts[scratch() / "out"]);
    }
    EXPECT_EQ(names_in("out/meshes").size(), 1);
    storage::use_file_system(&disk);
    MPI_Barrier(world());
  }
}

TEST_F(Mesh, CellsAreNotPoints) {
  write_fixed(Kind::uniform);
  Solver next(Kind::uniform, all());
  next.describe(0.1, 0, APIO_CELLS);
  EXPECT_ERROR(try_restore(next.out), APIO_ERR_MISMATCH, "on cells, and was stored on points");
}

TEST_F(Mesh, TheSameOneRestoresOnOtherRanksAndWithOtherRounding) {
  for (const Kind kind : kinds) {
    write_fixed(kind);
    in_job_of(1, [&](const Job& job) {
      Solver next(kind, job);
      next.describe(0.1 * (1 + 1e-15));
      EXPECT_EQ(restore(next.out), 2);
    });
  }
}

TEST_F(Mesh, AGridMayBeDescribedInEitherWay) {
  write_fixed(Kind::uniform);
  Solver next(Kind::rectilinear, all());
  next.describe(0.1);
  EXPECT_EQ(restore(next.out), 2);
}

TEST_F(Mesh, OneThatMovesRestoresOntoAny) {
  for (const Kind kind : kinds) {
    write_fixed(kind);
    {
      Solver moving(kind, all(), "existing=replace");
      for (const int step : {1, 2, 3}) {
        moving.describe(0.1 * step);
        take_steps(moving.out, moving.p, {step});
      }
    }
    for (const int step : {1, 3}) {
      Solver next(kind, all());
      next.describe(7);
      EXPECT_EQ(restore(next.out, step), step);
    }
  }
}

TEST_F(Mesh, MayBeChangedOnPurposeAfterTheRestore) {
  write_fixed(Kind::rectilinear);
  Solver next(Kind::rectilinear, all());
  EXPECT_EQ(restore(next.out), 2);
  next.describe(5);
  take_steps(next.out, next.p, {3});
  next.out.close();
  EXPECT_EQ(names_in("out/meshes").size(), 2);
}

TEST_F(Mesh, OnlyThoseThatASnapshotUsesAreStoredAndKept) {
  for (const Kind kind : {Kind::rectilinear, Kind::points}) {
    for (const auto& [options, stored] : {std::pair{"every=5", 4}, {"every=5,keep=2", 2}}) {
      on_rank_zero([] { std::filesystem::remove_all(scratch() / "out"); });
      Solver solver(kind, all(), options);
      for (int step = 1; step <= 23; ++step) {
        solver.describe(step);
        take_steps(solver.out, solver.p, {step});
      }
      solver.out.close();
      const Names meshes = names_in("out/meshes");
      EXPECT_EQ(meshes.size(), stored);
      const std::string series = contents_of(scratch() / "out/series.xmf");
      for (const std::string& mesh : meshes) EXPECT_NE(series.find(mesh), std::string::npos);
    }
  }
}

TEST_F(Mesh, KeepSparesThoseOfABranchAndStoresOneAgainThatComesBack) {
  write_fixed(Kind::rectilinear);
  const Names of_branch = names_in("out/meshes");
  Solver solver(Kind::rectilinear, all(), "keep=1");
  int step = 0;
  for (const double spacing : {1, 2, 3, 1}) {
    solver.describe(spacing);
    take_steps(solver.out, solver.p, {++step});
    solver.out.flush();
    const Names now = names_in("out/meshes");
    EXPECT_EQ(now.size(), 2);
    EXPECT_EQ(std::count(now.begin(), now.end(), of_branch.at(0)), 1);
  }
}

}  // namespace
}  // namespace apio::test
