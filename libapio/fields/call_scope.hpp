// Marks the time that the solver spends inside a call of AP-IO's.
#pragma once

#include <atomic>
#include <cfenv>

namespace apio::runtime {

// The call runs in the default floating-point environment, as do the threads that it starts. So a
// solver's traps and rounding mode do not reach AP-IO or HDF5, and their flags do not reach it.
class CallScope {
 public:
  CallScope() {
    ++calls;
    ++own_calls;
    std::fegetenv(&solvers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~CallScope() {
    std::fesetenv(&solvers_);
    --own_calls;
    --calls;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  // Whether any thread is inside a call.
  static bool active() { return calls > 0; }
  static bool on_this_thread() { return own_calls > 0; }

 private:
  static inline std::atomic<int> calls{0};
  static inline thread_local int own_calls = 0;
  std::fenv_t solvers_{};
};

}  // namespace apio::runtime
