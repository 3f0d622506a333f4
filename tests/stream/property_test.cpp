// Random solvers that keep the one rule must get the true values, as blocking output does.
// --gtest_random_seed=N runs other solvers than the usual ones.
#include <algorithm>
#include <deque>
#include <map>

#include "support/random.hpp"
#include "support/stream_test.hpp"

namespace apio::test {
namespace {

Cells random_list(Random& shared, std::int64_t cells) {
  Axes counts(ranks());
  for (std::int64_t& count : counts) {
    count = shared.one_in(4) ? 0 : (cells / ranks()) + shared.between(0, 2);
  }
  Cells list = Cells::list(counts);
  if (shared.one_in(2)) {
    for (std::int64_t i = 0; i < list.count[0]; ++i) list.ids.push_back((i * 7) + rank());
  }
  return list;
}

// An array, and what the rule allows the solver to do with it.
struct Buffer {
  Buffer(const Cells& cells, apio_type type, int components, Alignment alignment)
      : array(cells, type, components, alignment) {}

  Array array;
  int version = 0;
  bool released = false;  // An FU has come since the last LU.
  bool queued = false;    // An LU may have queued it, so it needs an FU before a change.
};

struct Field {
  std::string name;
  std::deque<Buffer> buffers;  // Two for a field that swaps.
  std::size_t current = 0;
  char* pointer = nullptr;

  Buffer& now() { return buffers[current]; }
};

// What happens to the fields is the same on all ranks. Which directives mark it is not.
class Solver {
 public:
  explicit Solver(std::uint64_t seed) : shared_(seed), local_((seed * 1000) + rank() + 1) {
    for (auto count = shared_.between(1, 4); count > 0; --count) add_field();
  }

  void run(Output& out) {
    for (Field& field : fields_) {
      if (field.buffers.size() == 1) {
        out.add(field.name, field.now().array);
      } else {
        out.add_moving(field.name, field.now().array, field.pointer);
      }
    }
    const auto every = shared_.pick<int>({1, 1, 2});
    for (auto step = shared_.between(0, 1), last = shared_.between(2, 7); step <= last; ++step) {
      do {
        out.begin(step, static_cast<double>(step) + (1.0 / ++versions_));
        advance(out, step % every == 0);
      } while (shared_.one_in(6));
      out.end();
      for (Field& field : fields_) {
        if (step % every == 0) truth_[step].push_back(field.now().version);
        if (shared_.one_in(3)) change(field.now());
      }
      if (shared_.one_in(8)) out.flush();
    }
    out.close();
  }

  // Each rank reads some of the steps.
  void expect_truth(const Results& results) {
    Axes steps;
    for (const auto& [step, versions] : truth_) {
      steps.push_back(step);
      if (static_cast<int>(steps.size()) % ranks() != rank()) continue;
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        EXPECT_TRUE(results.holds(step, fields_[i].name, fields_[i].now().array, versions[i]));
      }
    }
    EXPECT_EQ(results.steps(), steps);
  }

 private:
  void add_field() {
    const auto type = shared_.pick<apio_type>({APIO_F32, APIO_F64, APIO_I32, APIO_I64, APIO_U8});
    const auto components = shared_.pick<int>({1, 1, 2, 3, 5});
    std::int64_t bytes = shared_.pick<std::int64_t>({40, 4 * kib, 20 * kib, 256 * kib, 512 * kib});
    if (shared_.one_in(20)) bytes = 4 * mib;
    const std::int64_t cells = bytes * shared_.between(80, 130) / 100 * ranks() /
                               static_cast<std::int64_t>(size_of(type) * components);
    const Cells layout = shared_.one_in(4)
                             ? random_list(shared_, cells)
                             : random_box(shared_, local_, random_shape(shared_, cells), ranks());
    Field& field = fields_.emplace_back();
    field.name = "field" + std::to_string(fields_.size());
    for (int count = shared_.one_in(3) ? 2 : 1; count > 0; --count) {
      field.buffers.emplace_back(layout, type, components,
                                 local_.one_in(2) ? Alignment::page : Alignment::odd);
    }
    field.pointer = field.now().array.data();
  }

