// The reader, the metadata that it gives back, and absent=keep.
#include <apio/apio.hpp>

#include "support/restart.hpp"

namespace apio::test {
namespace {

class Reading : public StreamTest {
 protected:
  // Each rank has two rows of three cells. Attribute "stage" changes inside the last step.
  void SetUp() override {
    std::vector<double> u(6);
    std::vector<std::array<float, 2>> pair(6, {1, 2});
    std::vector<std::int32_t> node{rank()};
    std::array<std::int64_t, 2> seed{};
    Stream out(world(), directory);
    const Layout cells = out.box_layout({rows, 3}, {std::int64_t{2} * rank(), 0}, {2, 3});
    std::vector<double> y(rows + 1);
    for (std::size_t j = 0; j < y.size(); ++j) y[j] = static_cast<double>(j * j);
    out.rectilinear_mesh(cells, APIO_CELLS, {y, {0, 1, 2, 4}});
    out.add_field("u", u, cells);
    out.add_field("v", u, cells);
    out.add_field("pair", pair, cells);
    out.add_field("node", node, out.list_layout(Axes{100 + rank()}));
    out.add_value("seed", seed);
    out.add_vector("U", {"u", "v"});
    out.name_components("pair", {"rho", "T"});
    out.set_attribute("u", "units", "m/s");
    out.set_attribute("input", input);
    out.set_attribute("stage", 1);
    out.set_attribute("seed", "range", std::vector{0.5, 2.0});
    Loop loop(out);
    for (int step = 1; step <= 3; ++step) {
      loop.begin_step(step, step / 4.0);
      for (std::size_t i = 0; i < u.size(); ++i)
        u[i] = 100.0 * step + 6 * rank() + static_cast<double>(i);
      seed = {step, -step};
      if (step == 3) out.set_attribute("stage", 2);
      loop.end_step();
    }
  }

