// How an annotated solver reaches libapioFoam, which it must not link: that library has to be
// loaded by controlDict, once the case is known. Until then, directives do nothing.
#pragma once

#include <atomic>

namespace apio::foam {

struct Hooks {
  using Hook = std::atomic<void (*)(const void*)>;

  Hook first_update{nullptr};
  Hook last_update{nullptr};
  Hook freeing{nullptr};  // Called before any thread frees an array. Must not throw.
};

}  // namespace apio::foam

// Weak: its address is null in a solver that has no directives.
extern "C" [[gnu::weak]] apio::foam::Hooks apio_foam_hooks;
