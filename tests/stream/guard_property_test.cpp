// Random solvers that keep no rule, under a slow writer. --gtest_random_seed=N runs other ones.
#include <algorithm>
#include <deque>
#include <map>

#include "support/random.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

// A rank's rows of a 2-D array of bytes.
class Field {
 public:
  Field(Random& shared, Random& local)
      : rows_(shared.pick<std::int64_t>({1, 9, 70, 600})),
        columns_(shared.pick<std::int64_t>({5, 255, 256, 1000, 1024})),
        ghosts_(local.between(0, 1)),
        array_(Cells::slab({rows_ * ranks(), columns_}).with_ghosts(ghosts_, ghosts_), APIO_U8, 1,
               local.one_in(2) ? Alignment::page : Alignment::odd) {}

  Array& array() { return array_; }

  // One cell, or all. No two changes add up to none.
  void change(Random& random) {
    if (random.one_in(2)) return array_.fill(++version_);
    ++*cell(random.between(0, rows_ - 1), random.between(0, columns_ - 1));
  }

  std::string box() const {
    std::string bytes;
    for (std::int64_t row = 0; row < rows_; ++row) bytes.append(cell(row, 0), columns_);
    return bytes;
  }

 private:
  char* cell(std::int64_t row, std::int64_t column) const {
    return array_.data() + ((row + ghosts_) * (columns_ + (2 * ghosts_))) + column + ghosts_;
  }

  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t ghosts_;
  Array array_;
  int version_ = 0;
};

enum class Act : std::uint8_t { fu, lu, change, pause, end_step };
struct Event {
  Act act;
  std::size_t field = 0;
};
// One turn of the time loop, from apio_begin_step.
using Script = std::vector<Event>;

class GuardProperty : public StreamTest, public testing::WithParamInterface<int> {
 protected:
  static constexpr int last_step = 12;

  GuardProperty() {
    for (auto count = shared.between(1, 3); count > 0; --count) fields.emplace_back(shared, local);
    options = "every=" + std::to_string(every);
    options += ",mode=" + shared.pick<std::string>({"pipeline", "pipeline", "classic"});
    options += ",buffer=" + shared.pick<std::string>({"0", "256KiB", "256MiB", "256MiB"});
    options += ",direct=" + shared.pick<std::string>({"auto", "off"});
    options += ",files=" + shared.pick<std::string>({"auto", "auto", "2"});
    if (shared.one_in(4)) options += ",stage=" + (scratch() / "stage").string();
    disk.set_rule([](const Call& call) {
      if (call.writer_does(Op::open)) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      return 0;
    });
  }

  Script right_script() const {
    Script script;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      script.insert(script.end(), {{Act::fu, i}, {Act::change, i}, {Act::lu, i}});
    }
    script.push_back({Act::end_step});
    return script;
  }

  // Each rank makes mistakes of its own.
  Script wrong_script() {
    Script script = right_script();
    const auto any = [&](std::size_t size) {
      return local.between(0, static_cast<std::int64_t>(size) - 1);
    };
    for (auto count = local.between(1, 4); count > 0; --count) {
      Event event{local.pick<Act>({Act::change, Act::change, Act::fu, Act::lu, Act::pause}),
                  static_cast<std::size_t>(any(fields.size()))};
      if (const auto other = script.begin() + any(script.size());
          local.one_in(3) && other->act != Act::end_step) {
        event = *other;
        script.erase(other);
        if (local.one_in(2)) continue;
      }
      script.insert(local.one_in(3) ? script.end() : script.begin() + any(script.size()), event);
    }
    return script;
  }

  void end_step(Output& out, int step) {
    for (const Field& field : fields) {
      if (step % every == 0) truth[step].push_back(field.box());
    }
    const int code = apio_end_step(out);
    EXPECT_TRUE(code == APIO_OK || code == APIO_ERR_CHECK) << apio_last_error();
  }

  // Gives the code of apio_close.
  int run(const std::function<Script(int)>& script_of) {
    Output out(options);
    for (std::size_t i = 0; i < fields.size(); ++i) out.add(std::to_string(i), fields[i].array());
    for (int step = 1; step <= last_step; ++step) {
      out.begin(step);
      for (const auto& [act, index] : script_of(step)) {
        if (act == Act::fu) apio_iwait(fields[index].array().data());
        if (act == Act::lu) apio_iwrite(fields[index].array().data());
        if (act == Act::change) fields[index].change(local);
        if (act == Act::pause) std::this_thread::sleep_for(std::chrono::milliseconds(3));
        if (act == Act::end_step) end_step(out, step);
      }
    }
    return apio_close(out.take());
  }

  // Gives the number of snapshots that are missing.
  std::size_t expect_all_right() {
    const Results results;
    for (const std::int64_t step : results.steps()) {
      for (std::size_t i = 0; i < fields.size(); ++i) {
        const std::string& mine = truth[step].at(i);
        const std::string all = results.read(step, "fields/" + std::to_string(i)).bytes;
        EXPECT_TRUE(all.compare(rank() * mine.size(), mine.size(), mine) == 0)
            << "field " << i << " of step " << step << " is wrong, with " << options;
      }
    }
    return truth.size() - results.steps().size();
  }

  std::uint64_t seed = (GTEST_FLAG_GET(random_seed) * 1000L) + (ranks() * 100L) + GetParam();
  Random shared{seed};
  Random local{(seed * 1000) + rank() + 1};
  int every = shared.pick<int>({1, 1, 2});
  std::string options;
  std::deque<Field> fields;
  std::map<std::int64_t, std::vector<std::string>> truth;  // Each field's box, by written step.
};

TEST_P(GuardProperty, EverySnapshotThatExistsIsRight) {
  const auto clean_steps = shared.between(0, 6);
  int code = APIO_OK;
  printed_by([&] {
    code = run([&](int step) {
      return step <= clean_steps || local.one_in(2) ? right_script() : wrong_script();
    });
  });
  const std::size_t lost = expect_all_right();
  EXPECT_EQ(code, lost > 0 ? APIO_ERR_CHECK : APIO_OK);
  // A field is copied once it has been caught, so only snapshots then in flight can follow.
  EXPECT_LE(lost, fields.size() * ranks() * 2) << options;
}

TEST_P(GuardProperty, TheSameMistakeInEveryStepLosesNothing) {
  const Script script = wrong_script();
  printed_by([&] { EXPECT_OK(run([&](int) { return Script(script); })); });
  EXPECT_EQ(expect_all_right(), 0) << options;
}

INSTANTIATE_TEST_SUITE_P(Seed, GuardProperty, testing::Range(0, 16));

}  // namespace
}  // namespace apio::test
