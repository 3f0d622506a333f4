// Fields that get a new layout between steps.
#include <apio/apio.hpp>

#include "support/restart.hpp"

namespace apio::test {
namespace {

class Relayout : public StreamTest {
 protected:
  static void move(Output& out, const char* name, Array& array) {
    apio_layout* layout = out.layout(array.cells());
    EXPECT_OK(apio_set_layout(out, name, array.data(), layout));
    EXPECT_OK(apio_free_layout(out, layout));
  }
};

TEST_F(Relayout, AStepThatIsNotWrittenPlansNothing) {
  Array coarse(Cells::slab({8, 8}));
  Array fine(Cells::slab({30, 20}));
  Output out("every=10");
  out.add("p", coarse);
  out.step(1, coarse);
  const long before = library_calls().hdf5;
  for (int step = 2; step < 10; ++step) {
    move(out, "p", step % 2 == 0 ? coarse : fine);
    out.step(step, step % 2 == 0 ? coarse : fine);
  }
  EXPECT_EQ(library_calls().hdf5, before);
  out.step(10, fine);
  EXPECT_EQ(library_calls().hdf5 > before, rank() == 0);
  out.close();
  EXPECT_TRUE(out.holds(10, "p", fine, 10));
}

TEST_F(Relayout, ARequestAfterAChangeStillLendsFieldsAndCanBeAbandoned) {
  Array coarse(Cells::slab({8, 8}));
  Array fine(Cells::slab({30, 20}));
  Output out("every=0");
  out.add("p", coarse);
  out.step(1, coarse);
  const auto request_and_update = [&](int step, int version) {
    out.begin(step);
    EXPECT_OK(apio_request_snapshot(out));
    update(fine, version);
  };
  move(out, "p", fine);
  request_and_update(2, 7);
  out.step(2, fine);  // The retry has no request.
  for (const int step : {3, 4, 5}) {
    move(out, "p", fine);
    request_and_update(step, step);
    out.end();
  }
  out.close();
  EXPECT_EQ(out.steps(), (Axes{3, 4, 5}));
  for (const int step : {3, 4, 5}) EXPECT_TRUE(out.holds(step, "p", fine, step));
  EXPECT_EQ(out.report("p").queued_at_lu, 3);
}

TEST_F(Relayout, ARequestAfterAChangeWaitsForNoOtherRank) {
  Array coarse(Cells::slab({8, 8}));
  Array fine(Cells::slab({30, 20}));
  Output out("every=0");
  out.add("p", coarse);
  out.step(1, coarse);
  move(out, "p", fine);
  out.step(2, fine);
  out.begin(3);
  if (rank() != 0) barrier();
  EXPECT_OK(apio_request_snapshot(out));
  if (rank() == 0) barrier();
  update(fine, 3);
  out.end();
  out.close();
  EXPECT_EQ(out.steps(), Axes{3});
  EXPECT_TRUE(out.holds(3, "p", fine, 3));
}

TEST_F(Relayout, RefiningAndRebalancingWithWritesInFlight) {
  Array coarse(Cells::slab({8, 8}).with_ghosts(1, 1));
  Array fine(Cells::slab({300, 200}));
  Array balanced(Cells::slab({300, 200}, 1).with_ghosts(2, 2));
  Array fixed;
  Output out("check=on");
  out.add("p", coarse);
  out.add("fixed", fixed);
  HeldWriter writer(disk);
  out.step(1, coarse);
  move(out, "p", fine);
  coarse.fill(99);
  out.step(2, fine);
  move(out, "p", balanced);
  fine.fill(99);
  out.step(3, balanced);
  writer.release();
  out.flush();
  EXPECT_TRUE(out.holds(1, "p", coarse, 1));
  EXPECT_TRUE(out.holds(2, "p", fine, 2));
  EXPECT_TRUE(out.holds(3, "p", balanced, 3));
  for (const int step : {1, 2, 3}) EXPECT_TRUE(out.holds(step, "fixed", fixed, 0));

  EXPECT_EQ(restore(out, 2), 2);
  EXPECT_TRUE(is_version(balanced, 2));
  EXPECT_TRUE(is_version(fine, 99));
  EXPECT_ERROR(try_restore(out, 1), APIO_ERR_MISMATCH, "8[ x,]+8");
  move(out, "p", coarse);
  EXPECT_EQ(restore(out, 1), 1);
  EXPECT_TRUE(is_version(coarse, 1));
  out.close();
  EXPECT_EQ(out.report("p").queued_at_lu, 3);
}

// Only the ids, or only the ghosts, tell these layouts from those before them.
TEST_F(Relayout, ALayoutOfTheSameSizeIsStillNew) {
  Cells list = Cells::list(Axes(ranks(), 1));
  list.ids = {rank()};
  Array mass(list);
  Array left(Cells::each(50).with_ghosts(0, 2));
  Array right(Cells::each(50).with_ghosts(2, 0));
  Output out;
  out.add("mass", mass);
  out.add("p", left);
  out.step(1, left);
  list.ids = {rank() + 70};
  EXPECT_OK(apio_set_layout(out, "mass", mass.data(), out.layout(list)));
  move(out, "p", right);
  out.step(2, right);
  out.close();
  EXPECT_EQ(out.read(1, "ids/mass").as<std::int64_t>().at(rank()), rank());
  EXPECT_EQ(out.read(2, "ids/mass").as<std::int64_t>().at(rank()), rank() + 70);
  EXPECT_TRUE(out.holds(2, "p", right, 2));
}

TEST_F(Relayout, ParticlesComeAndGoAtEveryStep) {
  const auto ids_at = [](int step, int owner) {
    Axes ids;
    for (int i = step * (owner + 2) % 5 * 300; i > 0; --i) ids.push_back((i * ranks()) + owner);
    return ids;
  };
  const auto masses = [](const Axes& ids, int step) {
    std::vector<double> mass;
    for (const std::int64_t id : ids) mass.push_back(static_cast<double>(id) + (step / 16.0));
    return mass;
  };
  const Results results;
  std::vector<double> mass;
  Stream out(world(), results.directory(), "check=on");
  out.add_field("mass", mass, out.list_layout(0));
  Loop loop(out);
  for (int step = 1; step <= 7; ++step) {
    const Layout layout = out.list_layout(ids_at(step, rank()));
    out.set_layout("mass", layout);
    out.free_layout(layout);
    mass = masses(ids_at(step, rank()), 0);
    loop.begin_step(step, step);
    iwait(mass);
    for (double& value : mass) value += step / 16.0;
    iwrite(mass);
    loop.end_step();
  }
  const Axes neighbours = ids_at(6, (rank() + 1) % ranks());
  out.set_layout("mass", out.list_layout(neighbours));
  mass.assign(neighbours.size(), 0);
  out.restore(6);
  EXPECT_EQ(mass, masses(neighbours, 6));
  out.close();
  for (int step = 1; step <= 7; ++step) {
    Axes all;
    for (int owner = 0; owner < ranks(); ++owner) {
      for (const std::int64_t id : ids_at(step, owner)) all.push_back(id);
    }
    EXPECT_EQ(results.read(step, "ids/mass").as<std::int64_t>(), all) << step;
    EXPECT_EQ(results.read(step, "fields/mass").as<double>(), masses(all, step)) << step;
  }
}

TEST_F(Relayout, IsAnFuInEveryStream) {
  Array old;
  Array next(Cells::each(10));
  Output out;
  Output pictures("check=on", "pictures");
  out.add("p", old);
  pictures.add("p", old);
  HeldWriter writer(disk);
  pictures.step(1, old);
  move(out, "p", next);
  old.fill(99);
  writer.release();
  pictures.close();
  EXPECT_TRUE(pictures.holds(1, "p", old, 1));
}

TEST_F(Relayout, AFieldKeepsALayoutThatAnotherLeavesOrThatIsFreed) {
  Array p;
  Array q;
  Array small(Cells::each(3));
  Output out;
  apio_layout* shared = out.layout(p.cells());
  EXPECT_OK(apio_add_field(out, "p", p.data(), APIO_F64, 1, shared));
  EXPECT_OK(apio_add_field(out, "q", q.data(), APIO_F64, 1, shared));
  EXPECT_OK(apio_free_layout(out, shared));
  move(out, "p", small);
  out.step(1, q);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", small, 0));
  EXPECT_TRUE(out.holds(1, "q", q, 1));
}

TEST_F(Relayout, MisuseIsAnErrorAndChangesNothing) {
  Array p;
  Array q(Cells::each(3));
  Output out;
  Output other("", "other");
  out.add("p", p);
  apio_layout* layout = out.layout(q.cells());
  apio_layout* foreign = other.layout(q.cells());
  EXPECT_ERROR(apio_set_layout(out, "nope", q.data(), layout), APIO_ERR_ARGUMENT, "nope");
  EXPECT_ERROR(apio_set_layout(out, nullptr, q.data(), layout), APIO_ERR_ARGUMENT, "name");
  EXPECT_ERROR(apio_set_layout(out, "p", q.data(), nullptr), APIO_ERR_ARGUMENT, "layout");
  EXPECT_ERROR(apio_set_layout(out, "p", q.data(), foreign), APIO_ERR_ARGUMENT, "layout");
  EXPECT_ERROR(apio_set_layout(out, "p", last_rank() ? nullptr : q.data(), layout),
               APIO_ERR_ARGUMENT, "'p'");
  EXPECT_ERROR(apio_free_layout(out, foreign), APIO_ERR_ARGUMENT, "layout");
  out.begin(1);
  EXPECT_ERROR(apio_set_layout(out, "p", q.data(), layout), APIO_ERR_ORDER, "step");
  update(p, 1);
  out.end();
  EXPECT_OK(apio_free_layout(out, layout));
  EXPECT_ERROR(apio_free_layout(out, layout), APIO_ERR_ARGUMENT, "layout");
  EXPECT_ERROR(apio_set_layout(out, "p", q.data(), layout), APIO_ERR_ARGUMENT, "layout");
  EXPECT_ERROR(apio_add_field(out, "q", q.data(), APIO_F64, 1, layout), APIO_ERR_ARGUMENT,
               "layout");
  out.step(2, p);
  out.close();
  for (const int step : {1, 2}) EXPECT_TRUE(out.holds(step, "p", p, step));
}

using SeveralRelayouts = StreamTest;

TEST_F(SeveralRelayouts, MustNameTheSameFieldAndLayout) {
  Array p;
  Array q;
  Output out;
  out.add("p", p);
  out.add("q", q);
  apio_layout* one = out.layout(Cells::each(3));
  apio_layout* two = out.layout(Cells::each(4));
  EXPECT_EQ(apio_set_layout(out, last_rank() ? "p" : "q", p.data(), one), APIO_ERR_MISMATCH);
  EXPECT_EQ(apio_set_layout(out, "p", p.data(), last_rank() ? one : two), APIO_ERR_MISMATCH);
  out.step(1, p);
  out.close();
  EXPECT_TRUE(out.holds(1, "p", p, 1));
  EXPECT_TRUE(out.holds(1, "q", q, 0));
}

}  // namespace
}  // namespace apio::test
