// What every thread that AP-IO starts has in common.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <future>
#include <vector>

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

// The CPU time that this thread has used.
inline std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Calls `work(index, thread)` for each index below `count`, on up to so many `threads`. Thread 0 is
// the caller's. The others join in if the system can start them. What any throws is thrown here,
// once all have stopped.
template <class Work>
void share_out(std::uint64_t count, std::uint64_t threads, const Work& work) {
  std::atomic<std::uint64_t> next{0};
  const auto take_turns = [&](int thread) {
    try {
      for (std::uint64_t index = next++; index < count; index = next++) work(index, thread);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;  // Their destructors wait.
  for (std::uint64_t thread = 1; thread < std::min(threads, count); ++thread) {
    const SignalsBlocked blocked;
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_turns,
                                 static_cast<int>(thread)));
  }
  take_turns(0);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace apio::base
