// Particle layouts, whose counts change at any time.
#include <apio/apio.hpp>

#include <numeric>

#include "support/random.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

// Entry n of all ranks' holds 1000 * n + the version.
struct Swarm {
  std::int64_t count = 0;
  std::vector<std::int64_t> numbers = std::vector<std::int64_t>(40000);

  void add_to(apio_stream* stream) {
    apio_layout* layout = nullptr;
    EXPECT_OK(apio_particle_layout(stream, &count, &layout));
    EXPECT_OK(apio_add_field(stream, "q", numbers.data(), APIO_I64, 1, layout));
  }

  void fill(const Axes& counts, int version) {
    count = counts[rank()];
    const Axes all = whole(counts, version);
    std::copy_n(
        all.begin() + std::accumulate(counts.begin(), counts.begin() + rank(), std::int64_t{0}),
        count, numbers.begin());
  }

  static Axes whole(const Axes& counts, int version) {
    Axes all(std::accumulate(counts.begin(), counts.end(), std::int64_t{0}));
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = 1000 * static_cast<std::int64_t>(i) + version;
    return all;
  }
};

class ParticlesProperty : public StreamTest, public testing::WithParamInterface<int> {};

TEST_P(ParticlesProperty, TheCountAtTheEndOfTheStepIsStoredAndRestoresOnOtherRanks) {
  Random shared(GetParam());
  const auto random_counts = [&] {
    Axes counts(ranks());
    for (std::int64_t& count : counts) count = shared.one_in(4) ? 0 : shared.between(1, 9000);
    return counts;
  };
  Swarm swarm;
  Array p;
  Output out(shared.pick<std::string>(
      {"every=1", "every=0", "buffer=0", "check=off", "files=2", "mode=sync"}));
  swarm.add_to(out);
  out.add("p", p);
  std::vector<Axes> counts(7);
  for (int step = 1; step <= 6; ++step) {
    out.begin(step);
    EXPECT_OK(apio_request_snapshot(out));
    update(p, step);
    apio_iwait(swarm.numbers.data());
    swarm.fill(counts[step] = random_counts(), step);
    apio_iwrite(swarm.numbers.data());
    if (shared.one_in(3)) {
      apio_iwait(swarm.numbers.data());
      swarm.fill(counts[step] = random_counts(), step);
    } else if (shared.one_in(3)) {
      counts[step].back() /= 2;
      swarm.count = counts[step][rank()];
    }
    out.end();
  }
  out.close();
  for (int step = 1; step <= 6; ++step) {
    EXPECT_EQ(out.read(step, "fields/q").as<std::int64_t>(), Swarm::whole(counts[step], step));
    EXPECT_TRUE(out.holds(step, "p", p, step));
  }

  const int size = static_cast<int>(shared.between(1, ranks()));
  Axes shares(size);
  shares[0] = static_cast<std::int64_t>(Swarm::whole(counts[6], 6).size());
  for (int i = 1; i < size; ++i) shares[0] -= shares[i] = shared.between(0, shares[0]);
  in_job_of(size, [&](const Job& job) {
    Swarm again;
    Swarm wanted;
    wanted.fill(shares, 6);
    Output next("", "out", job.comm);
    again.add_to(next);
    again.count = wanted.count;
    EXPECT_EQ(restore(next), 6);
    EXPECT_EQ(again.numbers, wanted.numbers);
  });
}

INSTANTIATE_TEST_SUITE_P(Seeds, ParticlesProperty, testing::Range(0, 10));

class Particles : public StreamTest {
 protected:
  Swarm swarm;
};

TEST_F(Particles, AStepThatIsNotWrittenCallsNeitherMpiNorHdf5) {
  Output out("every=100");
  swarm.add_to(out);
  out.begin(100);
  out.end();
  out.flush();
  const LibraryCalls before = library_calls();
  for (int step = 101; step < 200; ++step) {
    out.begin(step);
    swarm.count = step;
    out.end();
  }
  EXPECT_EQ(library_calls().mpi, before.mpi);
  EXPECT_EQ(library_calls().hdf5, before.hdf5);
}

TEST_F(Particles, BadCountsAreRefusedOnEveryRankAndNothingIsLost) {
  Output out;
  swarm.add_to(out);
  const Axes counts(ranks(), 5);
  out.begin(1);
  swarm.fill(counts, 1);
  out.end();
  out.begin(2);
  swarm.count = last_rank() ? -3 : 5;
  EXPECT_ERROR(apio_end_step(out), APIO_ERR_ARGUMENT, "count of particles is -3");
  out.begin(3);
  swarm.fill(counts, 3);
  out.end();

  swarm.fill(counts, 4);
  const Axes before = swarm.numbers;
  swarm.count += last_rank() ? 1 : 0;
  EXPECT_ERROR(try_restore(out), APIO_ERR_MISMATCH,
               "add up to " + std::to_string(5 * ranks() + 1) + ", but .* has " +
                   std::to_string(5 * ranks()));
  EXPECT_EQ(swarm.numbers, before);
  apio_layout* layout = nullptr;
  EXPECT_ERROR(apio_particle_layout(out, nullptr, &layout), APIO_ERR_ARGUMENT, "NULL");
  out.close();
  EXPECT_EQ(out.steps(), (Axes{1, 3}));
  EXPECT_TRUE(out.temporaries().empty());
}

TEST_F(Particles, AContainerMayGrowButNotBeShorterThanTheCount) {
  std::int64_t count = 0;
  std::vector<double> x;
  Stream out(world(), scratch() / "out");
  out.add_field("x", x, out.particle_layout(count));
  Loop loop(out);
  for (int step = 1; step <= 3; ++step) {
    loop.begin_step(step, step);
    x.assign(count = step, 0.5);
    if (step == 3) ++count;
    loop.end_step();
  }
  EXPECT_THROW(out.close(), Error);
  EXPECT_EQ(Results().steps(), (Axes{1, 2}));
  EXPECT_EQ(Results().read(2, "fields/x").shape, Axes{std::int64_t{2} * ranks()});
}

}  // namespace
}  // namespace apio::test
