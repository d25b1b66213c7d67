// Spells out a collective's groups from any of XLA's notations: a list, an iota or mesh axes.

#pragma once

#include <vector>

#include "hlo/ir/attributes.h"

namespace xlatool {

absl::StatusOr<std::vector<Index>> ListReplicaGroups(const xla::HloInstructionProto& proto);

}  // namespace xlatool
