// A fatal signal is put off while there are temporary files, so that destructors run first.
#pragma once

#include <csignal>

namespace apio::cc {

// Thrown when this process or its child got such a signal.
struct Interrupted {
  int signal;
};

inline volatile std::sig_atomic_t caught_signal = 0;

// Long work must call it now and then.
inline void throw_if_interrupted() {
  if (caught_signal != 0) throw Interrupted{caught_signal};
}

}  // namespace apio::cc
