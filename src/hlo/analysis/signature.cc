#include "hlo/analysis/signature.h"

#include "core/number_text.h"
#include "hlo/analysis/shardy.h"
#include "hlo/analysis/source.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/attributes.h"

namespace xlatool {
namespace {

std::string ShardingOf(const Module& module, const Instruction& parameter) {
  xla::HloInstructionProto proto;
  if (parameter.attributes.empty() ||
      !LoadAttributes({module, module.entry_computation(), parameter}, proto).ok())
    return "";
  std::string text;
  const auto& attributes = proto.frontend_attributes().map();
  const auto named = attributes.find(std::string(kShardySharding));
  // JAX gives a mesh without axes to an array that lies on one device.
  if (named != attributes.end() && !Contains(named->second, "@empty_mesh"))
    text = PartitionSpec(named->second);
  if (text.empty() && proto.has_sharding()) AppendSharding(text, proto.sharding(), false);
  return text;
}

}  // namespace

std::string Argument::Title() const {
  return label.empty() ? Cat("argument ", number) : Cat("argument ", number, " (", label, ")");
}

std::string_view ArgumentLabel(const Instruction& parameter) {
  const std::string_view name = OpNameOf(parameter);
  return name == "XLA_Args" || name == "xla__device_data" ? "" : name;
}

std::string ArgumentName(const Module& module, int64_t number) {
  const Computation& entry = module.entry_computation();
  const std::string_view label = ArgumentLabel(entry.instructions[entry.parameters[number]]);
  return label.empty() ? Cat("arg.", number) : std::string(label);
}

std::vector<Argument> ArgumentsOf(const Module& module) {
  const Computation& entry = module.entry_computation();
  std::vector<Argument> arguments;
  for (const int32_t position : entry.parameters) {
    const Instruction& parameter = entry.instructions[position];
    arguments.push_back({parameter.parameter_number, ArgumentLabel(parameter),
                         &parameter.shape->shape, ShardingOf(module, parameter)});
  }
  const auto mark_donated = [&](const auto& entries) {
    for (const auto& donation : entries) {
      const int64_t number = donation.parameter_number();
      if (number >= 0 && number < std::ssize(arguments)) arguments[number].is_donated = true;
    }
  };
  mark_donated(module.header->input_output_alias().entries());
  mark_donated(module.header->buffer_donor().entries());
  return arguments;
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

Index AssignedDevices(const Module& module) {
  Index ids;
  for (const auto& partition : module.header->device_assignment().computation_devices())
    ids.insert(ids.end(), partition.replica_device_ids().begin(),
               partition.replica_device_ids().end());
  return ids;
}

}  // namespace xlatool
