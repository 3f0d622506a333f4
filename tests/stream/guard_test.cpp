// Wrong marks cost speed and get a message. They never give a wrong snapshot.
#include <sys/mman.h>

#include <deque>

#include "support/restart.hpp"

namespace apio::test {
namespace {

std::size_t occurrences(const std::string& text, const std::string& words) {
  std::size_t count = 0;
  for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++count;
  return count;
}

class Guard : public StreamTest {
 protected:
  // A clean window in step 1, after which the field is lent.
  void earn_trust(Output& out, Array& array) {
    out.step(1, array);
    apio_iwait(array.data());
    out.flush();
  }

  Array p{Cells::each(100 * kib)};
};

TEST_F(Guard, IsTheDefault) {
  Output out;
  out.close();
  EXPECT_EQ(out.reported("guard"), "true");
}

TEST_F(Guard, TheFirstWindowIsARehearsalThatNothingRestsOn) {
  Output out;
  out.add("p", p);
  HeldWriter held(disk);
  const std::string printed = printed_by([&] {
    for (int step = 1; step <= 3; ++step) {
      out.step(step, p);
      p.fill(99);
    }
    held.release();
    out.close();
  });
  for (int step = 1; step <= 3; ++step) EXPECT_TRUE(out.holds(step, "p", p, step));
  EXPECT_EQ(occurrences(printed, "warning"), 1) << printed;
  EXPECT_TRUE(mentions(printed, "field 'p' changed between apio_end_step and its next FU"));
  EXPECT_EQ(out.report("p").taken_at_end, 2);
}

TEST_F(Guard, ARightMarkIsLentAndNeverCopied) {
  Output out;
  out.add("p", p);
  HeldWriter in_rehearsal(disk, "rehearsal");
  out.step(1, p);
  apio_iwait(p.data());
  in_rehearsal.release();
  out.flush();
  HeldWriter held(disk);
  out.step(2, p);
  held.release();
  out.close();
  EXPECT_TRUE(out.holds(2, "p", p, 2));
  // Only the rehearsal is copied.
  EXPECT_EQ(out.report("p").spilled_bytes, ranks() * static_cast<std::int64_t>(p.size()));
  EXPECT_EQ(out.report("p").taken_at_end, 0);
  EXPECT_TRUE(mentions(out.reported("fields"), "wrong_marks.:false"));
}

TEST_F(Guard, WhatChangesBeforeTheEndOfTheStepIsWrittenAgain) {
  Array big(Cells::each(5 * mib), APIO_U8);
  Output out;
  out.add("p", big);
  earn_trust(out, big);
  const std::string printed = printed_by([&] {
    for (int step = 2; step <= 4; ++step) {
      out.begin(step);
      disk.forget_calls();
      update(big, last_rank() ? 99 : step);
      if (step == 2)
        disk.await([](const Call& call) { return call.op == Op::write && call.size >= 4 * mib; });
      if (last_rank()) big.fill(step);
      out.end();
      out.flush();
    }
    out.close();
  });
  for (int step = 2; step <= 4; ++step) EXPECT_TRUE(out.holds(step, "p", big, step));
  EXPECT_EQ(occurrences(printed, "warning"), 1) << printed;
  EXPECT_TRUE(mentions(printed, "field 'p' changed between its LU and apio_end_step"));
  EXPECT_EQ(out.report("p").taken_at_end, 3);
}

TEST_F(Guard, OneByteThatChangesAheadOfTheWriterCostsThatSnapshotAlone) {
  Array ghosted(Cells::slab({std::int64_t{300} * ranks(), 300}).with_ghosts(1, 1));
  for (Array* array : {&p, &ghosted}) {
    for (const std::string options : {"", "files=2", "direct=off"}) {
      Output out(options + ",existing=replace");
      out.add("pressure", *array);
      earn_trust(out, *array);
      HeldWriter held(disk);
      out.step(2, *array);
      if (last_rank()) array->data()[array->size() / 2 + 80] ^= 1;
      held.release();
      EXPECT_ERROR(apio_flush(out), APIO_ERR_CHECK, "step 2 is lost.*field 'pressure' changed");

      HeldWriter held_again(disk, "again");
      out.step(3, *array);
      array->fill(99);
      held_again.release();
      EXPECT_EQ(apio_close(out.take()), APIO_ERR_CHECK);
      EXPECT_EQ(out.steps(), (Axes{1, 3}));
      EXPECT_TRUE(out.holds(3, "pressure", *array, 3));
    }
  }
}

TEST_F(Guard, AChangeIsFoundWhenALateFuSpillsIt) {
  Output out;
  out.add("p", p);
  earn_trust(out, p);
  HeldWriter held(disk);
  out.step(2, p);
  p.fill(3);
  apio_iwait(p.data());
  p.fill(2);
  held.release();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "field 'p' changed");
  EXPECT_EQ(out.steps(), Axes{1});
}

TEST_F(Guard, WhatTheLastWindowCouldNotWriteIsCopiedWhenTheStepEnds) {
  for (const std::string options : {"precision=native", "precision=f32"}) {
    Array big(Cells::slab({std::int64_t{1500} * ranks(), 1000}).with_ghosts(1, 1));
    Output out(options, options);
    out.add("p", big);
    earn_trust(out, big);
    HeldWriter held(disk, options + " held");
    out.step(2, big);
    out.step(3, big);
    const std::size_t late = big.size() - (20 * kib);
    big.data()[late] ^= 0x40;  // Harmless, in a piece that is spilled.
    held.release();
    out.flush();

    HeldWriter held_again(disk, options + " held again");
    out.step(4, big);
    big.data()[20 * kib] ^= 0x40;  // The first piece is still lent, and watched.
    held_again.release();
    EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "step 4 is lost");
    EXPECT_EQ(out.steps(), (Axes{1, 2, 3}));
    if (options == "precision=native") {
      EXPECT_TRUE(out.holds(3, "p", big, 3));
    }
  }
}

