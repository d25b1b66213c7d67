// Memory for tensors. Large blocks are reused, so that their pages need not be faulted in again.
// Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <memory>

namespace xlatool::eval {

enum class Contents : uint8_t { kAny, kZeros };

// Returns memory that is aligned for any element. Throws if it would pass the limit.
std::shared_ptr<char> Allocate(int64_t bytes, Contents contents = Contents::kAny);

void SetMemoryLimit(int64_t bytes);

// Returns the least of the machine's memory, the control group's limit and `ulimit -v`.
int64_t AvailableMemory();

}  // namespace xlatool::eval
