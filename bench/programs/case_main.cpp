// Runs one of the example's cases once for each block, all in one process. The linker puts this in
// front of the case's main() and of its calls to AP-IO, so the case itself is as it ships.
#include <fmt/format.h>

#include <set>
#include <stdexcept>

#include "programs/block.hpp"
#include "run/observer.hpp"
#include "writers/hdf5_reader.hpp"

namespace {

// Of the run in progress.
bench::Block* block = nullptr;
const bench::ContenderName* contender = nullptr;

}  // namespace

#define COUNT_AS_OUTPUT(name, parameters, arguments)                   \
  int __real_##name parameters;                                        \
  int __wrap_##name parameters {                                       \
    return block->for_output([&] { return __real_##name arguments; }); \
  }

extern "C" {
int __real_main(int argc, char** argv);
COUNT_AS_OUTPUT(apio_iwait, (const void* data), (data))
COUNT_AS_OUTPUT(apio_iwrite, (const void* data), (data))
COUNT_AS_OUTPUT(apio_begin_step, (apio_stream * out, int64_t step, double time), (out, step, time))
COUNT_AS_OUTPUT(apio_end_step, (apio_stream * out), (out))
COUNT_AS_OUTPUT(apio_flush, (apio_stream * out), (out))
}

namespace fv::observer {

void on_fields(const std::vector<FieldView>& fields) {
  const bench::Job job = block->job(fields);
  block->set(fields, contender->kind == "apio" ? std::make_unique<bench::Hdf5Reader>(job)
                                               : bench::make_contender(*contender, job));
  block->start_clock();
}

void on_begin_step(std::int64_t step) {
  block->begin_step(step);
}

void on_end_step(std::int64_t step, double /*time*/) {
  block->end_step(step);
}

void on_finish() {
  block->finish();
}

}  // namespace fv::observer

namespace bench {
namespace {

void run_case(const Plan& plan, const Entry& entry, int round) {
  Block turn(plan, entry, round, plan.steps);
  const ContenderName name(entry.contender);
  block = &turn;
  contender = &name;
  std::vector<std::string> words{"case",
                                 "--no-pictures",
                                 "--cells=" + plan.cells,
                                 fmt::format("--steps={}", plan.steps),
                                 "--output=" + plan.output.string(),
                                 fmt::format("--apio=stop_signal=none,every={},{}", entry.every,
                                             name.kind == "apio" ? name.settings : "mode=off")};
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  if (__real_main(static_cast<int>(arguments.size()), arguments.data()) != 0) {
    throw std::runtime_error("the case failed");
  }
  turn.report();
}

void run(const Plan& plan) {
  // A process's first call to a library is slow. Blocks of round -1 take that, and do not count.
  Plan short_plan = plan;
  short_plan.steps = 2;
  std::set<std::string> kinds;
  for (const Entry& entry : plan.entries) {
    const bool first = kinds.insert(ContenderName(entry.contender).kind).second;
    if (first) run_case(short_plan, {entry.contender}, -1);
  }
  for_each_block(plan, [&](const Entry& entry, int round) { run_case(plan, entry, round); });
}

}  // namespace
}  // namespace bench

extern "C" int __wrap_main(int argc, char** argv) {
  return bench::run_program(argc, argv, bench::run);
}
