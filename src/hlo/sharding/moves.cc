#include "hlo/sharding/moves.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "hlo/flow/trips.h"
#include "hlo/sharding/graph.h"
#include "shape/size.h"

namespace xlatool {
namespace {

// Each axis can have an origin of its own. A move keeps only this many for each of its shardings.
constexpr size_t kMostOriginsOfSharding = 2;

void AddOrigin(int32_t origin, std::vector<int32_t>& origins) {
  if (origin != MeshAxis::kNone && origins.size() < kMostOriginsOfSharding &&
      std::ranges::count(origins, origin) == 0)
    origins.push_back(origin);
}

void AddOrigins(const Axes& axes, std::vector<int32_t>& origins) {
  for (const MeshAxis& axis : axes) AddOrigin(axis.origin, origins);
}

// Returns the axes of `own` that follow the run with which `other` starts too.
Axes AxesBeyond(Axes own, const Axes& other) {
  TakeMajor(own, PieceCount(CommonMajor(own, other)));
  return own;
}

double ShardBytesOf(const Shape& whole, const Sharding& sharding) {
  return static_cast<double>(LeafBytes(whole)) / static_cast<double>(sharding.ShardCount());
}

// Returns the share of an array that a device lacks if it has one piece along the axes.
double MissingShare(const Axes& axes) { return 1 - 1 / static_cast<double>(PieceCount(axes)); }

class MoveFinder {
 public:
  MoveFinder(const ShardingGraph& graph, CallTree& calls)
      : graph_(graph), module_(calls.module()), counts_(calls) {}

  std::vector<Move> Find() {
    for (const ShardingGraph::Link& link : graph_.links) {
      if (!graph_.IsAnySplit(link)) continue;
      const std::span<const int32_t> ids = graph_.Ids(link.arrays);
      const size_t operands = link.rule->operand_count;
      const Partitioning work = graph_.PartitioningOf(link);
      for (size_t i = 0; i < operands; ++i) AddOperandReshard(link, work, i);
      if (!work.crossed.empty() && operands < ids.size()) AddCrossing(link, work);
      for (size_t i = 0; i < work.results.size(); ++i) {
        const int32_t id = ids[operands + i];
        if (!work.partial.empty()) AddSum(link, work, i);
        AddReshard(NewMove(Move::Kind::kReshard, link, id, work.results[i], LieOf(id)), work);
      }
    }
    return std::move(moves_);
  }

 private:
  using Link = ShardingGraph::Link;

  const Sharding& LieOf(int32_t id) const { return graph_.arrays[id].sharding; }

  Move NewMove(Move::Kind kind, const Link& link, int32_t id, Sharding from, Sharding to) {
    const ShardingGraph::ArrayFacts& facts = graph_.facts[id];
    // What a loop's body returns moves in each iteration, although its user is the loop.
    const double runs = std::max(counts_.Inside(link.where.caller).runs,
                                 counts_.Inside(facts.producer.caller).runs);
    return {.kind = kind,
            .user = link.where,
            .producer = facts.producer,
            .shape = facts.shape,
            .from = std::move(from),
            .to = std::move(to),
            .runs = runs};
  }

  void AddOperandReshard(const Link& link, const Partitioning& work, size_t number) {
    const int32_t id = graph_.Ids(link.arrays)[number];
    const Sharding& needed = work.operands[number];
    if (graph_.facts[id].is_made_per_use || SameSplit(LieOf(id), needed)) return;
    // Users that need an array in the same way share one reshard.
    std::vector<Sharding>& made = reshards_[{id, link.where.caller}];
    if (std::ranges::any_of(made, [&](const Sharding& other) { return SameSplit(other, needed); }))
      return;
    made.push_back(needed);
    Move move = NewMove(Move::Kind::kReshard, link, id, LieOf(id), needed);
    const Site site = SiteOf(module_, link.where.place);
    if (site.instruction.operands.size() == link.rule->operand_count &&
        site.operand_shape(number).is_array() && !RunsCallees(site.instruction))
      move.operand = static_cast<int32_t>(number);
    AddReshard(std::move(move), work);
  }

