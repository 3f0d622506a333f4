// Runs contenders in alternating blocks, and prints each measurement as a line of JSON. run.py
// chooses the runs and draws the conclusions.
#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "machine.hpp"
#include "measure.hpp"

namespace bench {
namespace {

using Json = nlohmann::json;

struct Plan {
  std::string directory;
  std::vector<std::string> contenders;
  std::string arrays = "aligned";
  int field_mib = 12;
  double step_ms = 200;
  int steps = 10;
  int rounds = 1;
  bool idle_calls = false;
  bool reads = false;
};

const std::map<std::string, Arrays> arrays_by_name{
    {"aligned", Arrays::aligned}, {"unaligned", Arrays::unaligned}, {"ghosts", Arrays::ghosts}};

void print(const Json& record) {
  if (this_rank() == 0) std::cout << record << std::endl;
}

void run(const Plan& plan) {
  const auto output = std::filesystem::absolute(plan.directory) / "snapshots";
  if (std::filesystem::exists(output)) {
    throw std::runtime_error(output.string() + " exists, and the benchmark would delete it");
  }
  const std::vector<int> cpus = pin_ranks();
  Stencil stencil(plan.field_mib, arrays_by_name.at(plan.arrays));
  if (plan.step_ms > 0) stencil.calibrate(plan.step_ms / 1e3);
  print({{"kind", "setup"}, {"cpus", cpus}, {"sweeps", stencil.sweeps()}});

  for (int round = 0; round < plan.rounds; ++round) {
    for (const int index : order_in_round(static_cast<int>(plan.contenders.size()), round)) {
      const Block block = run_block(stencil, plan.contenders[index], plan.steps, output);
      print({{"kind", "block"},
             {"round", round},
             {"contender", plan.contenders[index]},
             {"seconds", block.seconds},
             {"drain_seconds", block.drain_seconds},
             {"stolen_seconds", block.stolen_seconds},
             {"peak_resident_bytes", block.peak_resident_bytes},
             {"report", block.report.empty() ? Json() : Json::parse(block.report)}});
    }
  }
  if (plan.reads) {
    for (const Read& read : time_reads(stencil, plan.rounds, output)) {
      print({{"kind", "read"},
             {"way", read.way},
             {"cached", read.cached},
             {"seconds", read.seconds}});
    }
  }
  if (plan.idle_calls) {
    const IdleCalls times = time_idle_calls(stencil, output);
    print({{"kind", "idle_calls"},
           {"iwait", times.iwait},
           {"iwrite", times.iwrite},
           {"alternating", times.alternating}});
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::Plan plan;
  CLI::App app("Times ways to write a stencil's fields. ./dev bench runs it for you.");
  app.option_defaults()->always_capture_default();
  app.add_option("directory", plan.directory, "Where to write")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("contenders", plan.contenders,
                 "off[:LABEL], raw, apio[:OPTIONS] or hdf5[:SETTINGS]");
  app.add_option("--arrays", plan.arrays)->check(CLI::IsMember(bench::arrays_by_name));
  app.add_option("--field-mib", plan.field_mib, "Per field and rank")->check(CLI::PositiveNumber);
  app.add_option("--step-ms", plan.step_ms, "With no output; 0 is the shortest step")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--steps", plan.steps, "Timed steps per block")->check(CLI::PositiveNumber);
  app.add_option("--rounds", plan.rounds, "Blocks per contender")->check(CLI::PositiveNumber);
  app.add_flag("--idle-calls", plan.idle_calls, "Time FU and LU on a step that is not written");
  app.add_flag("--reads", plan.reads, "Time restore against plain reads, and leave its snapshot");
  CLI11_PARSE(app, argc, argv);

  MPI_Init(&argc, &argv);
  try {
    bench::run(plan);
  } catch (const std::exception& error) {
    std::cerr << "apio-bench: " << error.what() << std::endl;
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
