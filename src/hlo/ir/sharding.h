// Shardings in their normal form, and whether one fits a shape.

#pragma once

#include <optional>

#include "proto/xla/attributes.pb.h"
#include "shape/shape.h"

namespace xlatool {

// What a tiling over a single device becomes. XLA's two readers differ.
enum class OneDevice : uint8_t { kTiles, kReplicates };

// Checks a sharding and brings it to XLA's normal form: iota dimensions merged, subgroups sorted
// and merged, and a tiling that splits nothing turned into `{replicated}` or its like.
absl::Status Simplify(xla::OpSharding& sharding, OneDevice one_device);

// Whether a simplified sharding fits the shape and, if that is known, the count of devices.
absl::Status CheckSharding(const xla::OpSharding& sharding, const Shape& shape,
                           std::optional<int64_t> devices);

// One sharding given for a tuple stands for each of its leaves.
void SpreadOverTuple(xla::OpSharding& sharding, const Shape& shape);

}  // namespace xlatool
