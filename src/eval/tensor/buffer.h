// Memory for tensors. Large blocks are used again, since faulting in fresh pages takes longer than
// most kernels do.

#pragma once

#include <cstdint>
#include <memory>

namespace xlatool::eval {

// Not initialised, and aligned for any element. Fails if all that is live would pass the limit.
std::shared_ptr<char> Allocate(int64_t bytes);

void SetMemoryLimit(int64_t bytes);

// What the machine, the control group and `ulimit -v` leave for this process.
int64_t AvailableMemory();

}  // namespace xlatool::eval
