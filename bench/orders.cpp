// How far each order of a step is from the optimum, and how long `best` takes on large steps.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "order_oracle.hpp"

namespace bench {
namespace {

using apio::cc::OrderMethod;
using apio::cc::paper_order;
using apio::cc::search_order;

struct Contender {
  const char* name;
  std::function<Order(const StepModel&)> order;
  int optimal = 0;
  int worse_than_original = 0;
  double total_excess = 0;
  double worst_excess = 0;
};

void compare_with_brute_force() {
  constexpr int steps = 1000;
  std::vector<Contender> contenders{{"original", original_order},
                                    {"`paper`", paper_order},
                                    {"`best`", apio::cc::best_order},
                                    {"`best`, local search only", [](const StepModel& step) {
                                       return search_order(step, OrderMethod::local_only).order;
                                     }}};
  std::mt19937 random(1);
  double total_optimum = 0;
  for (int count = 0; count < steps; ++count) {
    const StepModel step = random_step(
        {4 + random() % 7, 2 + random() % 4, random() % 51, 10 + random() % 91}, random);
    const double optimum = brute_force(step).stall;
    const double original = play(step, original_order(step)).stall;
    total_optimum += optimum / length_of(step);
    for (Contender& contender : contenders) {
      const double stall = play(step, contender.order(step)).stall;
      const double excess = (stall - optimum) / length_of(step);
      contender.optimal += stall == optimum;
      contender.worse_than_original += stall > original;
      contender.total_excess += excess;
      contender.worst_excess = std::max(contender.worst_excess, excess);
    }
  }
  fmt::print("{} steps. The optimum stalls for {:.1f}% of a step on average.\n\n", steps,
             100 * total_optimum / steps);
  fmt::print("| Order | Optimal | Mean excess | Worst excess | Worse than the original |\n");
  fmt::print("|---|---|---|---|---|\n");
  for (const Contender& contender : contenders) {
    fmt::print("| {} | {:.1f}% | {:.2f}% | {:.1f}% | {:.1f}% |\n", contender.name,
               100.0 * contender.optimal / steps, 100 * contender.total_excess / steps,
               100 * contender.worst_excess, 100.0 * contender.worse_than_original / steps);
  }
}

void time_larger_steps() {
  constexpr int steps = 10;
  fmt::print("\n{} steps of each size, with their mean stalls.\n\n", steps);
  fmt::print(
      "| Segments | Fields | Original | `paper` | `best` | Proved best | Longest search |\n");
  fmt::print("|---|---|---|---|---|---|---|\n");
  std::mt19937 random(2);
  for (const auto& [segments, fields] :
       {std::pair<std::size_t, std::size_t>{10, 5}, {15, 5}, {30, 10}, {200, 20}, {2000, 100}}) {
    double original = 0;
    double paper = 0;
    double best = 0;
    int exact = 0;
    std::chrono::duration<double> longest{};
    for (int count = 0; count < steps; ++count) {
      // A segment depends on up to about two others, besides those of its own fields.
      const StepModel step =
          random_step({segments, fields, random() % (2 + 400 / segments), 50}, random);
      const auto start = std::chrono::steady_clock::now();
      const apio::cc::FoundOrder found = search_order(step, OrderMethod::exact_if_possible);
      longest = std::max<decltype(longest)>(longest, std::chrono::steady_clock::now() - start);
      exact += found.exact;
      const double percent = 100 / length_of(step) / steps;
      original += play(step, original_order(step)).stall * percent;
      paper += play(step, paper_order(step)).stall * percent;
      best += play(step, found.order).stall * percent;
    }
    fmt::print("| {} | {} | {:.1f}% | {:.1f}% | {:.1f}% | {} of {} | {:.3f} s |\n", segments,
               fields, original, paper, best, exact, steps, longest.count());
  }
}

}  // namespace
}  // namespace bench

int main() {
  bench::compare_with_brute_force();
  bench::time_larger_steps();
}
