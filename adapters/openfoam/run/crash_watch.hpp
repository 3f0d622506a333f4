// Lets the writer finish before the process dies. A run that diverges ends in SIGFPE or in a
// FatalError, neither of which unwinds, and its last times are those that show why.
//
// A FatalError ends in abort, MPI_Abort or exit. The first two are intercepted here, and Output
// handles exit.
#pragma once

#include <functional>

namespace apio::foam {

// At most one may exist at a time. For the solver's thread.
class CrashWatch {
 public:
  // `dying` runs once, on a thread of its own, so it need not be safe in a signal handler. The
  // thread that is dying waits for it, for up to a minute. `from_solver` says that the
  // solver's own thread is ending the run, as opposed to a signal from outside.
  explicit CrashWatch(std::function<void(bool from_solver)> dying);
  ~CrashWatch();
  CrashWatch(const CrashWatch&) = delete;
  CrashWatch& operator=(const CrashWatch&) = delete;

  // Installs our signal handlers again, because OpenFOAM sometimes replaces them with its own.
  static void renew();
};

}  // namespace apio::foam
