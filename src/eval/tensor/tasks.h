// Splits work by size alone, so no result depends on --jobs. Errors are thrown (core/failure.h).

#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "shape/size.h"

namespace xlatool::eval {

// The number of elements that one task is meant to handle.
inline constexpr int64_t kTaskElements = 1 << 15;

// The bytes that the CPU fetches from memory at once.
inline constexpr int64_t kCacheLine = 64;

// Returns how many items of `item_elements` elements each make up a task.
inline int64_t ItemsPerTask(int64_t item_elements) {
  return CeilDiv(kTaskElements, std::max<int64_t>(item_elements, 1));
}

// Calls `use(first, count)` for [0, total) in ranges of `grain`. Rethrows what `use` throws.
void ForEachRange(int64_t total, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> use);

// Sets, for its lifetime, whether this thread and its tasks flush subnormal floats to zero.
class SubnormalMode {
 public:
  explicit SubnormalMode(bool flushes);
  SubnormalMode(const SubnormalMode&) = delete;
  ~SubnormalMode();

  static bool IsFlushing();

 private:
  bool was_flushing_;
};

}  // namespace xlatool::eval
