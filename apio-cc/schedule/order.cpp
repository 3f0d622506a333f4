// The stall model, and the search for the order of least stall.
//
// Every write is queued before the next step starts, so the writer's timetable does not depend on
// the solver's waits. A wait delays all later FUs by as much, and so the waits of a step add up to
// the greatest lateness of any one field.
#include "schedule/order.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/ranges.hpp"
#include "schedule/order_exact.hpp"
#include "schedule/order_local.hpp"

namespace apio::cc {
namespace ordering {

// All the times of a step add up to about 2^30 ticks.
constexpr int tick_bits = 30;

static void require(bool condition, const char* fault) {
  if (!condition) throw std::invalid_argument(fault);
}

// A power of two, so that times in ticks lose no digit.
static double tick_of(const StepModel& step) {
  double total = 0;
  const auto add = [&](double time) {
    total += time;
    require(time >= 0 && std::isfinite(total), "a time of the step is negative or not finite");
  };
  for (const StepModel::Segment& segment : step.segments) add(segment.cost);
  for (const double time : step.write_times) add(time);
  return std::ldexp(1.0, std::ilogb(std::max(total, 1e-200)) - tick_bits);
}

Problem::Problem(const StepModel& step) : tick(tick_of(step)), updaters(step.write_times.size()) {
  for (const StepModel::Segment& segment : step.segments) {
    const std::size_t index = size();
    for (const std::size_t earlier : segment.after) {
      require(earlier < index, "a segment depends on one that is not earlier");
    }
    std::vector<std::size_t>& fields = updates.emplace_back(segment.updates);
    sort_unique(fields);
    for (const std::size_t field : fields) {
      require(field < updaters.size(), "a segment updates a field that has no write time");
      updaters[field].push_back(index);
    }
    length += costs.emplace_back(segment.cost / tick);
  }
  double all_writes = 0;
  for (std::size_t field = 0; field < updaters.size(); ++field) {
    all_writes += write_times.emplace_back(step.write_times[field] / tick);
    if (updaters[field].empty()) unchanged_writes += write_times.back();
  }
  per_write_time_ = 1 / std::max(all_writes, 1.0);
}

Order Problem::original() const {
  Order order(size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  return order;
}

Score Problem::timing(const Order& order) const {
  struct Progress {
    std::size_t updates = 0;
    double fu = 0;
  };
  std::vector<Progress> fields(updaters.size());
  double now = 0;
  double written = unchanged_writes;  // When the writer runs out of work.
  double lateness = written;
  double spans = 0;
  for (const std::size_t segment : order) {
    const double end = now + costs[segment];
    for (const std::size_t index : updates[segment]) {
      Progress& field = fields[index];
      if (field.updates++ == 0) field.fu = now;
      if (field.updates < updaters[index].size()) continue;
      written = std::max(written, end) + write_times[index];
      lateness = std::max(lateness, written - field.fu);
      spans += write_times[index] * (end - field.fu);
    }
    now = end;
  }
  return score(lateness, spans, 0);
}

Score Problem::score(const Order& order) const {
  Score result = timing(order);
  result.distance = distance_from_original(order);
  return result;
}

std::int64_t distance_from_original(const Order& order) {
  std::vector<std::int64_t> seen(order.size() + 1);  // A Fenwick tree, from the last segment down.
  std::int64_t distance = 0;
  for (const std::size_t segment : order) {
    const std::size_t slot = order.size() - segment;
    for (std::size_t i = slot; i > 0; i -= i & -i) distance += seen[i];
    for (std::size_t i = slot; i < seen.size(); i += i & -i) ++seen[i];
  }
  return distance;
}

Precedence::Precedence(const StepModel& step)
    : words_((step.segments.size() + 63) / 64), rows_(step.segments.size() * words_) {
  for (std::size_t later = 0; later < step.segments.size(); ++later) {
    const std::vector<std::size_t>& after = step.segments[later].after;
    // From the back, where one segment tends to bring most of the others with it.
    for (auto earlier = after.rbegin(); earlier != after.rend(); ++earlier) {
      if (holds(*earlier, later)) continue;
      rows_[later * words_ + *earlier / 64] |= std::uint64_t{1} << (*earlier % 64);
      for (std::size_t word = 0; word <= *earlier / 64; ++word) {
        rows_[later * words_ + word] |= rows_[*earlier * words_ + word];
      }
    }
  }
}

}  // namespace ordering

double predicted_stall(const StepModel& step, const Order& order) {
  const ordering::Problem problem(step);
  Order sorted = order;
  std::sort(sorted.begin(), sorted.end());
  ordering::require(sorted == problem.original(), "an order must have each segment once");
  return static_cast<double>(problem.timing(order).stall) * problem.tick;
}

// An exact search, and a local one where that does not finish.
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
