#include <apio/apio.hpp>

#include <array>
#include <cmath>

#include "base/machine.hpp"
#include "programs/measure.hpp"

namespace bench {
namespace {

constexpr int steps = 20;
constexpr double step_seconds = 0.01;

// Work that the compiler cannot shorten, and that touches no memory.
double compute(double x, std::int64_t turns) {
  for (std::int64_t i = 0; i < turns; ++i) x = std::sqrt(x + 2);
  return x;
}

// For each step.
struct Times {
  double clock = 0;
  double cost = 0;  // In the step calls, plus the CPU time of other threads. Of the worst rank.
};

Times run_block(const Plan& plan, const char* options, std::int64_t turns) {
  std::array<double, 1> field{1};
  apio::Stream stream(MPI_COMM_WORLD, plan.output, options);
  apio_layout* layout = nullptr;
  apio_list_layout(stream.get(), 1, nullptr, &layout);
  apio_add_field(stream.get(), "x", field.data(), APIO_F64, 1, layout);
  double cost = 0;
  const auto run_step = [&](int step) {
    cost -= MPI_Wtime();
    apio_begin_step(stream.get(), step, step);
    cost += MPI_Wtime();
    field[0] = compute(field[0], turns);
    MPI_Allreduce(MPI_IN_PLACE, field.data(), 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    cost -= MPI_Wtime();
    apio_end_step(stream.get());
    cost += MPI_Wtime();
  };
  run_step(0);
  cost = -background_seconds();
  const double seconds = seconds_of([&] {
    for (int step = 1; step <= steps; ++step) run_step(step);
  });
  cost += background_seconds();
  stream.close();
  return {seconds / steps, over_ranks(MPI_MAX, cost) / steps};
}

}  // namespace

void measure_steering(const Plan& plan) {
  constexpr std::int64_t trial = 10'000'000;
  volatile double seed = 1;
  auto turns = static_cast<std::int64_t>(trial * step_seconds /
                                         seconds_of([&] { seed = compute(seed, trial); }));
  MPI_Bcast(&turns, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
  for (int round = 0; round < plan.steps; ++round) {
    std::array<Times, 2> times{};
    for (const int on : {round % 2, 1 - round % 2})
      times.at(on) = run_block(plan, on != 0 ? "every=0,steer=on" : "every=0", turns);
    print(
        "steering",
        {{"off", times[0].clock}, {"on", times[1].clock}, {"cost", times[1].cost - times[0].cost}});
  }
  remove_and_settle(plan.output);
}

}  // namespace bench
