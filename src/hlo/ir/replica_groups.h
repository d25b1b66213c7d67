// Spells out a collective's groups from any of XLA's notations: a list, an iota or mesh axes.

#pragma once

#include <vector>

#include "hlo/ir/attributes.h"

namespace xla {
class MeshProto;
}  // namespace xla

namespace xlatool {

Index AxisSizes(const xla::MeshProto& mesh);

// Row-major.
absl::StatusOr<Index> DevicesOfMesh(const xla::MeshProto& mesh);

absl::StatusOr<std::vector<Index>> ListReplicaGroups(const xla::HloInstructionProto& proto);

}  // namespace xlatool
