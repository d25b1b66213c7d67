#include "hlo/ir/launch.h"

#include <algorithm>

#include "core/number_text.h"
#include "proto/xla/hlo.pb.h"
#include "shape/proto.h"

namespace xlatool {

xla::ProgramShapeProto EntryLayout(const Module& module) {
  if (module.header->has_host_program_shape()) return module.header->host_program_shape();
  const Computation& entry = module.entry_computation();
  xla::ProgramShapeProto layout;
  for (const int32_t parameter : entry.parameters) {
    layout.add_parameter_names(Cat("p", layout.parameters_size()));
    ShapeToProto(entry.instructions[parameter].shape->shape, *layout.add_parameters());
  }
  ShapeToProto(entry.result_shape(), *layout.mutable_result());
  return layout;
}

DeviceCounts DeviceCountsOf(const Module& module) {
  const xla::DeviceAssignmentProto& assignment = module.header->device_assignment();
  DeviceCounts counts{std::max(assignment.replica_count(), 1),
                      std::max(assignment.computation_count(), 1)};
  for (const auto& [name, value] : module.header_attributes) {
    const int64_t count = std::max<int64_t>(ParseInteger(value).value_or(1), 1);
    if (name == "replica_count") counts.replicas = count;
    if (name == "num_partitions") counts.partitions = count;
  }
  return counts;
}

bool IsPartitioned(const Module& module) {
  return module.header->has_spmd_output_sharding() ||
         !module.header->spmd_parameters_shardings().empty() || module.is_scheduled ||
         module.entry_computation().name.ends_with("_spmd");
}

bool IsOptimized(const Module& module) {
  return module.is_scheduled || std::ranges::count(FusedComputations(module), true) > 0;
}

int64_t DevicesToSplitAmong(const Module& module) {
  return IsPartitioned(module) ? 1 : DeviceCountsOf(module).partitions;
}

Index AssignedDevices(const Module& module) {
  Index ids;
  for (const auto& partition : module.header->device_assignment().computation_devices())
    ids.insert(ids.end(), partition.replica_device_ids().begin(),
               partition.replica_device_ids().end());
  return ids;
}

}  // namespace xlatool
