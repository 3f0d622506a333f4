#include "programs/block.hpp"

#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/simulated_calls.hpp"

namespace bench {

void wait_until_idle() {
  constexpr std::chrono::milliseconds pause{20};
  for (double used = 1; used > 1e-3;) {
    const double before = background_seconds();
    std::this_thread::sleep_for(pause);
    used = background_seconds() - before;
  }
}

Block::Block(const Plan& plan, const Entry& entry, int round, std::int64_t last_step)
    : plan_(plan),
      entry_(entry),
      last_step_(last_step),
      last_written_(last_step / entry.every * entry.every),
      witness_(last_written_ - entry.every),
      record_{{"contender", entry.contender},
              {"every", static_cast<double>(entry.every)},
              {"round", static_cast<double>(round)}} {
  if (this_rank() == 0) std::filesystem::create_directory(plan.output);
  reset_peak_resident();
  resident_before_ = resident_bytes();
  MPI_Barrier(MPI_COMM_WORLD);
  if (plan.bytes_per_second > 0) {
    simulated_.emplace(plan.output, plan.bytes_per_second, plan.latency_seconds);
    simulation().bytes_per_second_of_a_write = plan.bytes_per_second_of_a_write;
    simulation().seek = std::chrono::duration<double>(plan.seek_seconds);
  }
}

void Block::set(const std::vector<Field>& fields, std::unique_ptr<Contender> contender) {
  fields_ = fields;
  contender_ = std::move(contender);
}

void Block::start_clock() {
  stolen_before_ = stolen_seconds();
  MPI_Barrier(MPI_COMM_WORLD);
  first_interval_.reset();
  timed_snapshots_ = 0;
  background_before_ = background_seconds();
  not_compute_ = thread_seconds();
  stalled_ = 0;
  start_ = MPI_Wtime();
}

void Block::begin_step(std::int64_t step) {
  // A commit reads the metadata of a compressed snapshot back.
  const bool compresses = contender_ && contender_->compresses();
  if (simulated_ && (step >= witness_ || compresses)) simulated_->store_from_now();
  for_output([&] {
    if (contender_) contender_->begin_step(step);
  });
}

void Block::end_step(std::int64_t step) {
  if (!first_interval_ && step % entry_.every == 0) first_interval_ = compute_seconds();
  if (contender_ && step % entry_.every == 0) ++timed_snapshots_;
  for_output([&] {
    if (contender_) contender_->end_step(step);
  });
  // Also with no output, so that all blocks do the same work.
  if ((step == witness_ || step == last_written_) && step != last_step_)
    digests_[step] = digests(fields_);
  steps_ended_ = MPI_Wtime();
}

void Block::finish() {
  const double compute = compute_seconds();
  if (contender_) contender_->close();
  const double end = MPI_Wtime();
  const double background = background_seconds() - background_before_;
  if (contender_) contender_->sync();
  record_["synced_seconds"] = over_ranks(MPI_MAX, MPI_Wtime() - start_);
  record_["seconds"] = over_ranks(MPI_MAX, end - start_);
  record_["drain_seconds"] = over_ranks(MPI_MAX, end - steps_ended_);
  // A rank that waits for another spins in MPI, which looks like compute. The least is the truest.
  record_["compute_seconds"] = over_ranks(MPI_MIN, compute);
  record_["first_interval_seconds"] = over_ranks(MPI_MIN, first_interval_.value_or(0));
  record_["stall_seconds"] = over_ranks(MPI_MAX, stalled_);
  record_["background_seconds"] = over_ranks(MPI_MAX, background);
  record_["stolen_seconds"] = stolen_seconds() - stolen_before_;
  record_["peak_growth_bytes"] = over_ranks(MPI_MAX, peak_resident_bytes() - resident_before_);

  double snapshot = 0;
  for (const Field& field : fields_) snapshot += 8.0 * static_cast<double>(packed_size(field));
  snapshot = over_ranks(MPI_SUM, snapshot);
  const std::int64_t snapshots = contender_ ? last_written_ / entry_.every : 0;
  record_["snapshot_bytes"] = snapshot;
  record_["snapshots"] = static_cast<double>(timed_snapshots_);
  if (simulated_) check_simulation(snapshot * static_cast<double>(snapshots));
  simulated_.reset();
  if (contender_) read_back();
  contender_.reset();
}

void Block::check_simulation(double payload) {
  const double seen = simulated_->seen_bytes();
  if (seen < (contender_ && contender_->compresses() ? 1 : payload)) {
    throw std::runtime_error(
        fmt::format("the simulated storage saw {:.0f} of {:.0f} bytes", seen, payload));
  }
  record_["seen_bytes"] = seen;
}

void Block::read_back() {
  for (std::int64_t step = entry_.every; step <= last_written_; step += entry_.every) {
    if (contender_->has(step)) continue;
    throw std::runtime_error(fmt::format("{} did not store step {}", entry_.contender, step));
  }
  if (!contender_->stores_values()) return;
  if (last_written_ == last_step_) digests_[last_written_] = digests(fields_);
  std::vector<double> stored;
  for (const auto& [step, expected] : digests_) {
    for (std::size_t index = 0; index < fields_.size(); ++index) {
      stored.resize(packed_size(fields_[index]));
      contender_->read(step, index, stored.data());
      if (digest(packed_at(fields_[index], stored.data())) == expected[index]) continue;
      throw std::runtime_error(fmt::format("{} stored '{}' of step {} wrong", entry_.contender,
                                           fields_[index].name, step));
    }
  }
}

void Block::report() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (this_rank() == 0) {
    record_["stored_bytes"] = static_cast<double>(stored_bytes(plan_.output));
    std::ifstream report(plan_.output / "report.json");
    print("block", record_, {std::istreambuf_iterator<char>(report), {}});
  }
  remove_and_settle(plan_.output);
}

}  // namespace bench
