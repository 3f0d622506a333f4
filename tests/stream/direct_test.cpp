// Direct I/O, and file systems that refuse it or do a write in parts.
#include <atomic>
#include <set>

#include "support/stream_test.hpp"

namespace apio::test {
namespace {

bool is_direct_write(const Call& call) {
  return call.op == Op::write && call.direct && call.is_temporary();
}

class Direct : public UnguardedTest {
 protected:
  void write_two_steps(Array& array, const std::string& options) {
    Output out(options);
    out.add("p", array);
    for (const int step : {1, 2}) {
      out.step(step, array);
      out.flush();
      EXPECT_TRUE(out.holds(step, "p", array, step));
    }
  }

  std::uint64_t bytes_written(const WatchedDisk::Filter& which) {
    std::uint64_t bytes = 0;
    for (const Call& call : disk.calls(which)) bytes += std::max<std::int64_t>(call.result, 0);
    return bytes;
  }

  // A stream that insists on direct I/O may find out at any call, but must say so.
  void expect_refusal() {
    const Results results;
    apio_stream* out = nullptr;
    apio_layout* cells = nullptr;
    int code = apio_open(world(), results.directory().c_str(), "direct=on", &out);
    if (code == APIO_OK) {
      EXPECT_OK(aligned.cells().make_layout(out, &cells));
      EXPECT_OK(apio_add_field(out, "p", aligned.data(), APIO_U8, 1, cells));
      EXPECT_OK(apio_begin_step(out, 1, 0));
      EXPECT_OK(apio_end_step(out));
      code = apio_close(out);
    }
    EXPECT_ERROR(code, APIO_ERR_IO, "direct");
    EXPECT_EQ(results.steps(), Axes{});
  }

  Array aligned{Cells::each(mib + 100), APIO_U8};
  Array odd{Cells::each(mib + 100), APIO_U8, 1, Alignment::odd};
};

TEST_F(Direct, AlignedMemoryGoesStraightToAPreallocatedFile) {
  write_two_steps(aligned, "");
  const auto in_place = [&](const Call& call) { return call.direct && writes_from(call, aligned); };
  EXPECT_EQ(bytes_written(in_place), 2 * mib);
  const std::vector<Call> calls =
      disk.calls([&](const Call& call) { return call.op == Op::allocate || in_place(call); });
  EXPECT_TRUE(!calls.empty() && calls.front().op == Op::allocate);
}

TEST_F(Direct, OtherMemoryGoesThroughASmallReusedBuffer) {
  write_two_steps(odd, "");
  EXPECT_EQ(disk.count([&](const Call& call) { return writes_from(call, odd); }), 0);
  EXPECT_GE(bytes_written(is_direct_write), 2 * mib);
  std::set<const void*> buffers;
  for (const Call& call : disk.calls(is_direct_write)) {
    if (call.size >= 256 * kib) buffers.insert(call.data);
  }
  EXPECT_EQ(buffers.size(), 1);
}

TEST_F(Direct, OffWritesContiguousMemoryInPlace) {
  write_two_steps(odd, "direct=off");
  EXPECT_EQ(disk.count([](const Call& call) { return call.direct && call.is_temporary(); }), 0);
  EXPECT_GE(bytes_written([&](const Call& call) { return writes_from(call, odd); }), 2 * mib);
}

TEST_F(Direct, FallsBackWhereOpenRefusesIt) {
  disk.fail([](const Call& call) { return call.op == Op::open && call.direct; }, EINVAL);
  write_two_steps(aligned, "");
  EXPECT_GT(disk.count([](const Call& call) { return call.result == -EINVAL; }), 0);
}

TEST_F(Direct, FallsBackWhereOneRanksWriteRefusesIt) {
  if (last_rank()) disk.fail(is_direct_write, EINVAL);
  write_two_steps(aligned, "");
  EXPECT_GT(disk.count(is_direct_write), 0);
}

TEST_F(Direct, OnIsAnErrorWhereOpenRefusesIt) {
  disk.fail([](const Call& call) { return call.op == Op::open && call.direct; }, EINVAL);
  expect_refusal();
}

TEST_F(Direct, OnIsAnErrorWhereOneRanksWriteRefusesIt) {
  if (last_rank()) disk.fail(is_direct_write, EINVAL);
  expect_refusal();
}

TEST_F(Direct, AFileSystemNeedNotPreallocate) {
  disk.fail([](const Call& call) { return call.op == Op::allocate; }, EOPNOTSUPP);
  write_two_steps(aligned, "");
}

TEST_F(Direct, ShortAndInterruptedWritesAreFinished) {
  std::atomic<int> writes = 0;
  disk.set_rule([&](Call& call) {
    if (call.op != Op::write) return 0;
    call.size = std::min<std::uint64_t>(call.size, 100 * kib);
    return ++writes % 3 == 0 ? EINTR : 0;
  });
  write_two_steps(aligned, "");
}

}  // namespace
}  // namespace apio::test
