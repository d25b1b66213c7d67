// What the numbers of memory spaces mean, which depends on the backend.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hlo/ir/targets.h"

namespace xlatool {

// Tells the backend from the name of a dump's file, or else from the layouts and calls of `module`,
// which may be null.
Backend BackendOf(std::string_view file_name, const Module* module);

// Returns the space whose memory holds that one. A GPU keeps the buffers of collectives and its
// temporaries apart by colours, which all lie in space 0.
int64_t MemoryHolding(int64_t space, Backend backend);

// Returns a name such as "HBM", "VMEM", "host" or "space 3".
std::string SpaceName(int64_t space, Backend backend);

}  // namespace xlatool
