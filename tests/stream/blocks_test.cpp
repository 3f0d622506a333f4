// Block layouts: levels, regrids, marks for each block, restarts, and what is refused.
#include <apio/apio.hpp>

#include <map>

#include "support/forest.hpp"

namespace apio::test {
namespace {

class BlocksProperty : public StreamTest, public testing::WithParamInterface<int> {};

TEST_P(BlocksProperty, EveryLevelIsStoredAndRestoresOnOtherRanks) {
  Random shared(GetParam());
  Forest forest = Forest::random(shared);
  BlockField u;
  u.deal(forest);
  Array p;
  Output out(shared.pick<std::string>({"", "buffer=0", "check=on", "check=off", "mode=classic",
                                       "mode=sync", "files=2"}) +
             ",every=" + std::to_string(shared.between(1, 2)));
  u.add_to(out);
  out.add("p", p);
  std::map<int, Forest> forests;
  for (int step = 1; step <= 6; ++step) {
    const auto regrid_now_and_then = [&] {
      if (!shared.one_in(4)) return;
      for (const auto& array : u.arrays) apio_iwait(array.data());
      u.deal(forest = forest.regridded(shared), ranks(), step);
      u.fill(step);
      u.give_layout(out);
    };
    regrid_now_and_then();
    out.begin(step);
    regrid_now_and_then();
    update(p, step);
    u.fill(step);
    regrid_now_and_then();
    out.end();
    forests[step] = forest;
  }
  out.close();
  for (const std::int64_t step : out.steps()) {
    EXPECT_TRUE(holds(out, step, forests[static_cast<int>(step)], static_cast<int>(step)));
    EXPECT_TRUE(out.holds(step, "p", p, static_cast<int>(step)));
  }
  EXPECT_TRUE(out.temporaries().empty());

  in_job_of(static_cast<int>(shared.between(1, ranks())), [&](const Job& job) {
    const Reader::Blocks stored = Reader::open(job.comm, out.directory())->blocks("u");
    Forest read = forest;
    read.blocks = stored.blocks;
    EXPECT_EQ(stored.refinement, forest.refinement);
    BlockField again;
    again.deal(read, job.size, 1);
    Output next("", "out", job.comm);
    again.add_to(next);
    EXPECT_EQ(restore(next), 6);
    EXPECT_TRUE(again.holds(6));
  });
}

INSTANTIATE_TEST_SUITE_P(Seeds, BlocksProperty, testing::Range(0, 16));

class Blocks : public StreamTest {
 protected:
  // The last rank has these, and the others none.
  static int try_layout(apio_stream* stream, const std::vector<apio_block>& blocks,
                        int refinement = 2) {
    const std::int64_t shape[] = {8, 8};
    apio_layout* layout = nullptr;
    return apio_block_layout(stream, 2, shape, refinement, nullptr,
                             last_rank() ? static_cast<std::int64_t>(blocks.size()) : 0,
                             blocks.data(), &layout);
  }

