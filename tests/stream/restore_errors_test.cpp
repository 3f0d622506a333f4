// Snapshots that are damaged, or that do not fit the fields.
#include "format/header.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

namespace fs = std::filesystem;

class Damage : public StreamTest {
 protected:
  void SetUp() override {
    run_steps({1, 2, 3});
    out = std::make_unique<Output>();
    out->add("p", p);
  }
  void TearDown() override {
    out.reset();
    StreamTest::TearDown();
  }

  void expect_fallback_from_3() {
    EXPECT_ERROR(try_restore(*out, 3), APIO_ERR_DAMAGED, "step-0+3.h5");
    EXPECT_TRUE(mentions(printed_by([&] { EXPECT_EQ(restore(*out), 2); }), "step-0+3.h5"));
    EXPECT_TRUE(is_version(p, 2));
    p.fill(0);
  }

  Array p;
  std::unique_ptr<Output> out;
};

TEST_F(Damage, AFlippedBitInOneRanksDataIsNamedAndPassedOver) {
  damage_data(3);
  EXPECT_ERROR(try_restore(*out, 3), APIO_ERR_DAMAGED, "'p', block " + std::to_string(ranks() - 1));
  expect_fallback_from_3();
}

TEST_F(Damage, SoIsAFileThatIsCutForeignOrMisnamed) {
  const std::string whole = contents_of(out->file(3));
  std::string bad_signature = whole;
  bad_signature[1] ^= 1;
  for (const std::string& contents :
       {whole.substr(0, whole.size() - 1), whole.substr(0, 5000), std::string(), whole + "x",
        std::string(whole.size(), 'x'), bad_signature, contents_of(out->file(1))}) {
    SCOPED_TRACE(contents.size());
    on_rank_zero([&] { write_file(out->file(3), contents); });
    expect_fallback_from_3();
  }
}

TEST_F(Damage, TheFallbackGoesAsFarAsNeeded) {
  damage_data(3);
  on_rank_zero([&] { fs::resize_file(out->file(2), 100); });
  EXPECT_TRUE(mentions(printed_by([&] { EXPECT_EQ(restore(*out), 1); }), "0003.h5.*0002.h5"));
  EXPECT_TRUE(is_version(p, 1));
}

TEST_F(Damage, AllDamagedIsNotAFreshStart) {
  for (const int step : {1, 2, 3}) damage_data(step);
  const Names before = names_in();
  EXPECT_ERROR(try_restore(*out), APIO_ERR_DAMAGED, "damaged|sound");
  EXPECT_EQ(names_in(), before);
}

TEST_F(Damage, TheRunThatFellBackSetsTheDamagedFileAside) {
  damage_data(3);
  EXPECT_EQ(restore(*out), 2);
  take_steps(*out, p, {3}, 100);
  out->close();
  EXPECT_EQ(versions_in(), (Versions{{1, 1}, {2, 2}, {3, 103}}));
  EXPECT_EQ(versions_in("out/branches/1"), (Versions{{3, -1}}));
}

TEST_F(Damage, AnIoErrorIsNoReasonToFallBack) {
  for (const Op op : {Op::open, Op::read}) {
    disk.fail(
        [&, op](const Call& call) {
          return last_rank() && call.op == op && call.path == out->file(3);
        },
        EIO);
    EXPECT_ERROR(try_restore(*out), APIO_ERR_IO, "step-0+3.h5");
  }
  disk.mend();
  EXPECT_EQ(restore(*out), 3);
  EXPECT_TRUE(is_version(p, 3));
}

TEST_F(Damage, NorIsALaterFormat) {
  on_rank_zero([&] {
    std::string contents = contents_of(out->file(3));
    format::Header header;
    std::memcpy(&header, &contents[format::header_extent.offset], sizeof header);
    header.version = 77;
    header.own_checksum = header.compute_checksum();
    std::memcpy(&contents[format::header_extent.offset], &header, sizeof header);
    write_file(out->file(3), contents);
  });
  EXPECT_ERROR(try_restore(*out), APIO_ERR_MISMATCH, "77");
  EXPECT_TRUE(is_version(p, 0));
}

TEST_F(Damage, AnAbsentStepIsAnErrorWhileOthersExist) {
  EXPECT_ERROR(try_restore(*out, 41), APIO_ERR_ARGUMENT, "41");
  EXPECT_ERROR(try_restore(*out, -2), APIO_ERR_ARGUMENT, "-2");
  EXPECT_TRUE(is_version(p, 0));
}

TEST_F(Damage, ASnapshotThatTheFlushFindsLostStopsTheRestore) {
  disk.fail([](const Call& call) { return last_rank() && call.writer_does(Op::write); }, ENOSPC);
  out->step(4, p);
  EXPECT_ERROR(try_restore(*out), APIO_ERR_IO, "space");
  EXPECT_TRUE(is_version(p, 4));
  disk.mend();
  EXPECT_EQ(restore(*out), 3);
  EXPECT_EQ(apio_close(out->take()), APIO_ERR_IO);
}

