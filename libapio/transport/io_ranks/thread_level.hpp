// Which threads may send to an I/O rank. Directives may come from any thread, but under plain
// MPI_Init only one may call MPI.
#pragma once

#include <atomic>
#include <thread>

namespace apio::io_ranks {

struct Threads {
  std::atomic<std::thread::id> only;  // The one thread that may call MPI, if not all may.
  // Directives cannot count on MPI, so fields are released at the end of their step.
  std::atomic<bool> directives_barred;
};

inline Threads threads{std::thread::id(), false};

inline bool may_call_mpi() {
  const std::thread::id only = threads.only.load(std::memory_order_relaxed);
  return only == std::thread::id() || only == std::this_thread::get_id();
}

inline void note_directive() {
  if (!may_call_mpi()) threads.directives_barred.store(true, std::memory_order_relaxed);
}

}  // namespace apio::io_ranks
