#include "isolate/shard_matching.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "eval/precision/rounding.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"
#include "shape/size.h"

namespace xlatool {
namespace {

// `holders` lists the partitions that hold each tile in turn.
eval::Tiling TilingOf(const Index& tiles, const Index& holders) {
  const int64_t partitions = std::ssize(holders);
  Sharding sharding{
      .mesh = std::make_shared<const Mesh>(Mesh{.sizes = {partitions}, .devices = holders})};
  Axes rest = {{1, partitions}};
  for (const int64_t count : tiles) sharding.dims.push_back(TakeMajor(rest, count));
  return {sharding, static_cast<int>(tiles.size()), partitions};
}

// Returns the sum of the absolute differences. Elements that are not finite add 0 if both are, and
// else more than any others.
double DistanceBetween(const eval::Tensor& a, const eval::Tensor& b) {
  constexpr double kMismatch = 1e100;
  const eval::Tensor left = eval::Dense(eval::AsReals(a)), right = eval::Dense(eval::AsReals(b));
  const double *x = left.As<double>(), *y = right.As<double>();
  double sum = 0;
  for (int64_t i = 0, count = left.count(); i < count; ++i) {
    if (std::isfinite(x[i]) && std::isfinite(y[i])) sum += std::abs(x[i] - y[i]);
    if (std::isfinite(x[i]) != std::isfinite(y[i])) sum += kMismatch;
  }
  return sum;
}

}  // namespace

std::optional<eval::Tiling> MatchShardsOrThrow(const eval::Tensor& whole,
                                               const eval::Tensors& shards) {
  const int64_t partitions = std::ssize(shards);
  const eval::Tensor& first = shards[0];
  if (first.type != whole.type || first.rank() != whole.rank() || first.count() == 0)
    return std::nullopt;
  Index tiles;
  for (int dim = 0; dim < whole.rank(); ++dim) {
    tiles.push_back(CeilDiv(whole.dims[dim], first.dims[dim]));
    if (tiles[dim] == 0 || CeilDiv(whole.dims[dim], tiles[dim]) != first.dims[dim])
      return std::nullopt;
  }
  const int64_t tile_count = Product(tiles), copies = partitions / tile_count;
  if (partitions % tile_count != 0) return std::nullopt;

  const eval::Tiling in_order = TilingOf(tiles, Sequence(0, partitions));
  std::vector<std::tuple<double, int64_t, int64_t>> matches;  // Distance, tile and partition.
  for (int64_t tile = 0; tile < tile_count; ++tile) {
    const eval::Tensor wanted = in_order.PartOf(whole, Unravel(tile, tiles));
    for (int64_t partition = 0; partition < partitions; ++partition) {
      const eval::Tensor unpadded = eval::Resized(shards[partition], wanted.dims);
      matches.emplace_back(DistanceBetween(wanted, unpadded), tile, partition);
    }
  }
  std::ranges::sort(matches);
  std::vector<Index> by_tile(tile_count);
  std::vector<bool> has_tile(partitions);
  for (const auto& [distance, tile, partition] : matches) {
    if (has_tile[partition] || std::ssize(by_tile[tile]) == copies) continue;
    has_tile[partition] = true;
    by_tile[tile].push_back(partition);
  }
  Index holders;
  for (const Index& group : by_tile) holders.insert(holders.end(), group.begin(), group.end());
  return TilingOf(tiles, holders);
}

}  // namespace xlatool
