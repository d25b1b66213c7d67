// Edits that drop what says how a program is run, and not what it computes.

#pragma once

#include <cstdint>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

enum class Extra : uint8_t {
  kDeadCode,
  kDonation,
  kSchedule,  // With the control dependencies.
  kNotes,     // Of the framework and the backend.
  kShardings,
  kDevices,  // All but one.
  kLayouts,
};

// Custom calls and fusions keep their attributes, which say what they are.
Edited Strip(const Module& module, Extra extra);

}  // namespace xlatool::reduce