  const std::int64_t rows = std::int64_t{2} * ranks();
  const std::string directory = scratch() / "out";
  const std::string input = "a = 1\r\n" + std::string(200000, 'x') + "\xff";
};

TEST_F(Reading, GivesAllThatASnapshotHolds) {
  const Reader reader = *Reader::open(world(), directory);
  EXPECT_EQ(reader.moment().step, 3);
  EXPECT_EQ(reader.moment().time, 0.75);
  EXPECT_EQ(reader.steps(), (Axes{1, 2, 3}));
  EXPECT_EQ(reader.names(), (Names{"u", "v", "pair", "node"}));
  EXPECT_EQ(reader.names(APIO_VALUES), Names{"seed"});
  EXPECT_EQ(reader.names(APIO_VECTORS), Names{"U"});
  EXPECT_EQ(reader.names(APIO_ATTRIBUTES), (Names{"input", "stage"}));
  EXPECT_EQ(reader.names(APIO_COMPONENTS, "pair"), (Names{"rho", "T"}));
  EXPECT_EQ(reader.names(APIO_COMPONENTS, "U"), (Names{"u", "v"}));
  EXPECT_EQ(reader.shape("pair").extents, (Axes{rows, 3}));
  EXPECT_EQ(reader.shape("pair").components, 2);
  EXPECT_EQ(reader.box<double>("u", {rows - 2, 1}, {2, 1}),
            (std::vector{295.0 + 6 * ranks(), 298.0 + 6 * ranks()}));
  EXPECT_EQ(reader.field<float>("pair").size(), 6 * rows);
  EXPECT_EQ(reader.ids("node", ranks() - 1, 1), Axes{99 + ranks()});
  EXPECT_EQ(reader.axis("u", 1), (std::vector{0.5, 1.5, 3.0}));
  EXPECT_EQ((reader.value<std::array<std::int64_t, 2>>("seed")[1]), -3);
  EXPECT_EQ(reader.text("u", "units"), "m/s");
  EXPECT_EQ(reader.text("", "input"), input);
  EXPECT_EQ(reader.attribute<double>("seed", "range"), (std::vector{0.5, 2.0}));
  EXPECT_EQ(reader.attribute<int>("", "stage"), std::vector{2});
  EXPECT_EQ(Reader::open(world(), directory, 2)->attribute<int>("", "stage"), std::vector{1});
}

TEST_F(Reading, TakesASnapshotUnderAnyNameAndChangesNoFile) {
  const std::string moved = scratch() / "start here.dat";
  on_rank_zero([&] { std::filesystem::copy_file(Results().file(2), moved); });
  disk.forget_calls();
  EXPECT_EQ(Reader::open(world(), moved)->axis("u", 0)[1], 2.5);
  EXPECT_EQ(Reader::open(world(), directory, 1)->field<double>("u")[0], 100);
  EXPECT_EQ(disk.count([](const Call& call) {
    return call.op != Op::open && call.op != Op::close && call.op != Op::status &&
           call.op != Op::read && call.op != Op::list;
  }),
            0);
  apio_reader* reader = nullptr;
  EXPECT_ERROR(apio_read_open(world(), moved.c_str(), 3, &reader), APIO_ERR_ARGUMENT,
               "holds step 2");
}

TEST_F(Reading, ANewCaseRestoresFromADirectoryOrAFileAndCountsItsOwnSteps) {
  const std::string file = directory + "/step-0000000002.h5";
  const std::string own = scratch() / "new";
  std::vector<double> u(6);
  Stream out(world(), own);
  out.add_field("u", u, out.box_layout({rows, 3}, {std::int64_t{2} * rank(), 0}, {2, 3}));
  EXPECT_FALSE(out.restore_from(own));
  EXPECT_EQ(out.restore_from(directory)->step, 3);
  EXPECT_EQ(u[5], 305 + 6 * rank());
  EXPECT_EQ(out.restore_from(file)->time, 0.5);
  EXPECT_ERROR(apio_restore_from(out.get(), file.c_str(), 1, nullptr, nullptr), APIO_ERR_ARGUMENT,
               "holds step 2");
  EXPECT_ERROR(apio_restore_from(out.get(), (file + "x").c_str(), 2, nullptr, nullptr), APIO_ERR_IO,
               "h5x");
  Loop loop(out);
  loop.begin_step(0, 0);
  loop.end_step();
  u[5] = 0;
  EXPECT_EQ(out.restore()->step, 0);
  EXPECT_EQ(u[5], 205 + 6 * rank());
}

TEST_F(Reading, RefusesWhatIsNotThere) {
  apio_reader* reader = nullptr;
  EXPECT_EQ(apio_read_open(world(), scratch().c_str(), APIO_LATEST, &reader), APIO_NO_SNAPSHOT);
  EXPECT_ERROR(apio_read_open(world(), (directory + "x").c_str(), APIO_LATEST, &reader),
               APIO_ERR_IO, "outx.*No such file");
  EXPECT_ERROR(apio_read_open(world(), directory.c_str(), 9, &reader), APIO_ERR_ARGUMENT,
               "no snapshot of step 9");
  EXPECT_EQ(reader, nullptr);
  EXPECT_OK(apio_read_open(world(), directory.c_str(), 1, &reader));
  const std::int64_t start[] = {0, 2};
  const std::int64_t count[] = {1, 2};
  double numbers[4];
  const char* text = nullptr;
  EXPECT_ERROR(apio_read_box(reader, "u", start, count, numbers), APIO_ERR_ARGUMENT,
               "reach outside");
  EXPECT_ERROR(apio_read_box(reader, "w", start, count, numbers), APIO_ERR_ARGUMENT,
               "no field 'w'; it has 'u', 'v'");
  EXPECT_ERROR(apio_read_value(reader, "seed", numbers, APIO_F64, 2), APIO_ERR_MISMATCH, "2 x i64");
  EXPECT_ERROR(apio_read_attribute(reader, "u", "units", numbers, APIO_U8, 3), APIO_ERR_MISMATCH,
               "text");
  EXPECT_ERROR(apio_read_text(reader, "u", "unit", &text), APIO_ERR_ARGUMENT, "it has 'units'");
  EXPECT_ERROR(apio_read_axis(reader, "node", 0, numbers), APIO_ERR_ARGUMENT,
               "no uniform or rectilinear mesh");
  EXPECT_ERROR(apio_read_ids(reader, "u", 0, 0, nullptr), APIO_ERR_ARGUMENT, "no ids");
  EXPECT_OK(apio_read_close(reader));
  EXPECT_ERROR(apio_read_step(reader, nullptr, nullptr), APIO_ERR_ARGUMENT, "closed");
}

TEST_F(Reading, VerifiesDataAndAttributes) {
  flip_bit_in(Results().file(3), "m/s");
  const double first_two[] = {200, 201};
  flip_bit_in(Results().file(2), {reinterpret_cast<const char*>(first_two), sizeof first_two});
  const Reader reader = *Reader::open(world(), directory);
  EXPECT_EQ(reader.moment().step, 2);
  const std::int64_t start[] = {0, 0};
  const std::int64_t count[] = {1, 1};
  double number = 0;
  const int codes[] = {apio_read_box(reader.get(), "u", start, count, &number),
                       apio_read_box(reader.get(), "v", start, count, &number)};
  EXPECT_EQ(std::max(codes[0], codes[1]), APIO_ERR_DAMAGED);
}

TEST_F(Reading, ARestartKeepsItsOwnAttributesAndWithAbsentKeepMayGainFields) {
  for (const std::string absent : {"error", "keep"}) {
    std::vector<double> u(6, -1);
    std::vector<double> gained(6, -1);
    double dt = 0.5;
    Stream out(world(), directory, "absent=" + absent);
    const Layout cells = out.box_layout({rows, 3}, {std::int64_t{2} * rank(), 0}, {2, 3});
    out.add_field("u", u, cells);
    out.add_field("gained", gained, cells);
    out.add_value("dt", dt);
    out.set_attribute("stage", 7);
    if (absent == "error") {
      EXPECT_ERROR(try_restore(out.get()), APIO_ERR_MISMATCH, "field 'gained'.*absent=keep");
      EXPECT_EQ(u[0], -1);
      continue;
    }
    EXPECT_TRUE(mentions(printed_by([&] { out.restore(); }), "lacks 'gained', 'dt'"));
    EXPECT_EQ(u[0], 300 + 6 * rank());
    EXPECT_EQ(gained, std::vector<double>(6, -1));
    EXPECT_EQ(dt, 0.5);
    Loop loop(out);
    loop.begin_step(4, 1);
    loop.end_step();
  }
  EXPECT_EQ(Reader::open(world(), directory)->attribute<int>("", "stage"), std::vector{7});
}

class Metadata : public StreamTest {};

TEST_F(Metadata, ThatMakesNoSenseIsRefusedOnEveryRank) {
  Array p;
  Array pair(p.cells(), APIO_F32, 2);
  Array longer(Cells::each(1002));
  Output out;
  out.add("p", p);
  out.add("pair", pair);
  out.add("longer", longer);
  const int number = rank();
  const char* twice[] = {"a", "a"};
  const char* unlike[] = {"p", "longer"};
  const char* wide[] = {"p", "pair"};
  EXPECT_ERROR(apio_set_text(out, "q", "units", "m"), APIO_ERR_ARGUMENT, "no field 'q'");
  EXPECT_ERROR(apio_set_text(out, "", "units", "m"), APIO_ERR_ARGUMENT, "no field ''");
  EXPECT_ERROR(apio_set_text(out, "p", "", "m"), APIO_ERR_ARGUMENT, "1 to 255 bytes");
  EXPECT_ERROR(apio_set_text(out, "p", "units", nullptr), APIO_ERR_ARGUMENT, "NULL");
  EXPECT_ERROR(apio_set_text(out, "p", "DIMENSION_LIST", "m"), APIO_ERR_ARGUMENT,
               "kept for the file format");
  EXPECT_ERROR(apio_set_text(out, "p", "big", std::string(17 * mib, 'x').c_str()),
               APIO_ERR_ARGUMENT, "over 16 MiB");
  EXPECT_ERROR(apio_set_attribute(out, nullptr, "n", &number, APIO_I32, 8001), APIO_ERR_ARGUMENT,
               "1 to 8000");
  EXPECT_ERROR(apio_set_attribute(out, nullptr, "n", &number, APIO_TEXT, 1), APIO_ERR_ARGUMENT,
               "type 0");
  if (ranks() > 1) {
    EXPECT_ERROR(apio_set_attribute(out, nullptr, "n", &number, APIO_I32, 1), APIO_ERR_MISMATCH,
                 "disagree on an attribute");
  }
  EXPECT_ERROR(apio_name_components(out, "pair", twice), APIO_ERR_ARGUMENT, "'a' twice");
  EXPECT_ERROR(apio_add_vector(out, "V", 2, unlike), APIO_ERR_ARGUMENT, "'p' and 'longer' differ");
  EXPECT_ERROR(apio_add_vector(out, "V", 2, wide), APIO_ERR_ARGUMENT, "'pair' has 2");
  EXPECT_ERROR(apio_add_vector(out, "p", 2, unlike), APIO_ERR_ARGUMENT, "repeated");
  EXPECT_ERROR(apio_mesh_from_field(out, out.layout(p.cells()), "p"), APIO_ERR_ARGUMENT,
               "2 or 3 components");
  EXPECT_ERROR(apio_mesh_from_field(out, out.layout(longer.cells()), "pair"), APIO_ERR_ARGUMENT,
               "must be a box of");
  const std::vector<double> most(8000);
  EXPECT_OK(
      apio_set_attribute(out, "p", std::string(255, 'k').c_str(), most.data(), APIO_F64, 8000));
  out.step(1, p);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
}

}  // namespace
}  // namespace apio::test
