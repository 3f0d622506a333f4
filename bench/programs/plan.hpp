// How a benchmark program talks to bench/launch.py: a plan comes in as a JSON file, and each
// measurement goes out as a line of JSON in another, since a launcher may break or label the lines
// of standard output. This is the programs' only JSON.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace bench {

struct Entry {
  std::string contender;
  int every = 1;
  int rounds = 1;  // It takes part in the rounds below this.
};

// The meanings are in launch.py.
struct Plan {
  std::filesystem::path output;  // Does not exist yet.
  std::filesystem::path records;
  std::vector<Entry> entries;
  int steps = 0;
  int rounds = 0;
  int first_round = 0;
  double bytes_per_second = 0;
  double latency_seconds = 0;
  std::string cells;
  std::string measure;
  std::string arrays;
  int fields = 0;
  int field_kib = 0;
  double step_ms = 0;
  int untimed_steps = 0;
  double bytes_per_second_of_a_write = 0;
  double seek_seconds = 0;
};

using Record = std::map<std::string, std::variant<double, std::string>>;

// On rank 0. `report` is JSON to pass on, if there is any.
void print(const std::string& kind, const Record& record, const std::string& report = "");

// Calls `run_block` for each entry in each of its rounds.
void for_each_block(const Plan& plan, const std::function<void(const Entry&, int)>& run_block);

// The order of `count` things in a round. Over `count` rounds each has every place once and, if
// `count` is even, comes straight after each other once (a Williams square).
std::vector<int> order_in_round(int count, int round);

// All of a main(): starts MPI, pins the ranks, and runs the plan that the one argument names.
int run_program(int argc, char** argv, void (&run)(const Plan&));

}  // namespace bench
