// Gives the writer its time before the process dies. A run that diverges ends in SIGFPE or in a
// FatalError, neither of which unwinds, and its last times are those that show why.
//
// A FatalError is known by the call that it ends in: abort or MPI_Abort. The third, exit, is left
// to the caller.
#pragma once

#include <functional>

namespace apio::foam {

// At most one at a time. For the solver's thread.
class CrashWatch {
 public:
  // `dying` runs once, on a thread of its own, so it need not be safe in a signal handler. The
  // thread that is dying waits for it, for up to a minute. `by_itself` says that this is the
  // solver's thread, and that no signal from outside has stopped it.
  explicit CrashWatch(std::function<void(bool by_itself)> dying);
  ~CrashWatch();
  CrashWatch(const CrashWatch&) = delete;
  CrashWatch& operator=(const CrashWatch&) = delete;

  // OpenFOAM installs its handlers again at times, over ours.
  static void renew();
};

}  // namespace apio::foam
