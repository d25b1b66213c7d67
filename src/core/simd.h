// Vector code is written once, as plain loops or with the compiler's vector types, and compiled for
// each instruction set. The lanes are the same in all, and so are the results. On Arm the base set
// has NEON.

#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>

#define XLATOOL_INLINE __attribute__((always_inline))

namespace xlatool {

using Floats = float __attribute__((vector_size(32)));
using Doubles = double __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));
using Uints = uint32_t __attribute__((vector_size(32)));
using Longs = int64_t __attribute__((vector_size(32)));

// kAvx2 includes FMA, and kAvx512 the extensions that all its CPUs since 2017 have.
enum class InstructionSet : uint8_t { kBase, kAvx2, kAvx512 };

// Returns the best set that the CPU has. XLATOOL_NO_SIMD=avx512 turns AVX-512 off, and any other
// value turns AVX2 off too.
inline InstructionSet BestInstructionSet() {
#if defined(__x86_64__)
  const char* const banned = std::getenv("XLATOOL_NO_SIMD");
  if (banned && std::strcmp(banned, "avx512") != 0) return InstructionSet::kBase;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return InstructionSet::kBase;
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 && !banned ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
#else
  return InstructionSet::kBase;
#endif
}

// Tests lower this to try each set.
inline InstructionSet& UsedInstructionSet() {
  static InstructionSet used = BestInstructionSet();
  return used;
}

#if defined(__x86_64__)
// Each runs a copy of the kernel, whose captures can then stay in registers. Passing it by value
// would load those in wider pieces than they were just stored in, which waits for all stores.
template <class Kernel>
__attribute__((target("avx2"))) auto RunWithAvx2(const Kernel& kernel) {
  return Kernel(kernel)();
}

template <class Kernel>
__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq"))) auto RunWithAvx512(
    const Kernel& kernel) {
  return Kernel(kernel)();
}
#endif

// Runs `kernel`, a lambda marked XLATOOL_INLINE, with vectors of up to 32 bytes.
template <class Kernel>
auto Vectorized(const Kernel& kernel) {
#if defined(__x86_64__)
  if (UsedInstructionSet() != InstructionSet::kBase) return RunWithAvx2(kernel);
#endif
  return Kernel(kernel)();
}

// Like Vectorized, but with the widest vectors. It is for plain loops over data in the cache.
template <class Kernel>
auto VectorizedWidely(const Kernel& kernel) {
#if defined(__x86_64__)
  if (UsedInstructionSet() == InstructionSet::kAvx512) return RunWithAvx512(kernel);
#endif
  return Vectorized(kernel);
}

// Vectors are passed by reference, since the ABI for passing them by value varies with AVX.
template <class Vector>
XLATOOL_INLINE inline void LoadVector(const void* data, Vector& vector) {
  std::memcpy(&vector, data, sizeof vector);
}

// Loads four numbers of any type and converts them to doubles.
template <class T>
XLATOOL_INLINE inline void LoadDoubles(const T* data, Doubles& vector) {
  vector = Doubles{static_cast<double>(data[0]), static_cast<double>(data[1]),
                   static_cast<double>(data[2]), static_cast<double>(data[3])};
}

}  // namespace xlatool
