// Chooses an order for a step's segments from costs and dependences  alone, without the IR.
#pragma once

#include <cstddef>
#include <vector>

namespace apio::cc {

// A step, with its segments in their original order. All times are in one unit. The functions
// below throw std::invalid_argument for an index out of range, or a negative or infinite time.
struct StepModel {
  struct Segment {
    double cost = 0;
    std::vector<std::size_t> updates;  // The fields that it changes.
    std::vector<std::size_t> after;    // The earlier segments that it depends on.
  };
  std::vector<Segment> segments;
  std::vector<double> write_times;  // What the writer needs for each field.
};

// Segments by their original index, in the order that they run.
using Order = std::vector<std::size_t>;

// How long the solver waits at its FUs in a step that follows a written one. A field's FU comes
// just before the first segment that updates it, and its LU just after the last. A field that
// none updates has both at the start of the step. Fields with one LU are queued by their index.
// Rounded to about 1e-9 of the sum of all times, so that equal stalls compare equal.
double predicted_stall(const StepModel& step, const Order& order);

// Algorithm 1 of Ren and Xu.
Order paper_order(const StepModel& step);

// The order of least stall. Among equal stalls it prefers longer windows, weighted by write time,
// and then the order nearest the original. Exact for any step of up to 10 segments, and for most
// of up to 64 that have few orders. Never stalls longer than paper_order or the original order.
Order best_order(const StepModel& step);

// For tests and benchmarks: best_order with a choice of method, and whether its result is exact.
enum class OrderMethod { exact_if_possible, local_only };
struct FoundOrder {
  Order order;
  bool exact = false;  // No order is better.
};
FoundOrder search_order(const StepModel& step, OrderMethod method);

}  // namespace apio::cc
