// precision=f32.
#include <cmath>

#include "support/restart.hpp"

namespace apio::test {
namespace {

class Precision : public StreamTest {
 protected:
  // Random bits are mostly outside a float's range, so these doubles count cells instead.
  static double number(std::int64_t index, int version) {
    return (static_cast<double>(index) / 3) + version;
  }

  // For arrays of one axis.
  static void fill(Array& array, int version) {
    const Cells& cells = array.cells();
    const std::int64_t before = cells.memory_start.empty() ? 0 : cells.memory_start[0];
    auto* numbers = reinterpret_cast<double*>(array.data()) + (before * array.components());
    const std::int64_t first = cells.start[0] * array.components();
    const std::int64_t count = cells.count[0] * array.components();
    for (std::int64_t i = 0; i < count; ++i) numbers[i] = number(first + i, version);
  }

  static void expect_numbers(const Dataset& stored, const Array& array, int version) {
    EXPECT_EQ(stored.type, APIO_F32);
    EXPECT_EQ(stored.shape, array.global_shape());
    const std::vector<float> floats = stored.as<float>();
    std::int64_t right = 0;
    for (const float value : floats) {
      if (value != static_cast<float>(number(right, version))) break;
      ++right;
    }
    EXPECT_EQ(right, product(array.global_shape()));
  }

  // Whether the field is the array's random bits, narrowed.
  static bool is_narrowed(const Dataset& stored, const Array& array, int version) {
    const Dataset wide{{}, APIO_F64, std::string(array.global_bytes(version))};
    const std::vector<double> doubles = wide.as<double>();
    const std::vector<float> floats(doubles.begin(), doubles.end());
    return stored.type == APIO_F32 && stored.shape == array.global_shape() &&
           stored.bytes == std::string_view(reinterpret_cast<const char*>(floats.data()),
                                            floats.size() * sizeof(float));
  }
};

TEST_F(Precision, NarrowsDoubleFieldsInEveryModeAndNothingElse) {
  for (const std::string mode : {"pipeline", "copy", "classic", "sync"}) {
    SCOPED_TRACE(mode);
    Array U(Cells::slab({5, 7, 31}, 2).with_ghosts(1, 2), APIO_F64, 3, Alignment::odd);
    Array single(Cells::each(100), APIO_F32);
    Array wide(Cells::each(100), APIO_I64);
    Cells list = Cells::list(Axes(ranks(), 1));
    list.ids = {INT64_MAX - rank()};
    Array mass(list);
    double dt = 0.1;
    Output out("precision=f32,check=on,mode=" + mode, mode);
    out.add("U", U);
    out.add("single", single);
    out.add("wide", wide);
    out.add("mass", mass);
    EXPECT_OK(apio_add_value(out, "dt", &dt, APIO_F64, 1));
    out.step(1, U);
    U.change_ghosts();
    out.close();
    EXPECT_TRUE(is_narrowed(out.read(1, "fields/U"), U, 1));
    EXPECT_TRUE(is_narrowed(out.read(1, "fields/mass"), mass, 0));
    EXPECT_TRUE(out.holds(1, "single", single, 0));
    EXPECT_TRUE(out.holds(1, "wide", wide, 0));
    EXPECT_EQ(out.read(1, "ids/mass").as<std::int64_t>().at(rank()), INT64_MAX - rank());
    EXPECT_EQ(out.read(1, "values/dt").as<double>(), std::vector{0.1});
  }
}

TEST_F(Precision, RoundsAsACastDoes) {
  std::vector<double> x{0.1, 1 + 0x1p-24, 1 + 0x1.8p-24, 1e300, -HUGE_VAL, 1e-45, -1e-300, NAN};
  Output out("precision=f32");
  EXPECT_OK(apio_add_field(out, "x", x.data(), APIO_F64, 1, out.layout(Cells::each(8))));
  out.begin(1);
  out.end();
  out.close();
  std::vector<float> stored = out.read(1, "fields/x").as<float>();
  stored.resize(8);
  EXPECT_TRUE(std::signbit(stored[6]));
  EXPECT_TRUE(std::isnan(stored[7]));
  stored.pop_back();
  EXPECT_EQ(stored, (std::vector<float>{0.1F, 1, 1 + 0x1p-23F, INFINITY, -INFINITY, 1e-45F, 0}));
}

// Sizes are in stored bytes: about a granule, and past the largest piece. Step 1 is spilled.
TEST_F(Precision, HoldsAcrossPiecesWrittenOrSpilled) {
  for (const std::int64_t bytes : {(256 * kib) - 4, 256 * kib, (256 * kib) + 8, (4 * mib) + 8}) {
    SCOPED_TRACE(bytes);
    const int components = bytes % 12 == 0 ? 3 : 1;
    const std::int64_t count = bytes / 4 / components;
    const Cells cells{{count}, {0}, {last_rank() ? count : 0}};
    Array p(bytes == 256 * kib ? cells.with_ghosts(3, 1) : cells, APIO_F64, components);
    Output out("precision=f32,check=on", std::to_string(bytes));
    out.add("p", p);
    HeldWriter writer(disk, "held-" + std::to_string(bytes));
    for (const int step : {1, 2}) {
      out.begin(step);
      apio_iwait(p.data());
      if (step == 2) writer.release();
      fill(p, step);
      apio_iwrite(p.data());
      out.end();
    }
    out.close();
    for (const int step : {1, 2}) {
      if (step % ranks() == rank()) expect_numbers(out.read(step, "fields/p"), p, step);
    }
  }
}

TEST_F(Precision, CheckSeesAChangeInTheWindow) {
  Array p;
  Output out("precision=f32,check=on");
  out.add("p", p);
  HeldWriter writer(disk);
  out.begin(1);
  update(p, 1);
  if (last_rank()) p.fill(2);
  out.end();
  writer.release();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "'p'");
  EXPECT_EQ(out.steps(), Axes{});
}

TEST_F(Precision, PicturesDoNotRestoreButTheFullStreamBesideThemDoes) {
  Array p;
  Output full("every=2");
  Output pictures("precision=f32", "pictures");
  full.add("p", p);
  pictures.add("p", p);
  for (const int step : {1, 2, 3}) {
    full.begin(step);
    pictures.step(step, p);
    full.end();
  }
  EXPECT_ERROR(try_restore(pictures), APIO_ERR_ARGUMENT, "precision");
  EXPECT_EQ(restore(full), 2);
  EXPECT_TRUE(is_version(p, 2));
  pictures.close();
  for (const int step : {1, 2, 3}) {
    EXPECT_TRUE(is_narrowed(pictures.read(step, "fields/p"), p, step));
  }
  Output reopened("", "pictures");
  reopened.add("p", p);
  EXPECT_ERROR(try_restore(reopened), APIO_ERR_MISMATCH, "f32");
}

}  // namespace
}  // namespace apio::test
