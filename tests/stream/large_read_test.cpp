// Blocks large enough that two threads read them, past the page cache.
#include "format/verify.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

class ColdDisk : public WatchedDisk {
 public:
  int cached(int /*fd*/, std::uint64_t /*offset*/) override { return 0; }
};

bool is_direct_read(const Call& call) {
  return call.op == Op::read && call.direct;
}

class LargeRead : public testing::Test {
 protected:
  void SetUp() override {
    out.add("p", p);
    out.step(1, p);
    out.flush();
    p.fill(0);
  }

  std::vector<std::string> verify() const {
    std::vector<std::string> causes;
    format::Reader reader(out.file(1));
    format::verify(reader, {[&](const format::Fault& fault) { causes.push_back(fault.cause); },
                            [](std::uint64_t) {}});
    return causes;
  }

  ColdDisk disk;
  Array p{Cells::each((9 * mib) + 100), APIO_U8};
  Output out;
};

TEST_F(LargeRead, HasTwoReadsInFlight) {
  Gate second_read;
  disk.set_rule([&](const Call& call) {
    if (is_direct_read(call)) call.on_writer ? second_read.open() : second_read.pass();
    return 0;
  });
  EXPECT_EQ(restore(out), 1);
  disk.mend();
  EXPECT_TRUE(second_read.is_open());
  EXPECT_TRUE(is_version(p, 1));
  EXPECT_EQ(verify(), Names{});
}

TEST_F(LargeRead, FallsBackWhenBothReadsAreRefused) {
  Gate second_read;
  disk.set_rule([&](const Call& call) {
    if (!is_direct_read(call)) return 0;
    call.on_writer ? second_read.open() : second_read.pass();
    return EINVAL;
  });
  EXPECT_EQ(restore(out), 1);
  EXPECT_TRUE(is_version(p, 1));
  EXPECT_EQ(verify(), Names{});
  disk.mend();
}

TEST_F(LargeRead, ReturnsTheSecondThreadsFailure) {
  Gate second_read;
  disk.set_rule([&](const Call& call) {
    if (!is_direct_read(call)) return 0;
    call.on_writer ? second_read.open() : second_read.pass();
    return call.on_writer ? EIO : 0;
  });
  EXPECT_ERROR(try_restore(out), APIO_ERR_IO, "cannot read.*step-0+1.h5");
  disk.mend();
}

TEST_F(LargeRead, FindsDamageInEachPiece) {
  const std::string_view first_block = p.global_bytes(1).substr(0, p.size());
  for (const std::size_t at : {std::size_t{0}, std::size_t{5} * mib, p.size() - 16}) {
    SCOPED_TRACE(at);
    const std::string whole = contents_of(out.file(1));
    flip_bit_in(out.file(1), first_block.substr(at, 16));
    EXPECT_ERROR(try_restore(out, 1), APIO_ERR_DAMAGED, "'p', block 0.*wrong checksum");
    const Names causes = verify();
    EXPECT_EQ(causes.size(), 1);
    for (const std::string& cause : causes)
      EXPECT_TRUE(mentions(cause, "block 0.*bytes [0-9to ]+$"));
    on_rank_zero([&] { write_file(out.file(1), whole); });
  }
}

}  // namespace
}  // namespace apio::test
