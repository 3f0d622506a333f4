// What `apio steer` and `apio watch` ask of a job, and what it answers. Both travel as JSON.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "sample/selection.hpp"

namespace apio::orders {

constexpr std::size_t longest_order = std::size_t{64} << 10;  // In bytes.
// A window passes through the memory of the job's first rank.
constexpr std::uint64_t most_window_points = 16000000;
constexpr std::uint64_t largest_window = std::uint64_t{256} << 20;  // In bytes.

// The orders that a stream has taken, one on each line.
constexpr std::string_view record_name = "steering.jsonl";

struct Order {
  enum class Kind : std::uint8_t { set, snapshot, every, rewind, stop, status, window };

  Kind kind = Kind::status;
  std::map<std::string, double> values;  // For set.
  std::int64_t number = 0;               // For every and rewind.
  sample::Selection selection;           // For a window.
  std::string run;                       // Of the job that it is meant for.
};

struct Answer {
  std::optional<base::Failure> refusal;
  std::int64_t step = 0;  // In which the order has taken effect.
  double time = 0;
  std::string warning;

  // How things stand after the order.
  std::map<std::string, double> controls;
  std::int64_t every = 0;
  double every_time = 0;
  std::optional<std::int64_t> rewinds_to;

  std::vector<std::uint64_t> meshes;  // Those that come with a window.
};

// These throw Code::argument for what makes no sense.
Order::Kind kind_named(std::string_view name);
void check(const Order& order);
Order read_order(const std::string& json);
Answer read_answer(const std::string& json);

std::string to_json(const Order& order);
std::string to_json(const Answer& answer);
// A line of the record, with its newline.
std::string record_of(const Order& order, std::int64_t step, double time);

}  // namespace apio::orders
