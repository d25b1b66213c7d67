// Edits that drop what says how a program is run, and not what it computes.

#pragma once

#include <cstdint>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

enum class StripKind : uint8_t {
  kDeadCode,
  kDonation,
  kSchedule,     // Includes the control dependencies.
  kAnnotations,  // Frontend attributes, backend configs and the like.
  kShardings,
  kDevices,  // Leaves one device.
  kLayouts,
};

// Custom calls and fusions keep their attributes, which say what they are.
Edited StripOrThrow(const Module& module, StripKind extra);

}  // namespace xlatool::reduce
