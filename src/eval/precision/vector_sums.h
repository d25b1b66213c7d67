// Sums over a block in the lanes of vectors, without a branch. Call these within Vectorized.

#pragma once

#include <cstdint>
#include <cstring>

#include "core/simd.h"
#include "eval/precision/blocks.h"

namespace xlatool::eval {

// GCC compares a vector lane by lane if it is wider than the CPU's, so this is AVX2's or NEON's.
#if defined(__x86_64__)
inline constexpr int kLanes = 4;
#else
inline constexpr int kLanes = 2;
#endif
using Values [[gnu::vector_size(kLanes * sizeof(double))]] = double;
// A comparison gives this, which is -1 in each lane where it holds.
using Mask = decltype(Values() < Values());

XLATOOL_INLINE inline Values All(double value) { return Values() + value; }
XLATOOL_INLINE inline Values Lesser(Values a, Values b) { return a < b ? a : b; }
XLATOOL_INLINE inline Values Greater(Values a, Values b) { return a > b ? a : b; }
XLATOOL_INLINE inline Values If(Mask holds, Values value) { return Values(holds & Mask(value)); }
XLATOOL_INLINE inline Values Abs(Values value) { return If(Mask() + INT64_MAX, value); }

template <class Vector>
XLATOOL_INLINE inline auto Total(Vector sums) {
  auto total = sums[0];
#pragma GCC unroll kLanes
  for (int lane = 1; lane < kLanes; ++lane) total += sums[lane];
  return total;
}

XLATOOL_INLINE inline double Largest(Values sizes) {
  double largest = 0;
#pragma GCC unroll kLanes
  for (int lane = 0; lane < kLanes; ++lane) largest = sizes[lane] > largest ? sizes[lane] : largest;
  return largest;
}

struct Counter {
  Mask counts = {};

  XLATOOL_INLINE void operator+=(Mask holds) { counts -= holds; }
};

XLATOOL_INLINE inline int64_t Total(Counter counter) { return Total(counter.counts); }

XLATOOL_INLINE inline Values LanesAt(const double* first, int64_t count) {
  Values values = {};
  std::memcpy(&values, first, count * sizeof(double));
  return values;
}

// Calls `sums.Add` with a vector from each column. Zeros fill up the last ones, and add nothing.
// Each kind of sums has a loop of its own, so that it stays in registers.
template <class Sums, class... Column>
XLATOOL_INLINE inline Sums Summed(Sums sums, const Block& block, const Column*... columns) {
  Prefetcher ahead = *block.ahead;
  const int64_t count = block.count, whole = count / kLanes * kLanes;
  for (int64_t first = 0; first < whole; first += kLanes) {
    ahead.FetchLine();
    sums.Add(LanesAt(columns + first, kLanes)...);
  }
  if (whole < count) sums.Add(LanesAt(columns + whole, count - whole)...);
  *block.ahead = ahead;
  return sums;
}

}  // namespace xlatool::eval
