// libapioFoamDirectives: what #FU and #LU call in an OpenFOAM solver.
#include <new>

#include "hooks.hpp"

apio::foam::Hooks apio_foam_hooks;

namespace {

int call(const apio::foam::Hooks::Hook& hook, const void* data) {
  if (const auto function = hook.load(std::memory_order_acquire)) function(data);
  return 0;
}

}  // namespace

extern "C" int apio_iwait(const void* data) {
  return call(apio_foam_hooks.first_update, data);
}

extern "C" int apio_iwrite(const void* data) {
  return call(apio_foam_hooks.last_update, data);
}

// `U = a + b` frees U's array, possibly where there is no directive, so the adapter must see every
// delete[]. Apart from calling the hook, these two operators do what the standard ones do.
void operator delete[](void* array) noexcept {
  call(apio_foam_hooks.freeing, array);
  operator delete(array);
}

void operator delete[](void* array, std::size_t) noexcept {
  operator delete[](array);
}
