// State that a whole process shares.
#pragma once

#include <pthread.h>

namespace apio::base {

// The one object of its type. It is never destroyed, since static containers are freed at exit. A
// forked child gets a new one: it has none of the other threads, which may have held a mutex in it.
template <class State>
State& process_wide() {
  static State* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new State; });
    return new State;
  }();
  return *instance;
}

}  // namespace apio::base
