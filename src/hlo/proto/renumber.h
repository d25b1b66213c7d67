// Instruction ids for compilers that predate 64-bit ones.

#pragma once

#include "hlo/ir/module.h"
#include "message/schema.h"

namespace xlatool {

// A copy of `message`, which holds `module`, in which instruction ids count through the whole
// module, as compilers with 32-bit ids need. The schedule and any buffer assignment follow.
absl::StatusOr<Bytes> RenumberIds(const Message& message, const Module& module);

}  // namespace xlatool
