// apio-bench: the measurements that need no solver.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "programs/block.hpp"
#include "programs/measure.hpp"

namespace bench {
namespace {

// The first snapshot is not timed, nor is the step after it, in which AP-IO's rehearsal ends. The
// timed steps start with one that is written.
void run_block(const Plan& plan, Stencil& stencil, const Entry& entry, int round) {
  const std::int64_t first_timed = std::max(3, 2 * entry.every) + plan.untimed_steps;
  const std::int64_t last = first_timed + plan.steps - 1;
  Block block(plan, entry, round, last);
  block.set(stencil.fields(),
            make_contender(ContenderName(entry.contender), block.job(stencil.fields())));
  Contender* const writer = block.contender();
  const auto mark = [&](void (Contender::*directive)(const Field&), const Field& field) {
    block.for_output([&] {
      if (writer != nullptr) (writer->*directive)(field);
    });
  };
  const auto run_step = [&](std::int64_t step) {
    block.begin_step(step);
    for (int field = 0; field < plan.fields; ++field) {
      mark(&Contender::before_update, stencil.fields()[field]);
      stencil.update(field);
      mark(&Contender::after_update, stencil.fields()[field]);
    }
    block.end_step(step);
  };
  const std::int64_t first = entry.every;
  run_step(first);
  for (int more = 0; more <= plan.untimed_steps; ++more) run_step(first + 1 + more);
  if (writer != nullptr) {
    writer->drain();
    writer->sync();
    if (entry.every > 1) wait_until_idle();
  }
  block.start_clock();
  for (std::int64_t step = first_timed; step <= last; ++step) run_step(step);
  block.finish();
  block.report();
}

// All ranks copy a snapshot's bytes at once, as the steps have left them, into memory that is in
// use.
void measure_memcpy(const Plan& plan, Stencil& stencil, std::vector<double>& copy, int round) {
  const std::int64_t size = packed_size(stencil.fields().front());
  copy.resize(size * plan.fields);
  std::array<double, 3> trials{};
  for (double& seconds : trials) {
    for (int field = 0; field < plan.fields; ++field) stencil.update(field);
    seconds = seconds_of([&] {
      for (int field = 0; field < plan.fields; ++field) {
        std::memcpy(&copy[field * size], stencil.data(field), size * sizeof(double));
      }
    });
  }
  std::sort(trials.begin(), trials.end());
  print("memcpy", {{"round", static_cast<double>(round)}, {"seconds", trials[1]}});
}

void measure_blocks(const Plan& plan, Stencil& stencil) {
  std::vector<double> copy;
  for_each_block(plan, [&](const Entry& entry, int round) {
    if (entry.contender == "off") measure_memcpy(plan, stencil, copy, round);
    run_block(plan, stencil, entry, round);
  });
}

void run(const Plan& plan) {
  if (plan.measure == "volume") return measure_volume(plan);
  if (plan.measure == "codecs") return measure_codecs(plan);
  if (plan.measure == "steering") return measure_steering(plan);
  if (plan.measure == "amr") return measure_amr(plan);
  const std::map<std::string, Arrays> arrays{
      {"aligned", Arrays::aligned}, {"malloc", Arrays::plain}, {"ghosts", Arrays::ghosts}};
  const std::map<std::string, void (*)(const Plan&, Stencil&)> measures{
      {"blocks", measure_blocks},
      {"idle_calls", measure_idle_calls},
      {"reads", measure_reads},
      {"long_run", measure_long_run}};
  Stencil stencil(plan.fields, plan.field_kib, arrays.at(plan.arrays));
  if (plan.step_ms > 0) stencil.calibrate(plan.step_ms / 1e3);
  measures.at(plan.measure)(plan, stencil);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(argc, argv, bench::run);
}
