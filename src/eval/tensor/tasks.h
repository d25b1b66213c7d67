// Kernels' work on all cores. It is cut by size alone, so no result depends on --jobs.

#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "shape/size.h"

namespace xlatool::eval {

// About how many elements make it worth waking another thread.
inline constexpr int64_t kTaskElements = 1 << 15;

// How many items of that many elements each make a task.
inline int64_t ItemsPerTask(int64_t item_elements) {
  return CeilDiv(kTaskElements, std::max<int64_t>(item_elements, 1));
}

// Calls `use(first, count)` for [0, total) in ranges of `grain`. It may Fail.
void ForEachRange(int64_t total, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> use);

// While it lives, this thread and its tasks take subnormal floats for zero, or do not.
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
