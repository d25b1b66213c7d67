// Shardy's meshes and shardings, which frontend attributes hold as MLIR text.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/module.h"

namespace xlatool {

inline constexpr std::string_view kShardyMeshes = "xla.sdy.meshes";
inline constexpr std::string_view kShardySharding = "xla.sdy.sharding";

struct NamedMesh {
  std::vector<std::string> axes;
  Index sizes;
  Index devices;  // Row-major. Empty if they count from 0.
  std::string name;

  // "data=4, model=2"
  std::string ToString() const;
  // Whether its sizes are positive, and it lists as many devices as they make, or none.
  bool is_whole() const;
};

// `#sdy.mesh<["data"=4]>`
absl::StatusOr<NamedMesh> ParseMesh(std::string_view text);

// The module's meshes that have axes. What cannot be read is left out.
std::vector<NamedMesh> ShardyMeshes(const Module& module);

// An axis of a mesh, or `size` of its devices that follow a first factor of `before`.
struct AxisPart {
  int64_t axis, before, size;
};

struct MeshSharding {
  NamedMesh mesh;
  std::vector<std::vector<AxisPart>> dims;  // What splits each, the major part first.
};

// A `#sdy.sharding<...>`, or all in a `#sdy.sharding_per_value<[...]>`.
absl::StatusOr<std::vector<MeshSharding>> ParseShardings(std::string_view text,
                                                         const std::vector<NamedMesh>& meshes);

// `#sdy.sharding<@mesh, [{"data"}, {}]>` as JAX spells it: `P('data', None)`.
// Empty if the text is anything else.
std::string PartitionSpec(std::string_view sharding);

}  // namespace xlatool
