// Work on several cores. Callers cut their work by size, never by the number of threads, so
// results do not depend on --jobs.

#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace xlatool {

// 0 means one thread for each core that the process may use, up to 8.
void SetJobs(int jobs);

// Runs task(0) to task(count - 1), and returns the error of the first that failed.
// A call from inside a task runs on that task's thread alone.
absl::Status ParallelFor(size_t count, absl::FunctionRef<absl::Status(size_t)> task);

// The same for task(first, count), over the numbers below `total` in runs of `piece`.
absl::Status ParallelForRanges(size_t total, size_t piece,
                               absl::FunctionRef<absl::Status(size_t, size_t)> task);

}  // namespace xlatool
