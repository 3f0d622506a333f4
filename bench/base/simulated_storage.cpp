#include "base/simulated_storage.hpp"

#include <fmt/format.h>

#include <new>
#include <stdexcept>

#include "base/machine.hpp"
#include "base/simulated_calls.hpp"

namespace bench {

// A rank also writes to its terminal, and to MPI's runtime.
constexpr double stray_bytes = 16 << 10;

SimulatedStorage::SimulatedStorage(const std::filesystem::path& directory, double bytes_per_second,
                                   double latency_seconds)
    : written_before_(written_bytes()) {
  MPI_Comm node = node_comm();
  int neighbours = 0;
  MPI_Comm_size(node, &neighbours);
  if (neighbours != rank_count()) {
    throw std::runtime_error(
        "simulated storage needs all ranks on one machine; use --no-simulated");
  }
  MPI_Aint size = this_rank() == 0 ? sizeof(Link) : 0;
  int unit = 1;
  void* shared = nullptr;
  MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, node, &shared, &window_);
  MPI_Win_shared_query(window_, 0, &size, &unit, &shared);
  MPI_Comm_free(&node);
  if (this_rank() == 0) new (shared) Link(std::chrono::steady_clock::now());
  MPI_Barrier(MPI_COMM_WORLD);
  require(
      start_simulation(directory, bytes_per_second, latency_seconds, static_cast<Link*>(shared)),
      directory);
}

SimulatedStorage::~SimulatedStorage() {
  stop_simulation();
  if (std::uncaught_exceptions() == 0) MPI_Win_free(&window_);
}

void SimulatedStorage::store_from_now() {
  simulation().stores = true;
}

double SimulatedStorage::seen_bytes() const {
  const double unseen =
      written_bytes() - written_before_ - static_cast<double>(simulation().stored);
  if (unseen > stray_bytes) {
    throw std::runtime_error(
        fmt::format("{:.0f} bytes were written past the simulated storage", unseen));
  }
  return over_ranks(MPI_SUM, static_cast<double>(simulation().seen));
}

}  // namespace bench
