// The C++ layer: containers, traits, meshes and errors.
#include <fstream>
#include <numeric>
#include <sstream>

#include "support/cxx.hpp"

namespace {

struct Point {
  float x, y, z;
};

}  // namespace

template <>
struct apio::ElementTraits<Point> : apio::ElementTraits<float[3]> {};

namespace apio::test {
namespace {

TEST_F(Cxx, EveryKindOfContainerIsStoredAndQueuedAtLu) {
  std::vector<double> vector{1, 2, 3, 4};
  Vector<std::int64_t> aligned{5, 6, 7, 8};
  std::array<std::uint8_t, 4> array{9, 10, 11, 12};
  std::int32_t plain[4][2] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  std::vector<Point> points(4, Point{1, 2, 3});
  std::vector<float> flat{1, 2, 3, 4, 5, 6, 7, 8};
  auto smart = std::make_unique<double[]>(4);
  std::vector<double> behind{4, 3, 2, 1};
  double* pointer = behind.data();
  Grid grid;

  Stream out(world(), directory);
  const Layout cells = four_each(out);
  out.add_field("vector", vector, cells);
  out.add_field("aligned", aligned, cells);
  out.add_field("array", array, cells);
  out.add_field("plain", plain, cells);
  out.add_field("points", points, cells);
  out.add_field("flat", flat, cells, 2);
  out.add_field("smart", smart, cells);
  out.add_field("pointer", pointer, cells);
  out.add_field("grid", grid, cells);
  Loop loop(out);
  loop.begin_step(0, 0);
  const auto touch = [](const auto&... fields) { ((iwait(fields), iwrite(fields)), ...); };
  touch(vector, aligned, array, plain, points, flat, smart, pointer, grid);
  loop.end_step();
  out.close();

  const auto expect = [&](const std::string& name, apio_type type, const auto& part) {
    const Dataset stored = results.read(0, "fields/" + name);
    const auto components = static_cast<std::int64_t>(part.size() / 4);
    Axes shape{std::int64_t{4} * ranks()};
    if (components > 1) shape.push_back(components);
    EXPECT_EQ(stored.type, type) << name;
    EXPECT_EQ(stored.shape, shape) << name;
    EXPECT_EQ(stored.as<std::decay_t<decltype(part[0])>>(), everywhere(part)) << name;
    EXPECT_EQ(results.report(name).taken_at_end, 0) << name;
  };
  expect("vector", APIO_F64, vector);
  expect("aligned", APIO_I64, Axes{5, 6, 7, 8});
  expect("array", APIO_U8, std::vector<std::uint8_t>{9, 10, 11, 12});
  expect("plain", APIO_I32, std::vector<std::int32_t>{1, 2, 3, 4, 5, 6, 7, 8});
  expect("points", APIO_F32, std::vector<float>{1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3});
  expect("flat", APIO_F32, flat);
  expect("smart", APIO_F64, std::vector<double>(4));
  expect("pointer", APIO_F64, behind);
  expect("grid", APIO_F64, grid.cells);
}

TEST_F(Cxx, GhostsListsValuesAndRequests) {
  std::vector<double> padded{-1, 7, 8, -1};
  std::vector<double> nodes{5, 6};
  std::vector<double> none;
  double dt = 0.5;
  std::array<std::int64_t, 2> seed{3, 4};
  Stream out(world(), directory, "every=0");
  const std::array<int, 1> global{2 * ranks()};
  out.add_field("padded", padded,
                out.box_layout(global, std::vector<int>{2 * rank()}, {2}, {4}, {1}));
  out.add_field("nodes", nodes, out.list_layout(Axes{20, 10}));
  out.add_field("none", none, out.list_layout(0));
  out.add_value("dt", dt);
  out.add_value("seed", seed);
  Loop loop(out);
  loop.begin_step(1, 0.5);
  loop.request_snapshot();
  loop.end_step();
  out.flush();
  EXPECT_EQ(results.read(1, "fields/padded").as<double>(), everywhere<double>({7, 8}));
  EXPECT_EQ(results.read(1, "fields/nodes").as<double>(), everywhere(nodes));
  EXPECT_EQ(results.read(1, "fields/none").shape, Axes{0});
  EXPECT_EQ(results.read(1, "ids/nodes").as<std::int64_t>(), everywhere(Axes{20, 10}));
  EXPECT_EQ(results.read(1, "values/dt").as<double>(), std::vector<double>{0.5});
  EXPECT_EQ(results.read(1, "values/seed").as<std::int64_t>(), (Axes{3, 4}));
}

TEST_F(Cxx, ContainersMayBeSwappedAndReallocated) {
  std::vector<double> now(4);
  std::vector<double> next(4);
  Stream out(world(), directory);
  out.add_field("T", now, four_each(out));
  HeldWriter held(disk);
  Loop loop(out);
  for (int step = 1; step <= 4; ++step) {
    loop.begin_step(step, step);
    iwait(next);
    if (step == 3) next.reserve(100000);
    std::fill(next.begin(), next.end(), step);
    now.swap(next);
    iwrite(now);
    loop.end_step();
  }
  held.release();
  out.close();
  for (int step = 1; step <= 4; ++step) expect_filled(step);
}

TEST_F(Cxx, AVectorReleasesItsOldMemoryAsItGrows) {
  Vector<double> field(4, 1);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(field.data()) % 4096, 0);
  EXPECT_THROW(Allocator<double>().allocate(SIZE_MAX / 4), std::bad_alloc);
  Stream out(world(), directory, "buffer=0,check=off");
  out.add_field("T", field, four_each(out));
  HeldWriter held(disk);
  Loop loop(out);
  loop.begin_step(1, 1);
  iwait(field);
  iwrite(field);
  loop.end_step();
  EXPECT_TRUE(sleeps_until_open(held.gate(), [&] { field.reserve(100000); }));
  out.close();
  expect_filled(1);
}

TEST_F(Cxx, AContainerThatIsTooShortLosesThatSnapshot) {
  Grid grid;
  Stream out(world(), directory);
  out.add_field("temperature", grid, four_each(out));
  Loop loop(out);
  if (last_rank()) grid.cells.resize(3);
  step(loop, 1, grid);
  grid.cells.resize(4);
  step(loop, 2, grid);
  EXPECT_TRUE(throws([&] { out.flush(); }, APIO_ERR_ARGUMENT, "temperature"));
  EXPECT_THROW(out.close(), Error);
  EXPECT_EQ(results.steps(), Axes{2});
  expect_filled(2, "temperature");
}

TEST_F(Cxx, ErrorsAreThrownOnEveryRank) {
  EXPECT_TRUE(
      throws([&] { Stream(world(), directory, "evry=1").close(); }, APIO_ERR_ARGUMENT, "evry"));
  Grid grid;
  Stream out(world(), directory);
  const Axes count = last_rank() ? Axes{1} : Axes{1, 1};
  EXPECT_TRUE(throws([&] { out.box_layout({ranks(), 1}, {rank(), 0}, count); }, APIO_ERR_ARGUMENT,
                     "count"));
  const Layout cells = four_each(out);
  EXPECT_TRUE(throws([&] { out.add_field("a/b", grid, cells); }, APIO_ERR_ARGUMENT, "a/b"));
  Loop loop(out);
  EXPECT_TRUE(throws([&] { out.add_field("late", grid, cells); }, APIO_ERR_ORDER, "late"));
  EXPECT_TRUE(throws([&] { loop.end_step(); }, APIO_ERR_ORDER, "end_step"));
  out.close();
  EXPECT_EQ(out.get(), nullptr);
  EXPECT_TRUE(throws([&] { loop.begin_step(1, 1); }, APIO_ERR_ARGUMENT, "stream"));
}

TEST_F(Cxx, AMeshReachesViewersAndAListOfTheWrongLengthIsRefused) {
  Stream out(world(), directory);
  const Layout cells = four_each(out);
  std::vector<double> edges(static_cast<std::size_t>(4 * ranks()));
  std::iota(edges.begin(), edges.end(), 0);
  const auto rectilinear = [&] { out.rectilinear_mesh(cells, APIO_CELLS, {edges}); };
  EXPECT_TRUE(throws(rectilinear, APIO_ERR_ARGUMENT, "coordinates"));
  EXPECT_TRUE(throws([&] { out.uniform_mesh(cells, APIO_CELLS, {0, 0}, {1}); }, APIO_ERR_ARGUMENT,
                     "origin"));
  edges.push_back(100);
  rectilinear();

  const Layout grid = four_each(out);
  out.uniform_mesh(grid, APIO_POINTS, {7.5}, {0.125});
  const Layout points = out.list_layout(2);
  const Layout lines = out.list_layout(1);
  const std::array<double, 4> places{0, 0, 1, 1};
  const std::array<std::int64_t, 2> corners{0, 1};
  const int shape = APIO_LINE;
  out.unstructured_mesh(points, 2, places.data(), lines, &shape, corners.data());

  std::vector<double> field(4);
  std::vector<double> other(4);
  std::vector<double> length(1);
  out.add_field("a", field, cells);
  out.add_field("b", other, grid);
  out.add_field("c", length, lines);
  Loop loop(out);
  loop.begin_step(1, 1);
  loop.end_step();
  out.close();
  std::ostringstream series;
  series << std::ifstream(directory + "/series.xmf").rdbuf();
  for (const char* sign : {"VXVYVZ", "7\\.5<", "0\\.125<", "Mixed"}) {
    EXPECT_TRUE(mentions(series.str(), sign));
  }
}

TEST_F(Cxx, TheReportNamesTheLanguage) {
  Stream(MPI_COMM_WORLD, directory).close();
  EXPECT_TRUE(mentions(results.reported("language"), "c++"));
}

}  // namespace
}  // namespace apio::test
