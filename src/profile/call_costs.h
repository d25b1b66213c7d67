// Works out which flops and bytes belong to the time of each instruction in a profile.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "profile/times.h"

namespace xlatool {

// What the events of one instruction tell beyond its InstructionTime.
struct CallRecord {
  DeviceKind device = DeviceKind::kCpu;
  Activity activity = Activity::kCompute;
  StatedOp stated;
  StatedCost stated_cost;
  double whole_calls = 0;  // As in CallCount.
  // On a TPU, the events of an async operation only start it and wait for it.
  bool is_async_part = false;
  // These are set for the end of such an operation. `flights` is as in SubjectSums.
  std::optional<size_t> start;
  int64_t flights = 0;
};

// Sets the costs of the instructions and the runs of the programs. `records` is parallel to the
// instructions.
void AddCosts(std::span<const CallRecord> records, ProfileTimes& times);

}  // namespace xlatool
