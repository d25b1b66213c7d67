#include "answers/placed_arrays.h"

#include <algorithm>
#include <map>

#include "document/document.h"
#include "hlo/analysis/signature.h"
#include "hlo/ir/launch.h"
#include "hlo/sharding/device_counts.h"
#include "hlo/sharding/shardy.h"
#include "hlo/sharding/stated.h"
#include "hlo/text/sharding_text.h"
#include "proto/xla/hlo.pb.h"
#include "shape/leaves.h"
#include "shape/proto.h"
#include "shape/size.h"

namespace xlatool {
namespace {

// An argument or a result in one form of the program.
struct BoundaryArray {
  std::string name, label;
  const Shape* shape;
  std::optional<Sharding> sharding = {};
  bool is_predicted = false;
  std::optional<Sharding> likely_sharding = {};
};

using BoundaryArrays = std::vector<BoundaryArray>;

void AddBoundaryLeaves(const std::string& name, const Shape& shape, LeafShardings shardings,
                       BoundaryArrays& arrays) {
  size_t next = 0;
  ForEachLeaf(shape, [&](const Shape& leaf, const Index& path) {
    arrays.push_back({ElementName(name, path), "", &leaf, std::move(shardings[next++])});
  });
}

// Returns the arguments and results with the shardings that a partitioned module still states.
absl::StatusOr<BoundaryArrays> PartitionedBoundary(const Module& module) {
  const Computation& entry = module.entry_computation();
  const xla::HloModuleProto& header = *module.header;
  const Meshes meshes = ShardyMeshes(module);
  BoundaryArrays arrays;
  for (int number = 0; number < std::ssize(entry.parameters); ++number) {
    const Instruction& parameter = entry.instructions[entry.parameters[number]];
    ASSIGN_OR_RETURN(LeafShardings stated, StatedShardings(parameter, meshes));
    if (number < header.spmd_parameters_shardings_size()) {
      ASSIGN_OR_RETURN(stated,
                       ShardingsFromProto(header.spmd_parameters_shardings(number), stated.size()));
    }
    AddBoundaryLeaves(Cat("arg.", number), parameter.shape->shape, std::move(stated), arrays);
    if (!parameter.shape->shape.is_tuple()) arrays.back().label = ArgumentLabel(parameter);
  }
  LeafShardings results(LeavesOf(entry.result_shape()).size());
  if (header.has_spmd_output_sharding()) {
    ASSIGN_OR_RETURN(results, ShardingsFromProto(header.spmd_output_sharding(), results.size()));
  }
  AddBoundaryLeaves("result", entry.result_shape(), std::move(results), arrays);
  // Text does not state the shardings of results, but one in an argument's memory usually lies like
  // it.
  std::map<std::string, size_t> numbers;
  for (size_t i = 0; i < arrays.size(); ++i) numbers[arrays[i].name] = i;
  for (const auto& alias : header.input_output_alias().entries()) {
    const auto from = numbers.find(
        ElementName(Cat("arg.", alias.parameter_number()), ToIndex(alias.parameter_shape_index())));
    const auto to = numbers.find(ElementName("result", ToIndex(alias.output_shape_index())));
    if (from == numbers.end() || to == numbers.end()) continue;
    BoundaryArray& result = arrays[to->second];
    if (!result.sharding && result.shape->dims == arrays[from->second].shape->dims)
      result.likely_sharding = arrays[from->second].sharding;
  }
  return arrays;
}

BoundaryArrays PropagatedBoundary(const PropagatedModule& input) {
  const Computation& entry = input.module.entry_computation();
  const std::vector<ShardingOrigin>& origins = input.propagation.origins();
  BoundaryArrays arrays;
  const auto add = [&](const std::string& name, const Shape& shape, std::vector<Sharding> all) {
    const size_t first = arrays.size();
    AddBoundaryLeaves(name, shape, {all.begin(), all.end()}, arrays);
    for (size_t i = 0; i < all.size(); ++i) {
      const int32_t origin = all[i].origin;
      const bool is_stated = origin != MeshAxis::kNone && all[i].open_dims == 0;
      arrays[first + i].is_predicted = !is_stated;
      // Only the user's own words have the axes of size 1.
      if (is_stated) arrays[first + i].sharding = origins[origin].sharding;
    }
  };
  for (int64_t number = 0; const int32_t position : entry.parameters) {
    const Instruction& parameter = entry.instructions[position];
    add(Cat("arg.", number++), parameter.shape->shape,
        input.propagation.ShardingsOf({{input.module.entry, position}}));
    if (!parameter.shape->shape.is_tuple()) arrays.back().label = ArgumentLabel(parameter);
  }
  add("result", entry.result_shape(), input.propagation.ResultShardings());
  return arrays;
}

PlacedArray PlaceWhole(const BoundaryArray& array) {
  return {
      .name = array.name,
      .label = array.label,
      .whole = *array.shape,
      .sharding = array.sharding,
      .bytes_per_device = LeafBytes(ShardShape(*array.shape, array.sharding.value_or(Sharding()))),
      .is_predicted = array.is_predicted};
}

// Returns nothing if the sizes are too large to be true.
std::optional<Shape> WholeShapeOf(Shape shape, const Sharding& sharding) {
  for (size_t dim = 0; dim < shape.dims.size(); ++dim) {
    if (__builtin_mul_overflow(shape.dims[dim], PieceCount(sharding.AxesOf(dim)), &shape.dims[dim]))
      return std::nullopt;
  }
  return shape;
}

// The compiled program says how the array lies. `before`, the same array before partitioning, adds
// the names of axes, and the shardings that HLO text leaves out.
PlacedArray PlaceShard(const BoundaryArray& shard, const BoundaryArray* before,
                       int64_t partitions) {
  PlacedArray array{.name = shard.name,
                    .label = shard.label,
                    .sharding = shard.sharding,
                    .bytes_per_device = LeafBytes(*shard.shape)};
  if (partitions == 1) array.sharding = Sharding();
  if (!before || before->shape->rank() != shard.shape->rank()) {
    array.is_predicted = !array.sharding && shard.likely_sharding;
    if (array.is_predicted) array.sharding = shard.likely_sharding;
    if (array.sharding) array.whole = WholeShapeOf(*shard.shape, *array.sharding);
    return array;
  }
  array.whole = *before->shape;
  if (array.label.empty()) array.label = before->label;
  const Sharding expected = before->sharding.value_or(Sharding());
  if (ShardShape(*before->shape, expected).dims == shard.shape->dims &&
      SameSplit(expected, array.sharding.value_or(expected)))
    array.sharding = expected;
  if (!array.sharding && before->shape->dims == shard.shape->dims) array.sharding = Sharding();
  int64_t pieces = 1;
  for (size_t dim = 0; dim < shard.shape->dims.size(); ++dim) {
    if (shard.shape->dims[dim] > 0)
      pieces *= std::max<int64_t>(CeilDiv(before->shape->dims[dim], shard.shape->dims[dim]), 1);
  }
  array.copies = partitions / pieces;
  return array;
}

}  // namespace

std::string DeviceLayout::Text(const Sharding& sharding, int rank) const {
  if (const std::optional<Spec> spec = SpecOf(sharding, rank, mesh.get())) return SpecText(*spec);
  Sharding tiled{.dims = sharding.dims, .mesh = sharding.mesh};
  if (!tiled.mesh) tiled.mesh = std::make_shared<const Mesh>(Mesh{.sizes = {partitions}});
  std::string text;
  if (const auto proto = ShardingToProto(tiled)) AppendSharding(text, *proto, false);
  return text;
}

DeviceLayout DeviceLayoutOf(const Module& module, const Module* input) {
  Meshes meshes = ShardyMeshes(input ? *input : module);
  const DeviceCounts counts = ImpliedDeviceCounts(module);
  std::erase_if(meshes,
                [&](const auto& mesh) { return mesh->device_count() != counts.partitions; });
  DeviceLayout layout{counts.total(), counts.partitions};
  // JAX calls the first mesh that it meets "mesh", and numbers the others.
  if (!meshes.empty()) layout.mesh = meshes[0];
  return layout;
}

absl::StatusOr<std::vector<PlacedArray>> PlaceArrays(const Module* partitioned,
                                                     const PropagatedModule* input,
                                                     const DeviceLayout& layout,
                                                     const std::vector<std::string>& result_names) {
  const BoundaryArrays before = input ? PropagatedBoundary(*input) : BoundaryArrays();
  BoundaryArrays after;
  if (partitioned) {
    ASSIGN_OR_RETURN(after, PartitionedBoundary(*partitioned));
  }
  std::vector<PlacedArray> arrays;
  size_t results = 0;
  for (size_t i = 0; i < (partitioned ? after : before).size(); ++i) {
    const BoundaryArray* const earlier = after.size() == before.size() ? &before[i] : nullptr;
    PlacedArray array =
        partitioned ? PlaceShard(after[i], earlier, layout.partitions) : PlaceWhole(before[i]);
    if (array.is_result() && results++ < result_names.size())
      array.label = result_names[results - 1];
    const Shape& shape = *(partitioned ? after : before)[i].shape;
    if (!shape.is_array()) continue;
    if (array.sharding) {
      array.copies = std::max<int64_t>(layout.partitions / array.sharding->ShardCount(), 1);
      array.spec = SpecOf(*array.sharding, shape.rank(), layout.mesh.get());
    }
    arrays.push_back(std::move(array));
  }
  return arrays;
}

}  // namespace xlatool