  const Forest row = Forest::row(std::int64_t{8} * ranks(), 512);
  BlockField u;
};

TEST_F(Blocks, AreLentOneByOneAndSpilledAtTheirFU) {
  u.deal(row);
  Output out;
  u.add_to(out);
  for (int step = 1; step <= 4; ++step) {
    out.begin(step);
    u.fill(step);
    out.end();
  }
  out.flush();
  {
    const HeldWriter held(disk);
    out.begin(5);
    u.fill(5);
    out.end();
    u.fill(99);
  }
  out.close();
  EXPECT_TRUE(holds(out, 5, row, 5));
  EXPECT_EQ(out.report("u").queued_at_lu, 5);
  EXPECT_EQ(out.report("u").taken_at_end, 0);
}

TEST_F(Blocks, AWrongMarkOnOneBlockGivesAWarningAndNoWrongSnapshot) {
  u.deal(row);
  Output out;
  u.add_to(out);
  const std::string printed = printed_by([&] {
    for (int step = 1; step <= 8; ++step) {
      out.begin(step);
      u.fill(step);
      if (last_rank()) {
        ++u.arrays[5][7];
        apio_iwait(u.arrays[5].data());
        apio_iwrite(u.arrays[5].data());
        --u.arrays[5][7];
      }
      out.end();
    }
    out.close();
  });
  EXPECT_TRUE(mentions(printed, "field 'u' changed between its LU and apio_end_step"));
  for (int step = 1; step <= 8; ++step) EXPECT_TRUE(holds(out, step, row, step));
}

// BlockField throws for an index that it no longer has.
TEST_F(Blocks, TheSolverNeedTellOfARegridOnlyWhenASnapshotIsDue) {
  u.deal(row);
  Output out("every=3");
  u.add_to(out);
  Forest forest;
  for (int step = 1; step <= 6; ++step) {
    out.begin(step);
    for (const auto& array : u.arrays) apio_iwait(array.data());
    u.deal(forest = Forest::row(std::int64_t{7 - step} * ranks(), 64));
    u.fill(step);
    int due = -1;
    EXPECT_OK(apio_snapshot_due(out, &due));
    if (due == 1) u.give_layout(out);
    out.end();
  }
  out.close();
  EXPECT_TRUE(holds(out, 6, forest, 6));
}

TEST_F(Blocks, BadOnesAreRefusedOnEveryRankAndTheStreamGoesOn) {
  u.deal(row);
  Output out;
  u.add_to(out);
  out.begin(1);
  u.fill(1);
  const apio_block all{0, {0, 0}, {8, 8}};
  const apio_block corner{1, {0, 0}, {4, 4}};
  EXPECT_ERROR(try_layout(out, {all, corner, {1, {3, 3}, {2, 2}}}), APIO_ERR_MISMATCH,
               "two blocks of level 1 overlap.*start \\(0, 0\\).*start \\(3, 3\\)");
  EXPECT_ERROR(try_layout(out, {all, all}), APIO_ERR_MISMATCH, "level 0 overlap");
  EXPECT_ERROR(try_layout(out, {all, {2, {0, 0}, {4, 4}}}), APIO_ERR_MISMATCH,
               "level 2 has no parent");
  EXPECT_ERROR(try_layout(out, {all, corner, {2, {6, 0}, {4, 4}}}), APIO_ERR_MISMATCH,
               "level 2 has no parent");
  EXPECT_ERROR(try_layout(out, {corner}), APIO_ERR_MISMATCH, "level 1 has no parent");
  EXPECT_ERROR(try_layout(out, {all, {1, {14, 0}, {4, 4}}}), APIO_ERR_ARGUMENT,
               "block 1 .* not inside the 16 x 16 cells of level 1");
  EXPECT_ERROR(try_layout(out, {{0, {0, 0}, {-1, 4}}}), APIO_ERR_ARGUMENT, "not inside");
  EXPECT_ERROR(try_layout(out, {{-1, {0, 0}, {1, 1}}}), APIO_ERR_ARGUMENT, "level -1");
  EXPECT_ERROR(try_layout(out, {{1000, {0, 0}, {1, 1}}}), APIO_ERR_ARGUMENT, "levels are 0 to 25");
  EXPECT_ERROR(try_layout(out, {all}, 0), APIO_ERR_ARGUMENT, "refinement is 0");
  EXPECT_OK(try_layout(out, {{1, {0, 0}, {16, 16}}}));
  out.end();

  apio_layout* blocks = nullptr;
  EXPECT_OK(u.make_layout(out, &blocks));
  double number = 0;
  EXPECT_ERROR(apio_add_field(out, "v", &number, APIO_F64, 1, blocks), APIO_ERR_ARGUMENT,
               "its layout has blocks");
  EXPECT_ERROR(apio_set_layout(out, "u", nullptr, out.layout(Cells::each(4))), APIO_ERR_ARGUMENT,
               "its layout has none");
  EXPECT_ERROR(apio_add_block_field(out, "v", nullptr, nullptr, APIO_F64, 1, blocks),
               APIO_ERR_ARGUMENT, "NULL for locate");
  out.close();
  EXPECT_TRUE(holds(out, 1, row, 1));
}

TEST_F(Blocks, RestoreTakesAnyCutOfTheStoredCellsAndNoOthers) {
  Forest stored = row;
  stored.blocks.push_back({1, {0}, {100}});
  u.deal(stored);
  {
    Output out;
    u.add_to(out);
    out.begin(1);
    u.fill(1);
    out.end();
  }
  Forest other = Forest::row(std::int64_t{2} * ranks(), 2048);
  other.blocks.push_back({1, {10}, {90}});
  u.deal(other);
  Output out;
  u.add_to(out);
  EXPECT_EQ(restore(out), 1);
  EXPECT_TRUE(u.holds(1));

  ++other.blocks.back().count[0];
  u.deal(other);
  u.give_layout(out);
  EXPECT_ERROR(try_restore(out), APIO_ERR_MISMATCH,
               "no block of field 'u' for some cells of level 1 with start \\(10\\)");
  EXPECT_TRUE(u.holds(0));
}

TEST_F(Blocks, TheListComesBackInTheOrderThatTheRanksGave) {
  const std::int64_t start = std::int64_t{8} * rank();
  const std::vector<apio_block> mine{
      {1, {2 * start + 4}, {4}}, {0, {start}, {8}}, {1, {2 * start}, {4}}};
  std::vector<std::array<float, 2>> cells(8, {1.5F, 2.5F});
  {
    Stream out(world(), scratch() / "out");
    out.add_block_field(
        "u", [&](std::int64_t) { return cells.data(); },
        out.block_layout({std::int64_t{8} * ranks()}, 2, {}, mine));
    Loop loop(out);
    loop.begin_step(1, 0);
    loop.end_step();
  }
  const auto reader = Reader::open(world(), scratch() / "out");
  const std::vector<apio_block> all = reader->blocks("u").blocks;
  ASSERT_EQ(all.size(), 3 * ranks());
  for (std::size_t i = 0; i < mine.size(); ++i) {
    EXPECT_EQ(all[mine.size() * rank() + i].level, mine[i].level);
    EXPECT_EQ(all[mine.size() * rank() + i].start[0], mine[i].start[0]);
  }
  EXPECT_EQ(reader->block<float>("u", {1, {3}, {2}}), (std::vector{1.5F, 2.5F, 1.5F, 2.5F}));
  EXPECT_THROW(reader->block<float>("u", {1, {7}, {2}}), Error);
}

}  // namespace
}  // namespace apio::test
