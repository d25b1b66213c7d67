#pragma once

#include <cstdint>
#include <vector>

#include "memory/liveness.h"

namespace xlatool {

// It points into the module.
struct MemoryProfile {
  bool is_estimate = false;
  int64_t argument_bytes = 0, output_bytes = 0, temp_bytes = 0, alias_bytes = 0;

  Liveness liveness;
  std::vector<int64_t> live_bytes;  // At each step.
  int64_t peak_step = 0, peak_bytes = 0;
  std::vector<size_t> at_peak;  // Places in liveness.values, largest first.
};

// An estimate if `assignment` is null.
MemoryProfile ProfileMemory(const Module& module, const Assignment* assignment);

// A sum of sizes, which stops at the largest number instead of overflowing.
inline int64_t AddBytes(int64_t a, int64_t b) { return a + std::min(b, INT64_MAX - a); }

}  // namespace xlatool
