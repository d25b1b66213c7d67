// Spells out a collective's groups from any of XLA's notations: a list, an iota or mesh axes.

#pragma once

#include <vector>

#include "hlo/ir/attributes.h"

namespace xla {
class MeshProto;
}  // namespace xla

namespace xlatool {

// Row-major. `sizes` are those of the mesh's axes.
absl::StatusOr<Index> DevicesOfMesh(const xla::MeshProto& mesh, const Index& sizes);

absl::StatusOr<std::vector<Index>> ListReplicaGroups(const xla::HloInstructionProto& proto);

}  // namespace xlatool
