// Seeded random steps, and their best orders by brute force. This shares no code with apio-cc's
// searches: it plays out two steps, wait by wait.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <random>
#include <tuple>
#include <vector>

#include "schedule/order.hpp"

namespace bench {

using apio::cc::Order;
using apio::cc::StepModel;

struct StepShape {
  std::size_t segments;
  std::size_t fields;
  std::size_t dependence_percent;  // Of the pairs of segments that have no field in common.
  std::size_t write_percent;       // The expected time to write all fields, against the step's.
  std::size_t greatest_cost = 100;
};

// A fifth of the segments update no field, and a fifth draw two. Segments with a field in common
// depend on each other. All times are whole numbers, so their sums are exact.
inline StepModel random_step(const StepShape& shape, std::mt19937& random) {
  StepModel step;
  std::size_t length = 0;
  for (std::size_t index = 0; index < shape.segments; ++index) {
    StepModel::Segment segment;
    const std::size_t cost = 1 + random() % shape.greatest_cost;
    segment.cost = static_cast<double>(cost);
    length += cost;
    for (std::size_t draws = (random() % 5 + 2) / 3; draws > 0; --draws) {
      segment.updates.push_back(random() % shape.fields);
    }
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      const std::vector<std::size_t>& other = step.segments[earlier].updates;
      const bool common = std::find_first_of(other.begin(), other.end(), segment.updates.begin(),
                                             segment.updates.end()) != other.end();
      if (random() % 100 < shape.dependence_percent || common) segment.after.push_back(earlier);
    }
    step.segments.push_back(segment);
  }
  const std::size_t longest_write = 1 + 2 * length * shape.write_percent / 100 / shape.fields;
  for (std::size_t field = 0; field < shape.fields; ++field) {
    step.write_times.push_back(static_cast<double>(1 + random() % longest_write));
  }
  return step;
}

inline double length_of(const StepModel& step) {
  double length = 0;
  for (const StepModel::Segment& segment : step.segments) length += segment.cost;
  return length;
}

inline Order original_order(const StepModel& step) {
  Order order;
  while (order.size() < step.segments.size()) order.push_back(order.size());
  return order;
}

struct Outcome {
  double stall = 0;
  double windows = 0;  // Each times its field's write time.
  std::size_t swapped_pairs = 0;

  auto rank() const { return std::make_tuple(stall, -windows, swapped_pairs); }
};

inline Outcome play(const StepModel& step, const Order& order) {
  // Place k is just before the order's segment k.
  struct Field {
    std::size_t fu = 0;
    std::size_t lu = 0;
    double written = 0;
  };
  std::vector<Field> fields(step.write_times.size());
  std::vector<double> times{0};
  Outcome outcome;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const StepModel::Segment& segment = step.segments[order[place]];
    times.push_back(times.back() + segment.cost);
    for (const std::size_t field : segment.updates) {
      if (fields[field].lu == 0) fields[field].fu = place;
      fields[field].lu = place + 1;
    }
    for (std::size_t k = 0; k < place; ++k) outcome.swapped_pairs += order[k] > order[place];
  }
  double writer = 0;
  for (std::size_t place = 0; place < times.size(); ++place) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
      Field& field = fields[index];
      if (field.lu != place) continue;
      field.written = writer = std::max(writer, times[place]) + step.write_times[index];
      outcome.windows += step.write_times[index] * (times.back() - times[place] + times[field.fu]);
    }
  }
  double solver = times.back();
  for (std::size_t place = 0; place < times.size(); ++place) {
    for (const Field& field : fields) {
      if (field.fu != place || field.written <= solver) continue;
      outcome.stall += field.written - solver;
      solver = field.written;
    }
    if (place < order.size()) solver += step.segments[order[place]].cost;
  }
  return outcome;
}

// Plays every order that keeps the dependences.
inline Outcome brute_force(const StepModel& step) {
  Outcome best = play(step, original_order(step));
  Order order;
  std::vector<bool> placed(step.segments.size());
  const std::function<void()> extend = [&] {
    if (order.size() == placed.size()) {
      const Outcome outcome = play(step, order);
      if (outcome.rank() < best.rank()) best = outcome;
    }
    for (std::size_t next = 0; next < placed.size(); ++next) {
      const std::vector<std::size_t>& after = step.segments[next].after;
      if (placed[next]) continue;
      if (!std::all_of(after.begin(), after.end(), [&](std::size_t k) { return placed[k]; })) {
        continue;
      }
      placed[next] = true;
      order.push_back(next);
      extend();
      order.pop_back();
      placed[next] = false;
    }
  };
  extend();
  return best;
}

}  // namespace bench