  // A field may get no update, or several as in a corrector loop.
  void advance(Output& out, bool written) {
    const auto updates = shared_.between(0, 2 * static_cast<std::int64_t>(fields_.size()));
    const auto request = shared_.one_in(4) ? shared_.between(0, updates) : 0;
    for (int i = 0; i <= updates; ++i) {
      if (written && i == request) {
        EXPECT_OK(apio_request_snapshot(out));
      }
      if (i == updates) break;
      Field& field = fields_[shared_.between(0, static_cast<int>(fields_.size()) - 1)];
      field.current = (field.current + 1) % field.buffers.size();
      const bool swaps_first = local_.one_in(2);
      if (swaps_first) field.pointer = field.now().array.data();
      change(field.now());
      field.pointer = field.now().array.data();
      if (local_.one_in(4)) continue;
      apio_iwrite(field.pointer);
      Buffer& buffer = field.now();
      buffer.queued = buffer.queued || buffer.released || field.buffers.size() > 1;
      buffer.released = false;
    }
  }

  void change(Buffer& buffer) {
    if (buffer.queued || !local_.one_in(4)) {
      apio_iwait(buffer.array.data());
      buffer.queued = false;
      buffer.released = true;
    }
    buffer.array.fill(buffer.version = ++versions_);
  }

  Random shared_;
  Random local_;
  std::deque<Field> fields_;
  int versions_ = 0;
  std::map<std::int64_t, std::vector<int>> truth_;  // Each field's version, by written step.
};

class Property : public StreamTest, public testing::WithParamInterface<int> {};

TEST_P(Property, SnapshotsHoldWhatBlockingOutputGives) {
  const std::uint64_t seed = (GTEST_FLAG_GET(random_seed) * 1000L) + (ranks() * 100L) + GetParam();
  Random random(~seed);
  std::string options = "every=0";
  options +=
      ",mode=" + random.pick<std::string>({"pipeline", "pipeline", "pipeline", "copy", "classic"});
  options += ",buffer=" + random.pick<std::string>({"0", "100", "256KiB", "1MB", "5MiB", "256MiB"});
  options += ",direct=" + random.pick<std::string>({"auto", "auto", "off"});
  options += ",check=" + random.pick<std::string>({"guard", "guard", "off", "on"});
  options += random.pick<std::string>({"", ",compress=on", ",compress=on", ",files=2", ",files=3"});
  options += random.pick<std::string>({"", "", ",piece=256KiB,writes=3"});
  options += ",in_flight=" + random.pick<std::string>({"auto", "auto", "1"});
  if (random.one_in(3)) options += ",stage=" + (scratch() / "Stage").string();
  SCOPED_TRACE(options);

  // The delays only vary the interleaving: nothing below depends on them.
  const auto longest = random.pick<std::int64_t>({0, 200, 2000});
  disk.set_rule([longest, delays = std::make_shared<Random>(seed + rank())](const Call& call) {
    if (call.on_writer && delays->one_in(3)) {
      std::this_thread::sleep_for(std::chrono::microseconds(delays->between(0, longest)));
    }
    return 0;
  });
  Solver solver(seed);
  Output background(options);
  solver.run(background);
  solver.expect_truth(background);

  disk.mend();
  Solver twin(seed);
  Output blocking("every=0,mode=sync", "blocking");
  twin.run(blocking);
  solver.expect_truth(blocking);
  for (const std::int64_t step : blocking.steps()) {
    if (last_rank()) {
      EXPECT_EQ(background.time(step), blocking.time(step));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, Property, testing::Range(0, 30));

}  // namespace
}  // namespace apio::test