// Step 2 holds "first", "q" (12 x 34 doubles), "dt" and "seed" (2 of int32).
class Misfit : public StreamTest {
 protected:
  void SetUp() override {
    Array first;
    Array q(Cells::slab({12, 34}));
    double dt = 0.5;
    std::array<std::int32_t, 2> seed{1, 2};
    first.fill(2);
    Output out;
    out.add("first", first);
    out.add("q", q);
    EXPECT_OK(apio_add_value(out, "dt", &dt, APIO_F64, 1));
    EXPECT_OK(apio_add_value(out, "seed", seed.data(), APIO_I32, 2));
    out.step(2, q);
  }

  // What fits is added first, and must be left alone too.
  static void expect_refused(const std::function<void(Output&)>& add, const Names& causes) {
    Array first;
    double dt = -1;
    Output out("mode=off");
    out.add("first", first);
    EXPECT_OK(apio_add_value(out, "dt", &dt, APIO_F64, 1));
    add(out);
    EXPECT_ERROR(try_restore(out), APIO_ERR_MISMATCH, "step-0+2.h5");
    for (const std::string& cause : causes) EXPECT_TRUE(mentions(apio_last_error(), cause));
    EXPECT_TRUE(is_version(first, 0));
    EXPECT_EQ(dt, -1);
  }

  static void expect_refused(const std::string& name, Array&& array, const Names& causes) {
    expect_refused([&](Output& out) { out.add(name, array); }, causes);
    EXPECT_TRUE(is_version(array, 0));
  }

  static void expect_refused(const char* name, apio_type type, int count, const Names& causes) {
    std::array<std::int64_t, 8> value{};
    const auto add = [&](Output& out) {
      EXPECT_OK(apio_add_value(out, name, value.data(), type, count));
    };
    expect_refused(add, causes);
    EXPECT_EQ(value, (std::array<std::int64_t, 8>{}));
  }
};

TEST_F(Misfit, AFieldsErrorNamesBothSides) {
  const Cells cells = Cells::slab({12, 34});
  expect_refused("q", Array(Cells::slab({12, 35})), {"'q'", "12[ x,]+34", "12[ x,]+35"});
  expect_refused("q", Array(Cells::slab({34, 12})), {"'q'", "12[ x,]+34", "34[ x,]+12"});
  expect_refused("q", Array(Cells::slab({408})), {"'q'", "12[ x,]+34", "408"});
  expect_refused("q", Array(cells, APIO_F32), {"'q'", "f64", "f32"});
  expect_refused("q", Array(cells, APIO_I64), {"'q'", "f64", "i64"});
  expect_refused("q", Array(cells, APIO_F64, 57), {"'q'", "[^0-9]57[^0-9]"});
  expect_refused("q", Array(Cells::slab({12}), APIO_F64, 34), {"'q'", "12[ x,]+34"});
  expect_refused("Q", Array(cells), {"'Q'", "first"});
}

TEST_F(Misfit, AValuesErrorNamesBothSides) {
  expect_refused("seed", APIO_F32, 2, {"'seed'", "i32", "f32"});
  expect_refused("seed", APIO_I32, 7, {"'seed'", "[ [(]2[^0-9]", "[ [(]7([^0-9]|$)"});
  expect_refused("speed", APIO_I32, 2, {"'speed'", "seed"});
}

TEST_F(Misfit, AListIsNotABoxAndThereIsNoFallback) {
  Array list(Cells::list(Axes(ranks(), 1000)));
  Output out;
  out.add("first", list);
  EXPECT_ERROR(try_restore(out), APIO_ERR_MISMATCH, "list.*box|box.*list");
  out.step(3, list);
  out.close();

  Array box;
  Output again;
  again.add("first", box);
  EXPECT_ERROR(try_restore(again), APIO_ERR_MISMATCH, "list.*box|box.*list");
  EXPECT_TRUE(is_version(box, 0));
  EXPECT_EQ(restore(again, 2), 2);
}

TEST_F(Misfit, DamagedDataLeavesTheValuesAlone) {
  Array q(Cells::slab({12, 34}));
  double dt = -1;
  flip_bit_in(Results().file(2), q.global_bytes(2).substr(3000, 32));
  Array first;
  Output out;
  EXPECT_OK(apio_add_value(out, "dt", &dt, APIO_F64, 1));
  out.add("first", first);
  out.add("q", q);
  EXPECT_EQ(try_restore(out), APIO_ERR_DAMAGED);
  EXPECT_EQ(dt, -1);
}

using SeveralRestores = StreamTest;

TEST_F(SeveralRestores, MustWantTheSameStep) {
  run_steps({1, 2});
  Array p;
  Output out;
  out.add("p", p);
  EXPECT_EQ(try_restore(out, last_rank() ? 1 : 2), APIO_ERR_MISMATCH);
  EXPECT_TRUE(is_version(p, 0));
  apio_close(out.take());
}

}  // namespace
}  // namespace apio::test
