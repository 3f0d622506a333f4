#include "sweep.hpp"

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "support/world.hpp"

namespace apio::test {
namespace {

using Harmless = FaultKind::Harmless;

const FaultKind fault_kinds[] = {
    {"failed open", {Effect::error, Op::open, EMFILE}},
    {"failed status", {Effect::error, Op::status, ESTALE}},
    {"failed allocate", {Effect::error, Op::allocate, ENOSPC}},
    {"failed write", {Effect::error, Op::write, EDQUOT}},
    {"failed read", {Effect::error, Op::read, EIO}},
    {"failed sync", {Effect::error, Op::sync, EIO}},
    {"failed close", {Effect::error, Op::close, EIO}},
    {"failed lock", {Effect::error, Op::lock, 524}, Harmless::always},
    {"failed hold", {Effect::error, Op::hold, ENOLCK}},
    {"failed rename", {Effect::error, Op::rename, ENOSPC}},
    {"failed unlink", {Effect::error, Op::unlink, EACCES}},
    {"failed mkdir", {Effect::error, Op::make_directory, ENOSPC}},
    {"failed rmdir", {Effect::error, Op::remove_directory, EIO}},
    {"failed list", {Effect::error, Op::list, EIO}},
    {"dead disk", {Effect::error, std::nullopt, EIO}, Harmless::never, true},
    {"EINTR", {Effect::error, std::nullopt, EINTR}, Harmless::once},
    {"short write", {Effect::half, Op::write}, Harmless::always},
    {"short read", {Effect::half, Op::read}, Harmless::always},
    {"no allocate", {Effect::error, Op::allocate, EOPNOTSUPP}, Harmless::always},
    {"no locks", {Effect::error, Op::lock, ENOLCK}, Harmless::always}};

Counts total;

class Totals : public testing::Environment {
  void SetUp() override { learn_snapshots(); }

  void TearDown() override {
    std::printf(
        "Fault points on %d ranks: %ld errors, %ld crashes, %ld second crashes; "
        "%ld disk states checked, %ld restarts\n",
        ranks(), total.errors, total.crashes, total.second_crashes, total.images, total.restarts);
  }
};

const testing::Environment* const totals = testing::AddGlobalTestEnvironment(new Totals);

class Survives : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override {
    for (const std::string& violation : sweep.violations()) ADD_FAILURE() << violation;
  }

  // More ranks add little but time: rank 0 makes most of the calls.
  // Parts make three times the calls, on which the sweeps' time grows much faster.
  const int stride = ranks() > 2 ? 11 : extra_options().find("files") == 0 ? 41 : 1;
  const bool thinned = std::getenv("THIN_SWEEPS") != nullptr &&
                       (GetParam() != "Fresh" || !extra_options().empty() || with_every_kind());
  Sweep sweep{make_scenario(GetParam()), thinned ? 11 * stride : stride, total};
};

TEST_P(Survives, Errors) {
  const long before = total.errors;
  for (const FaultKind& kind : fault_kinds) sweep.errors(kind);
  EXPECT_GT(total.errors, before);
}

TEST_P(Survives, Crashes) {
  const long before = total.second_crashes;
  sweep.crashes();
  EXPECT_GT(total.second_crashes, before);
}

INSTANTIATE_TEST_SUITE_P(Stream, Survives, testing::ValuesIn(scenario_names()),
                         [](const auto& scenario) { return scenario.param; });

testing::AssertionResult found(const Sweep& sweep, const std::string& words) {
  auto failure = testing::AssertionFailure() << "no violation says '" << words << "'";
  for (const std::string& violation : sweep.violations()) {
    const std::size_t start = violation.find("=> ");
    if (violation.find(words, start) < violation.find('\n', start)) {
      return testing::AssertionSuccess();
    }
    failure << "\n" << violation;
  }
  return failure;
}

testing::AssertionResult crashes_find(const std::string& scenario, const Fault& lie,
                                      const std::string& words) {
  Counts counts;
  Sweep sweep(make_scenario(scenario), 1, counts);
  sweep.crashes(lie);
  return found(sweep, words);
}

TEST(ChecksCatch, IgnoredFileSyncs) {
  EXPECT_TRUE(crashes_find("Fresh", {Effect::skip_for_files, Op::sync}, ".h5 is not whole"));
}

TEST(ChecksCatch, IgnoredFileSyncsOnOneRank) {
  const Fault lie{Effect::skip_for_files, Op::sync, 0, 1, true, ranks() - 1};
  EXPECT_TRUE(crashes_find("Fresh", lie, ".h5 is not whole"));
}

TEST(ChecksCatch, IgnoredDirectorySyncs) {
  for (const char* scenario : {"Fresh", "Keep"}) {
    EXPECT_TRUE(crashes_find(scenario, {Effect::skip_for_directories, Op::sync}, "is lost"));
  }
}

TEST(ChecksCatch, IgnoredUnlinks) {
  EXPECT_TRUE(crashes_find("Keep", {Effect::skip, Op::unlink}, "is left over"));
}

TEST(ChecksCatch, AFailedSyncThatIsNotReported) {
  Counts counts;
  Sweep sweep(make_scenario("Fresh"), 1, counts);
  sweep.errors({"hidden error", {Effect::hidden_error, Op::sync, EIO}});
  EXPECT_TRUE(found(sweep, ".h5 is not whole"));
}

}  // namespace
}  // namespace apio::test
