// Checks a CRC-32 at once, or as its bytes are read, so that a look at a part is quick.

#pragma once

#include <cstdint>
#include <functional>

#include "io/source.h"
#include "io/window.h"

namespace xlatool {

// Returns the checksum of [begin, end), or of as much of that as can be read.
uint32_t ChecksumOf(Window& window, uint64_t begin, uint64_t end);

// The read that completes the bytes, in whatever order they were read, calls `on_mismatch` if their
// checksum is not `wanted`. It gives the error of that call, if any, and so do all later reads.
Bytes CheckedOnceRead(Bytes bytes, uint32_t wanted, std::function<absl::Status()> on_mismatch);

}  // namespace xlatool
