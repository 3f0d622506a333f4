// One field as one box, and as blocks on two levels. An entry's contender is "<form>/<name>", where
// the form is `box`, `blocks`, `regrid` (blocks, with a regrid in each written step), or `tenth`.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "programs/block.hpp"
#include "programs/measure.hpp"

namespace bench {
namespace {

constexpr std::int64_t side = 16;

// The arrays come from malloc, one by one.
class Mesh {
 public:
  Mesh(const std::string& form, std::int64_t blocks, std::int64_t ghosts) : ghosts_(ghosts) {
    // A rank has a slab of coarse blocks, and the children of one in eight, along slanting planes.
    const std::int64_t across = blocks >= 512 ? 16 : 4;
    if (form == "box") {
      const Shape count{blocks / (across * across) * side, across * side, across * side};
      add(0, {count[0] * rank_count(), count[1], count[2]}, {count[0] * this_rank(), 0, 0}, count);
      levels_.clear();
      return;
    }
    if (form == "tenth") blocks /= 10;
    const std::int64_t coarse = blocks - blocks / 16 * 8;
    const std::int64_t deep = (coarse + across * across - 1) / (across * across);
    const Shape shape{deep * side * rank_count(), across * side, across * side};
    std::vector<Shape> starts;
    for (std::int64_t i = 0; i < coarse; ++i) {
      starts.push_back({(deep * this_rank() + i / (across * across)) * side,
                        i / across % across * side, i % across * side});
      add(0, shape, starts.back(), {side, side, side});
    }
    const auto plane = [](const Shape& start) {
      return (start[0] + start[1] + start[2]) / side % 8;
    };
    std::stable_sort(starts.begin(), starts.end(),
                     [&](const Shape& a, const Shape& b) { return plane(a) < plane(b); });
    for (std::int64_t i = 0; i < blocks - coarse; ++i) {
      const Shape& parent = starts[i / 8];
      add(1, {2 * shape[0], 2 * shape[1], 2 * shape[2]},
          {2 * parent[0] + i / 4 % 2 * side, 2 * parent[1] + i / 2 % 2 * side,
           2 * parent[2] + i % 2 * side},
          {side, side, side});
    }
  }

  const std::vector<Field>& fields() const { return fields_; }
  const std::vector<int>& levels() const { return levels_; }
  void update(std::size_t block) {
    for (double& number : arrays_[block]) number += 0.1;
  }

 private:
  void add(int level, const Shape& shape, const Shape& start, const Shape& count) {
    const Shape memory{count[0] + 2 * ghosts_, count[1] + 2 * ghosts_, count[2] + 2 * ghosts_};
    std::vector<double>& array = arrays_.emplace_back(memory[0] * memory[1] * memory[2]);
    std::iota(array.begin(), array.end(),
              std::sqrt(static_cast<double>(arrays_.size() + this_rank())));
    fields_.push_back(
        {"u", array.data(), 1, shape, start, count, memory, {ghosts_, ghosts_, ghosts_}});
    levels_.push_back(level);
  }

  std::int64_t ghosts_;
  std::vector<std::vector<double>> arrays_;
  std::vector<Field> fields_;
  std::vector<int> levels_;
};

// As in a stencil's run, the first snapshot and the step after it are not timed.
void run_block(const Plan& plan, const Entry& entry, int round) {
  const std::string form = entry.contender.substr(0, entry.contender.find('/'));
  Mesh mesh(form, plan.fields, plan.arrays == "ghosts" ? 2 : 0);
  const std::int64_t first_timed = std::max(3, 2 * entry.every);
  const std::int64_t last = first_timed + plan.steps - 1;
  Block block(plan, entry, round, last);
  Job job = block.job(mesh.fields());
  job.levels = mesh.levels();
  block.set(mesh.fields(),
            make_contender(ContenderName(entry.contender.substr(form.size() + 1)), job));
  Contender& writer = *block.contender();
  const auto run_step = [&](std::int64_t step) {
    const double start = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);  // As a solver's ranks meet in each step.
    if (form == "regrid" && step % entry.every == 0) block.for_output([&] { writer.regrid(); });
    block.begin_step(step);
    for (std::size_t i = 0; i < mesh.fields().size(); ++i) {
      block.for_output([&] { writer.before_update(mesh.fields()[i]); });
      mesh.update(i);
      block.for_output([&] { writer.after_update(mesh.fields()[i]); });
    }
    while (MPI_Wtime() < start + plan.step_ms / 1e3) {
    }
    block.end_step(step);
  };
  run_step(entry.every);
  run_step(entry.every + 1);
  writer.drain();
  writer.sync();
  wait_until_idle();
  block.start_clock();
  for (std::int64_t step = first_timed; step <= last; ++step) run_step(step);
  block.finish();
  block.report();
}

}  // namespace

void measure_amr(const Plan& plan) {
  for_each_block(plan, [&](const Entry& entry, int round) { run_block(plan, entry, round); });
}

}  // namespace bench
