// Which part of an array each partition holds, whichever of XLA's notations states that.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "eval/tensor/tensor.h"
#include "hlo/analysis/shardy.h"
#include "hlo/ir/module.h"

namespace xlatool::eval {

class Tiling {
 public:
  // These fail unless the sharding fits the rank and the number of partitions.
  Tiling(const xla::OpSharding& sharding, int rank, int64_t partitions);
  Tiling(const MeshSharding& sharding, int rank, int64_t partitions);

  // Splits only as far as `part` is smaller than `whole`. In a region that is manual along some
  // axes, those come first.
  void Coarsen(const Index& whole, const Index& part);

  // The sets of partitions that hold one copy of the array between them.
  std::vector<Index> Copies() const;
  // The tile's place in row-major order.
  int64_t TileOf(int64_t partition) const;

  // An uneven tile is filled up with zeros.
  Tensor ShardOf(const Tensor& whole, int64_t partition) const;
  // From the shards of one copy, as Copies lists them.
  Tensor Assemble(std::span<const Tensor> shards, const Index& whole) const;

 private:
  struct Holding {
    Index tile, copy;
  };

  void Replicate(int rank, int64_t partitions);
  Holding& HoldingOf(int64_t partition);
  Index ShardSizes(const Index& whole) const;
  Tensor PartOf(const Tensor& whole, const Index& tile) const;

  Index tiles_;                    // How many there are along each dimension.
  std::vector<Holding> holdings_;  // By partition.
};

// One for each leaf of the shape, or nothing where the sharding is unknown.
std::vector<std::optional<Tiling>> TilingsOf(const xla::OpSharding& sharding, const Shape& shape,
                                             int64_t partitions);

// From an instruction's `sharding`, else from the Shardy sharding in its frontend attributes. One
// for each leaf of its shape, or nothing where it has none.
std::vector<std::optional<Tiling>> TilingsOf(const Module& module, const Instruction& instruction,
                                             int64_t partitions);

}  // namespace xlatool::eval