TEST_F(Guard, AChangeDuringTheSystemCallReachesNoFile) {
  Gate gate;
  Output out;
  out.add("p", p);
  earn_trust(out, p);
  disk.set_rule([&](const Call& call) {
    if (call.writer_does(Op::write) && call.size == p.size()) gate.pass();
    return 0;
  });
  out.step(2, p);
  gate.await_arrival();
  p.fill(99);
  gate.open();
  out.close();
  EXPECT_TRUE(out.holds(2, "p", p, 2));
}

TEST_F(Guard, GhostsMayChange) {
  Array ghosted(Cells::slab({std::int64_t{200} * ranks(), 100}).with_ghosts(2, 1));
  Output out;
  out.add("p", ghosted);
  for (int step = 1; step <= 3; ++step) {
    out.step(step, ghosted);
    ghosted.change_ghosts();
  }
  out.close();
  EXPECT_EQ(out.report("p").taken_at_end, 0);
  EXPECT_TRUE(out.holds(3, "p", ghosted, 3));
}

TEST_F(Guard, AnArrayThatIsUnmappedInItsWindowCostsThatSnapshotAndNoCrash) {
  auto* data = static_cast<char*>(
      mmap(nullptr, p.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Output out;
  out.add_moving("p", p, data);
  const auto step = [&](int number) {
    out.begin(number);
    apio_iwait(data);
    std::memset(data, number, p.size());
    apio_iwrite(data);
    out.end();
  };
  step(1);
  apio_iwait(data);
  out.flush();
  HeldWriter held(disk);
  step(2);
  munmap(data, p.size());
  data = p.data();
  held.release();
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_CHECK, "field 'p' changed");
  EXPECT_EQ(out.steps(), Axes{1});
}

TEST_F(Guard, CheckOffTrustsTheMarksFromTheFirstStep) {
  Output out("check=off");
  out.add("p", p);
  out.step(1, p);
  out.close();
  EXPECT_GT(disk.count([&](const Call& call) { return writes_from(call, p); }), 0);
  EXPECT_EQ(out.reported("guard"), "false");
}

// Counts stand in for time: a mark that looked at every field would ask each where it is.
TEST_F(Guard, AMarkAsksAFixedNumberOfMovingFieldsWhereTheyAre) {
  struct Place {
    double value = 0;
    std::int64_t* asked;
  };
  const auto locate = [](void* context) -> void* {
    ++*static_cast<Place*>(context)->asked;
    return &static_cast<Place*>(context)->value;
  };
  const auto questions_for_each = [&](int count) {
    std::int64_t asked = 0;
    std::deque<Place> places(count, {0, &asked});
    Output out("", std::to_string(count), MPI_COMM_SELF);
    const apio_layout* layout = out.layout({{1}, {0}, {1}});
    for (int i = 0; i < count; ++i) {
      EXPECT_OK(apio_add_moving_field(out, std::to_string(i).c_str(), locate, &places[i], APIO_F64,
                                      1, layout));
    }
    for (int step = 1; step <= 3; ++step) {
      asked = 0;
      out.begin(step);
      for (Place& place : places) {
        apio_iwait(&place.value);
        apio_iwrite(&place.value);
      }
      out.end();
    }
    return asked / count;
  };
  if (rank() != 0) return;
  EXPECT_LE(questions_for_each(800), questions_for_each(200) + 2);
}

}  // namespace
}  // namespace apio::test
