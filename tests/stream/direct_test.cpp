// Direct I/O, and file systems that refuse it or do a write in parts.
#include <atomic>
#include <deque>
#include <random>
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

// As on Lustre under a kernel with pages of 64 KiB, or on XFS with such blocks.
class CoarseDirect : public Direct {
 protected:
  static constexpr std::int64_t unit = 64 * kib;

  static bool is_refused(const Call& call) {
    const bool transfers = call.op == Op::write || call.op == Op::read;
    return transfers && call.direct && (call.offset % unit != 0 || call.size % unit != 0);
  }

  CoarseDirect() {
    disk.state_alignment(unit);
    disk.fail(is_refused, EINVAL);
  }
};

TEST_F(CoarseDirect, LargeBlocksStayDirectAndEveryBlockIsRight) {
  std::mt19937 random(1);
  for (const char* options :
       {"", "direct=on", "files=2", "mode=copy", "buffer=0", "piece=256KiB"}) {
    SCOPED_TRACE(options);
    disk.forget_calls();
    Output out(std::string("existing=replace,") + options);
    std::deque<Array> arrays;
    std::uint64_t large = 0;
    for (int i = 0; i < 6; ++i) {
      const auto size = static_cast<std::int64_t>(random() % (i % 2 == 0 ? unit : 2 * mib)) + 1;
      const Alignment alignment = random() % 2 == 0 ? Alignment::page : Alignment::odd;
      out.add(std::to_string(i), arrays.emplace_back(Cells::each(size), APIO_U8, 1, alignment));
      arrays.back().fill(1);
      if (size >= 4 * unit) large += size / unit * unit;
    }
    out.begin(1);
    out.end();
    out.close();
    for (int i = 0; i < 6; ++i) EXPECT_TRUE(out.holds(1, std::to_string(i), arrays[i], 1));
    EXPECT_GE(bytes_written(is_direct_write), large * 8 / 10);
    EXPECT_EQ(disk.open_files(), 0);
    MPI_Barrier(world());
  }
}

TEST_F(CoarseDirect, AFailureOfTheCachedPartLosesTheSnapshotAloud) {
  for (const Op op : {Op::write, Op::close}) {
    disk.set_rule([op](Call& call) {
      const bool fails = last_rank() && call.op == op && !call.direct && call.is_temporary();
      return is_refused(call) ? EINVAL : fails ? EIO : 0;
    });
    Output out;
    out.add("p", aligned);
    out.step(1, aligned);
    EXPECT_ERROR(apio_close(out.take()), APIO_ERR_IO, "step 1 is lost");
    EXPECT_EQ(out.steps(), Axes{});
  }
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
