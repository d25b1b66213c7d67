// What the numbers of memory spaces mean, which depends on the backend.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hlo/ir/module.h"

namespace xlatool {

enum class Backend : uint8_t { kUnknown, kCpu, kGpu, kTpu };

// From the name of a dump's file, else from the layouts and calls of `module`, which may be null.
Backend BackendOf(std::string_view file_name, const Module* module);

// "HBM", "VMEM", "host", "space 3"
std::string SpaceName(int64_t space, Backend backend);

}  // namespace xlatool
