// Compression on file systems whose locks differ.
#include <apio/apio.hpp>

#include <cmath>

#include "support/restart.hpp"

namespace apio::test {
namespace {

// Each node has locks of its own, as Lustre with localflock, or else there are none at all.
class OddLocks : public storage::FileSystem {
 public:
  explicit OddLocks(int error) : error_(error) {}
  int hold(int /*fd*/, bool /*on*/) override { return -error_; }

 private:
  int error_;
};

class Compression : public StreamTest {
 protected:
  // Writes over 4 MiB of chunks on each rank, and reads them back on another. Returns the length.
  std::uint64_t write_and_restore(const std::string& name) {
    constexpr std::int64_t count = 1500001;
    std::vector<double> u(count);
    const auto value = [](std::int64_t i) { return i % 100000 < 50000 ? std::sin(i) : 0; };
    const auto open = [&](std::int64_t part) {
      auto out = std::make_unique<Stream>(world(), scratch() / name, "compress=on");
      out->add_field("u", u, out->box_layout({count * ranks()}, {count * part}, {count}));
      return out;
    };
    for (std::int64_t i = 0; i < count; ++i) u[i] = value(count * rank() + i);
    const auto out = open(rank());
    EXPECT_EQ(apio_begin_step(out->get(), 1, 0), APIO_OK);
    EXPECT_EQ(apio_end_step(out->get()), APIO_OK);
    out->close();

    const int other = (rank() + 1) % ranks();
    EXPECT_TRUE(open(other)->restore());
    std::int64_t wrong = 0;
    for (std::int64_t i = 0; i < count; ++i) wrong += u[i] != value(count * other + i) ? 1 : 0;
    EXPECT_EQ(wrong, 0);
    return std::filesystem::file_size(scratch() / name / "step-0000000001.h5");
  }
};

TEST_F(Compression, WithoutLocksThatAllSeeEachRankHasARoomOfItsOwn) {
  const std::uint64_t dense = write_and_restore("dense");
  EXPECT_LT(dense, 0.55 * 12e6 * ranks());
  for (const int error : {0, ENOLCK}) {
    OddLocks odd(error);
    storage::use_file_system(&odd);
    EXPECT_GT(write_and_restore("holes" + std::to_string(error)), 12e6 * (ranks() - 1));
    storage::use_file_system(&disk);
  }
}

}  // namespace
}  // namespace apio::test