  void AddReshard(Move move, const Partitioning& work) {
    Axes displacing;
    for (size_t dim = 0; dim < move.from.dims.size(); ++dim) {
      const Axes lost = AxesBeyond(move.from.dims[dim], move.to.AxesOf(dim));
      Extend(move.axes, lost);
      if (!lost.empty()) Extend(displacing, AxesBeyond(move.to.AxesOf(dim), move.from.dims[dim]));
    }
    // To split an array further, each device just drops a part of it.
    if (move.axes.empty()) return;
    AddOrigins(move.axes, move.origins);
    AddOrigins(Within(move.to.AllAxes(), move.axes), move.rivals);
    AddOrigins(displacing, move.rivals);
    // The axes may be gone because the operation uses them for another dimension.
    if (move.rivals.empty()) {
      for (const Sharding& result : work.results)
        AddOrigins(Within(result.AllAxes(), move.axes), move.rivals);
      AddOrigins(Within(work.partial, move.axes), move.rivals);
    }
    if (move.rivals.empty()) AddOrigin(move.to.origin, move.rivals);
    move.bytes = ShardBytesOf(*move.shape, move.to) * MissingShare(move.axes);
    Extend(move.axes, Without(Within(displacing, move.from.AllAxes()), move.axes));
    moves_.push_back(std::move(move));
  }

  void AddSum(const Link& link, const Partitioning& work, size_t number) {
    const int32_t id = graph_.Ids(link.arrays)[work.operands.size() + number];
    Move move = NewMove(Move::Kind::kSum, link, id, work.results[number], LieOf(id));
    move.axes = work.partial;
    for (size_t i = 0; i < work.operands.size(); ++i) {
      const Sharding& own = LieOf(graph_.Ids(link.arrays)[i]);
      for (size_t dim = 0; dim < own.dims.size(); ++dim) {
        const Axes summed = Within(work.operands[i].AxesOf(dim), move.axes);
        AddOrigins(Within(own.dims[dim], summed), i == 0 ? move.origins : move.rivals);
      }
    }
    // The sums are scattered, and then gathered along the axes that the result does not keep.
    move.bytes =
        ShardBytesOf(*move.shape, move.from) * MissingShare(move.axes) +
        ShardBytesOf(*move.shape, move.to) * MissingShare(Without(move.axes, move.to.AllAxes()));
    moves_.push_back(std::move(move));
  }

  void AddCrossing(const Link& link, const Partitioning& work) {
    const std::span<const int32_t> ids = graph_.Ids(link.arrays);
    if (work.operands.empty() || graph_.facts[ids[0]].is_made_per_use) return;
    Move move = NewMove(Move::Kind::kCrossing, link, ids[0], work.operands[0], work.operands[0]);
    move.axes = work.crossed;
    AddOrigins(Within(LieOf(ids[0]).AllAxes(), move.axes), move.origins);
    AddOrigins(move.axes, move.origins);
    const Index& after = graph_.facts[ids[work.operands.size()]].shape->dims;
    const bool reverses = module_.At(link.where.place).op() == Op::kReverse;
    for (size_t dim = 0; dim < std::min(move.from.dims.size(), after.size()); ++dim) {
      if (!Overlap(move.from.dims[dim], move.axes) || move.shape->dims[dim] <= 0) continue;
      const auto size = static_cast<double>(move.shape->dims[dim]);
      const auto new_size = static_cast<double>(after[dim]);
      const double shift = std::max(std::min({std::abs(size - new_size), size, new_size}), 1.0);
      const double shard_size = size / static_cast<double>(PieceCount(move.from.dims[dim]));
      const double share = reverses ? 1 : std::min(shift / shard_size, 1.0);
      move.bytes += ShardBytesOf(*move.shape, move.from) * share;
    }
    moves_.push_back(std::move(move));
  }

  const ShardingGraph& graph_;
  const Module& module_;
  RunCounts counts_;
  std::vector<Move> moves_;
  absl::flat_hash_map<std::pair<int32_t, const Where*>, std::vector<Sharding>> reshards_;
};

}  // namespace

std::vector<Move> MovesIn(const ShardingGraph& graph, CallTree& calls) {
  return MoveFinder(graph, calls).Find();
}

}  // namespace xlatool
