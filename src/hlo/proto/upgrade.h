// Brings the attributes in a proto of any release to the form that XLA gives them on loading.

#pragma once

#include <string>
#include <string_view>

#include "hlo/ir/module.h"

namespace xlatool {

// An OriginalValueProto in today's structure.
std::string UpgradeOrigin(std::string_view wire);

// Those that cannot be upgraded get a defect, so that the rest of the module stays of use.
void UpgradeAttributes(Module& module);

}  // namespace xlatool
