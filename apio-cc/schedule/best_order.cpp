// The order of least stall: an exact search, and a local one where that does not finish.
#include <algorithm>

#include "base/ranges.hpp"
#include "schedule/order.hpp"
#include "schedule/order_exact.hpp"
#include "schedule/order_local.hpp"
#include "schedule/order_problem.hpp"

namespace apio::cc {

FoundOrder search_order(const StepModel& step, OrderMethod method) {
  const ordering::Problem problem(step);
  const ordering::Precedence precedence(step);
  std::vector<Order> seeds{problem.original()};
  const auto add_seed = [&](const Order& order) {
    if (!contains(seeds, order)) seeds.push_back(order);
  };
  const auto better = [&](const Order& a, const Order& b) {
    return problem.score(a) < problem.score(b);
  };
  add_seed(paper_order(step));
  if (method == OrderMethod::exact_if_possible) {
    const Order start = std::min(seeds.front(), seeds.back(), better);
    Order order = start;
    if (ordering::ExactSearch::improve(problem, precedence, order)) {
      // The search adds up its times in another sequence, and may have rounded the other way.
      return {std::min(start, order, better), true};
    }
    add_seed(order);
  }
  return {ordering::LocalSearch::improve(problem, precedence, seeds), false};
}

Order best_order(const StepModel& step) {
  return search_order(step, OrderMethod::exact_if_possible).order;
}

}  // namespace apio::cc
