// What every thread that AP-IO starts has in common.
#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <future>

namespace apio::base {

// A new thread inherits this mask. The solver's signals then reach the solver's threads, and a
// write past RLIMIT_FSIZE fails with EFBIG where SIGXFSZ would end the process.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Calls `work(index, thread)` for each index below `count`. Thread 0 is the caller's. Thread 1
// joins in if `helped`, and if the system can start it. What either throws is thrown here, once
// both have stopped.
template <class Work>
void share_out(std::uint64_t count, bool helped, const Work& work) {
  std::atomic<std::uint64_t> next{0};
  const auto take_turns = [&](int thread) {
    try {
      for (std::uint64_t index = next++; index < count; index = next++) work(index, thread);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::future<void> helper;  // Its destructor waits.
  if (helped && count > 1) {
    const SignalsBlocked blocked;
    helper = std::async(std::launch::async | std::launch::deferred, take_turns, 1);
  }
  take_turns(0);
  if (helper.valid()) helper.get();
}

}  // namespace apio::base
