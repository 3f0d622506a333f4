#include "programs/plan.hpp"

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/machine.hpp"

namespace bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry, contender, every, rounds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, output, records, entries, steps, rounds, first_round,
                                   bytes_per_second, latency_seconds, cells, measure, arrays,
                                   fields, field_kib, step_ms, untimed_steps,
                                   bytes_per_second_of_a_write, seek_seconds)

namespace {

std::filesystem::path records_file;

}  // namespace

void print(const std::string& kind, const Record& record, const std::string& report) {
  if (this_rank() != 0) return;
  nlohmann::json line{{"kind", kind}};
  for (const auto& [key, value] : record) {
    std::visit([&slot = line[key]](const auto& item) { slot = item; }, value);
  }
  if (!report.empty()) line["report"] = nlohmann::json::parse(report);
  if (!(std::ofstream(records_file, std::ios::app) << line << std::endl)) {
    throw std::runtime_error("cannot write " + records_file.string());
  }
  std::cout << "recorded" << std::endl;
}

void for_each_block(const Plan& plan, const std::function<void(const Entry&, int)>& run_block) {
  for (int round = plan.first_round; round < plan.rounds; ++round) {
    for (const int index : order_in_round(static_cast<int>(plan.entries.size()), round)) {
      if (round < plan.entries[index].rounds) run_block(plan.entries[index], round);
    }
  }
}

std::vector<int> order_in_round(int count, int round) {
  std::vector<int> order(count);
  for (int place = 0; place < count; ++place) {
    const int first_round = place % 2 == 1 ? (place + 1) / 2 : count - place / 2;
    order[place] = (first_round + round) % count;
  }
  return order;
}

int run_program(int argc, char** argv, void (&run)(const Plan&)) {
  MPI_Init(&argc, &argv);
  try {
    if (argc != 2) throw std::invalid_argument("this is a part of ./dev bench, which runs it");
    const auto plan = nlohmann::json::parse(std::ifstream(argv[1])).get<Plan>();
    if (std::filesystem::exists(plan.output)) {
      throw std::runtime_error(plan.output.string() + " exists, and the benchmark would delete it");
    }
    records_file = plan.records;
    keep_freed_memory(false);
    print("setup", {{"sharing", pin_ranks() ? 0.0 : 1.0}});
    run(plan);
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << std::endl;
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return 0;
}

}  // namespace bench
