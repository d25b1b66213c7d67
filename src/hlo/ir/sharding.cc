#include "hlo/ir/sharding.h"

#include <algorithm>

#include "hlo/ir/devices.h"
#include "shape/proto.h"
#include "shape/size.h"

namespace xlatool {
namespace {

using xla::OpSharding;

void MakeUntiled(OpSharding& sharding, int type) {
  sharding.set_type(static_cast<OpSharding::Type>(type));
  sharding.clear_tile_assignment_dimensions();
  sharding.clear_tile_assignment_devices();
  sharding.clear_iota_reshape_dims();
  sharding.clear_iota_transpose_perm();
  sharding.clear_last_tile_dims();
  sharding.clear_replicate_on_last_tile_dim();
}

// Leaves one trailing dimension for each kind of subgroup that has more than one device.
absl::Status MergeSubgroups(DeviceArray& devices, Index& kinds) {
  const size_t data_rank = devices.dims.size() - kinds.size();
  Index order = Sequence(0, static_cast<int64_t>(data_rank)), merged_kinds;
  Index dims(devices.dims.begin(), devices.dims.begin() + static_cast<ptrdiff_t>(data_rank));
  for (const int kind :
       {OpSharding::MAXIMAL, OpSharding::TUPLE, OpSharding::OTHER, OpSharding::MANUAL,
        OpSharding::UNREDUCED, OpSharding::REPLICATED, OpSharding::UNKNOWN}) {
    int64_t size = 1;
    for (size_t i = 0; i < kinds.size(); ++i) {
      if (kinds[i] != kind) continue;
      order.push_back(static_cast<int64_t>(data_rank + i));
      size *= devices.dims[data_rank + i];
    }
    if (size == 1) continue;
    dims.push_back(size);
    merged_kinds.push_back(kind);
  }
  if (order.size() != devices.dims.size()) return Error("last_tile_dims has an unknown kind");
  RETURN_IF_ERROR(devices.Transpose(order));
  devices.dims = std::move(dims);
  kinds = std::move(merged_kinds);
  return absl::OkStatus();
}

absl::Status SimplifyTiling(OpSharding& sharding, OneDevice one_device) {
  DeviceArray devices{
      ToIndex(sharding.tile_assignment_dimensions()),
      {ToIndex(sharding.iota_reshape_dims()), ToIndex(sharding.iota_transpose_perm())},
      ToIndex(sharding.tile_assignment_devices())};
  Index kinds = ToIndex(sharding.last_tile_dims());
  if (sharding.replicate_on_last_tile_dim()) kinds.push_back(OpSharding::REPLICATED);
  const std::optional<int64_t> count = DeviceCount(devices.dims);
  if (devices.list.empty()) {
    ASSIGN_OR_RETURN(devices.iota, Simplify(devices.iota, count));
  } else if (count != static_cast<int64_t>(devices.list.size())) {
    return Error("the ", devices.list.size(), " devices do not fill the dimensions before them");
  }
  if (count == 1 && one_device == OneDevice::kReplicates) {
    MakeUntiled(sharding, OpSharding::REPLICATED);
    return absl::OkStatus();
  }
  if (devices.dims.empty() || kinds.size() > devices.dims.size())
    return Error("a tiled sharding has too few dimensions");
  const bool splits_data =
      Product(std::span(devices.dims).first(devices.dims.size() - kinds.size())) > 1;
  if (count > 1) RETURN_IF_ERROR(MergeSubgroups(devices, kinds));
  if (!splits_data && !kinds.empty() && std::equal(kinds.begin() + 1, kinds.end(), kinds.begin()) &&
      kinds[0] != OpSharding::MAXIMAL && kinds[0] != OpSharding::OTHER) {
    MakeUntiled(sharding, static_cast<int>(kinds[0]));
    return absl::OkStatus();
  }
  const bool replicates = !kinds.empty() && kinds.back() == OpSharding::REPLICATED;
  if (replicates) RETURN_IF_ERROR(devices.SortGroups());
  sharding.set_replicate_on_last_tile_dim(replicates && kinds.size() == 1);
  Assign(sharding.mutable_last_tile_dims(),
         sharding.replicate_on_last_tile_dim() ? Index() : kinds);
  Assign(sharding.mutable_tile_assignment_dimensions(), devices.dims);
  Assign(sharding.mutable_tile_assignment_devices(), devices.list);
  Assign(sharding.mutable_iota_reshape_dims(), devices.iota.reshape);
  Assign(sharding.mutable_iota_transpose_perm(), devices.iota.permutation);
  return absl::OkStatus();
}

absl::Status CheckDevices(const OpSharding& sharding, std::optional<int64_t> devices) {
  Index listed = ToIndex(sharding.tile_assignment_devices());
  std::ranges::sort(listed);
  if (const auto twice = std::ranges::adjacent_find(listed); twice != listed.end())
    return Error("it has device ", *twice, " twice");
  if (devices && !listed.empty() && listed.back() >= *devices)
    return Error("it has device ", listed.back(), ", but there are ", *devices, " partitions");
  return absl::OkStatus();
}

absl::Status CheckLeafSharding(const OpSharding& sharding, const Shape& shape,
                               std::optional<int64_t> devices) {
  if (sharding.has_named_sharding() || shape.type->category == Category::kToken)
    return absl::OkStatus();
  if (sharding.type() == OpSharding::TUPLE) return Error("it is a tuple's, but the shape is none");
  RETURN_IF_ERROR(CheckDevices(sharding, devices));
  if (sharding.type() != OpSharding::OTHER) return absl::OkStatus();
  const Index tiles = ToIndex(sharding.tile_assignment_dimensions());
  const int subgroups =
      sharding.last_tile_dims_size() + (sharding.replicate_on_last_tile_dim() ? 1 : 0);
  const int64_t tiled_rank = std::ssize(tiles) - subgroups;
  if (shape.is_array() && tiled_rank != shape.rank())
    return Error("it tiles ", Count(tiled_rank, "dimension"), ", but the shape has ", shape.rank());
  if (devices && Product(tiles) != *devices)
    return Error("it has ", Product(tiles), " devices, but there are ", *devices, " partitions");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSharding(const OpSharding& sharding, const Shape& shape,
                           std::optional<int64_t> devices) {
  if (!shape.is_tuple()) return CheckLeafSharding(sharding, shape, devices);
  std::vector<const Shape*> leaves;
  ForEachLeaf(shape, [&](const Shape& leaf, const Index&) { leaves.push_back(&leaf); });
  if (leaves.empty()) return absl::OkStatus();
  if (sharding.tuple_shardings_size() != std::ssize(leaves))
    return Error("it has ", Count(sharding.tuple_shardings_size(), "element"),
                 ", but the shape has ", leaves.size());
  for (int i = 0; i < sharding.tuple_shardings_size(); ++i)
    RETURN_IF_ERROR(CheckLeafSharding(sharding.tuple_shardings(i), *leaves[i], devices));
  return absl::OkStatus();
}

absl::Status Simplify(OpSharding& sharding, OneDevice one_device) {
  if (sharding.has_named_sharding()) return absl::OkStatus();
  for (OpSharding& element : *sharding.mutable_tuple_shardings())
    RETURN_IF_ERROR(Simplify(element, one_device));
  if (!OpSharding::Type_IsValid(sharding.type()))
    return Error("the sharding type ", sharding.type(), " is unknown");
  if (sharding.type() == OpSharding::MAXIMAL && sharding.tile_assignment_devices_size() != 1)
    return Error("a maximal sharding takes one device");
  return sharding.type() == OpSharding::OTHER ? SimplifyTiling(sharding, one_device)
                                              : absl::OkStatus();
}

void SpreadOverTuple(OpSharding& sharding, const Shape& shape) {
  if (!shape.is_tuple() || sharding.type() == OpSharding::TUPLE) return;
  OpSharding tuple;
  tuple.set_type(OpSharding::TUPLE);
  ForEachLeaf(shape, [&](const Shape&, const Index&) { *tuple.add_tuple_shardings() = sharding; });
  if (tuple.tuple_shardings().empty()) *tuple.add_tuple_shardings() = sharding;
  sharding = std::move(tuple);
}

}  // namespace xlatool
