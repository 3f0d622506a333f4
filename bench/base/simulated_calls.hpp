// A simulated shared file system. It takes the place of the C library's file calls, so that it
// treats every contender alike:
//
// - All ranks' writes pass one link in turn, and return when they are through. There is no cache.
// - Each write, open, allocation, truncation, sync, rename and mkdir also waits for the latency.
//
// The files lie in a directory that should be in memory, with nothing else in use on its device.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <string>

namespace bench {

// When the link is next free, in memory that the ranks share.
using Link = std::atomic<std::chrono::steady_clock::time_point>;
static_assert(Link::is_always_lock_free);

struct Simulation {
  std::string directory;
  dev_t device = 0;
  double bytes_per_second = 0;
  std::chrono::duration<double> latency{};
  Link* link_free = nullptr;
  // Where they are not 0: one write goes no faster than this, as to one target of a striped file,
  // and each write keeps the link busy for so long more, as on a disk that seeks.
  double bytes_per_second_of_a_write = 0;
  std::chrono::duration<double> seek{};
  // Storing is a server's work, which must not take the solver's CPU. So without this, large writes
  // take their time and then leave holes.
  std::atomic<bool> stores{false};
  std::atomic<std::uint64_t> seen{0};
  std::atomic<std::uint64_t> stored{0};
};

// Never destroyed, since files are still written while a program exits.
Simulation& simulation();
// False if the directory is missing.
bool start_simulation(const std::string& directory, double bytes_per_second, double latency_seconds,
                      Link* link);
void stop_simulation();

}  // namespace bench
