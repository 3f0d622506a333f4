// For code that uses AVX2 where the processor has it.
#pragma once

namespace apio::base {

// Call it after such code. While the registers' upper halves are in use, all SSE code on this
// thread is slow: a solver can take over twice as long. GCC clears them only when it optimises for
// speed, and ISA-L does not.
inline void leave_avx2() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) asm volatile("vzeroupper" ::: "memory");
#endif
}

}  // namespace apio::base
