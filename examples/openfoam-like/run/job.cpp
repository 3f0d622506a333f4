#include "run/job.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <apio/apio.hpp>

#include <cstdio>
#include <cstdlib>
#include <new>

#include "core/error.hpp"

namespace fv {

Job::Job(int& argc, char**& argv) {
  MPI_Initialized(&hosted_);
  if (!hosted_) MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Barrier(MPI_COMM_WORLD);
  started_ = MPI_Wtime();
}

Job::~Job() {
  if (!hosted_) MPI_Finalize();
}

void Job::say(const std::string& line) const {
  if (!prints()) return;
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void Job::show_progress(std::int64_t step, std::int64_t steps, double time,
                        std::optional<int> pressure_iterations) {
  const double now = MPI_Wtime();
  if (now < next_progress_ && step != steps) return;
  next_progress_ = now + 1;
  std::string line = fmt::format("step {}/{}, time {:.4g}", step, steps, time);
  if (pressure_iterations) line += fmt::format(", {} pressure iterations", *pressure_iterations);
  say(line);
}

void Job::show_total(const std::string& directory) const {
  MPI_Barrier(MPI_COMM_WORLD);
  say(fmt::format("finished in {:.3f} s: {}", MPI_Wtime() - started_, directory));
}

int Job::fail(const std::exception& error) const {
  // AP-IO has printed its own errors.
  if (dynamic_cast<const apio::Error*>(&error) != nullptr) return EXIT_FAILURE;
  if (dynamic_cast<const Error*>(&error) != nullptr) {
    if (prints()) fmt::print(stderr, "error: {}\n", error.what());
    return EXIT_FAILURE;
  }
  const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  fmt::print(stderr, "error on rank {}: {}\n", rank_, memory ? "out of memory" : error.what());
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  return EXIT_FAILURE;
}

}  // namespace fv
