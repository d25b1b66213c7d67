// Modules as HloModuleProto.

#pragma once

#include "hlo/module.h"

namespace xlatool {

// Large constants stay where they are in `proto`.
absl::StatusOr<Module> ReadModuleProto(const Bytes& proto);

}  // namespace xlatool
