// On how many devices a module runs, and whether its shapes are those of one of them. Dumps often
// do not say, so this goes by what the module does.

#pragma once

#include <cstdint>

#include "hlo/ir/launch.h"
#include "hlo/ir/module.h"

namespace xlatool::eval {

inline constexpr int64_t kMaxDevices = 4096;

struct Launch {
  DeviceCounts devices;
  // It has not been partitioned: its shapes are those of whole arrays, of which devices hold
  // shards.
  bool is_global = false;

  int64_t count() const { return devices.total(); }
};

// `given` is for how many devices there are arguments.
Launch LaunchOf(const Module& module, int64_t given);

}  // namespace xlatool::eval
