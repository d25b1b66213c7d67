#pragma once

#include <string>

#include "core/scanner.h"
#include "proto/xla/attributes.pb.h"
#include "shape/shape.h"

namespace xlatool {

// The result is simplified.
void ReadSharding(Scanner& in, xla::OpSharding& sharding);
void AppendSharding(std::string& out, const xla::OpSharding& sharding, bool with_metadata);

// Checks a sharding and brings it to XLA's normal form: iota dimensions merged, subgroups sorted
// and merged, and a tiling that splits nothing turned into `{replicated}` or its like.
// XLA also takes a tiling over one device as replicated, but only `from_proto`.
absl::Status Simplify(xla::OpSharding& sharding, bool from_proto);

// One sharding given for a tuple stands for each of its leaves.
void SpreadOverTuple(xla::OpSharding& sharding, const Shape& shape);

}  // namespace xlatool
