// How one array lies on the devices.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hlo/ir/opcodes.h"
#include "hlo/sharding/axes.h"
#include "hlo/sharding/mesh.h"
#include "shape/shape.h"

namespace xlatool {

struct Sharding {
  static constexpr size_t kMostOpenDims = 64;

  // The axes that split each dimension. With no entry at all, an array of any rank is replicated.
  std::vector<Axes> dims = {};
  // A bit for each dimension to which propagation may add axes.
  uint64_t open_dims = 0;
  // Propagation must not add these.
  Axes replicated = {};
  // Along these axes each device holds a partial result, and `reduction` combines those.
  Axes unreduced = {};
  Op reduction = Op::kAdd;
  // It names the axes and orders the devices. It is null if neither is needed.
  std::shared_ptr<const Mesh> mesh = nullptr;
  // Where the user stated this sharding, as an index into Propagation::origins.
  int32_t origin = MeshAxis::kNone;

  bool is_open(size_t dim) const { return dim < kMostOpenDims && (open_dims >> dim & 1) != 0; }
  void Open(size_t dim) {
    if (dim < kMostOpenDims) open_dims |= uint64_t{1} << dim;
  }
  // Returns the axes of a dimension, or none if there is no entry for it.
  const Axes& AxesOf(size_t dim) const;
  // Returns the axes of all dimensions.
  Axes AllAxes() const;
  int64_t ShardCount() const { return PieceCount(AllAxes()); }
};

// Whether each device holds the same elements under both.
bool SameSplit(const Sharding& a, const Sharding& b);

// Returns the shape of one device's part of an array. An uneven part is padded, as XLA does.
Shape ShardShape(const Shape& whole, const Sharding& sharding);

// The names of the axes of each dimension, as in JAX's PartitionSpec.
using Spec = std::vector<std::vector<std::string>>;

// Uses the sharding's own mesh if that has names, and otherwise `mesh`, which may be null. Returns
// nothing if the axes cannot be named.
std::optional<Spec> SpecOf(const Sharding& sharding, int rank, const Mesh* mesh);

// Returns a text such as `P('data', None)`.
std::string SpecText(const Spec& spec, uint64_t open_dims = 0);

}  // namespace xlatool
