#include "hlo/transform/extract.h"

#include <deque>
#include <map>

#include "hlo/analysis/shardy.h"
#include "hlo/ir/builder.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/launch.h"
#include "hlo/ir/order.h"
#include "hlo/ir/stack_frames.h"
#include "shape/proto.h"

namespace xlatool {
namespace {

// How many operand edges each instruction is from `target`, or -1 if it is more than depth + 1.
// The steps of one async operation cannot be parted, so they count as one.
std::vector<int64_t> Distances(const Computation& computation, int32_t target, int64_t depth) {
  std::vector<int64_t> distances(computation.instructions.size(), -1);
  distances[target] = 0;
  for (std::deque<int32_t> pending = {target}; !pending.empty();) {
    const int32_t position = pending.front();
    pending.pop_front();
    const Instruction& user = computation.instructions[position];
    for (size_t i = 0; i < user.operands.size() && distances[position] <= depth; ++i) {
      const bool continues =
          i == 0 && (user.opcode->Is(Opcode::kEnds) || user.op() == Op::kAsyncUpdate);
      int64_t& distance = distances[user.operands[i]];
      if (distance >= 0 && distance <= distances[position] + !continues) continue;
      distance = distances[position] + !continues;
      continues ? pending.push_front(user.operands[i]) : pending.push_back(user.operands[i]);
    }
  }
  return distances;
}

// What takes the place of a value whose computation is cut off.
int32_t AddStandIn(const Instruction& original, ComputationBuilder& entry) {
  // A token cannot be passed in.
  const bool is_token = original.shape->shape.type->category == Category::kToken;
  const int32_t position = is_token ? entry.Add({.name = original.name,
                                                 .opcode = &OpcodeOf(Op::kAfterAll),
                                                 .shape = original.shape})
                                    : entry.AddParameter(original.name, original.shape);
  entry.Edit(position).metadata = original.metadata;
  return position;
}

ComputationBuilder CutOut(const Computation& from, int32_t target, int64_t depth) {
  const std::vector<int64_t> distances = Distances(from, target, depth);
  ComputationBuilder entry(from);
  std::vector<ComputationBuilder::Replacement> cuts;
  std::vector<int32_t> order = from.parameters;
  for (const int32_t position : PostOrder(from)) {
    const Instruction& instruction = from.instructions[position];
    if (instruction.op() == Op::kParameter) continue;
    const bool is_cut = distances[position] > depth;
    order.push_back(is_cut ? AddStandIn(instruction, entry) : position);
    if (is_cut) cuts.push_back({position, order.back()});
  }
  entry.ReplaceUses(cuts);
  entry.SetRoot(target);
  entry.SetThread({});
  entry.Prune(std::move(order));
  return entry;
}

// Leaves in the header only the frames that the module uses, and the meshes.
void MakeSelfContained(ModuleBuilder& builder) {
  Module& module = builder.module();
  const UsedFrames frames(module);
  for (Computation& computation : module.computations) {
    for (Instruction& instruction : computation.instructions) {
      Metadata metadata = DecodeMetadata(instruction.metadata);
      if (frames.NewId(metadata.stack_frame_id) != metadata.stack_frame_id || metadata.payload_id) {
        metadata.stack_frame_id = frames.NewId(metadata.stack_frame_id);
        ResolvePayload(module, metadata);
        instruction.metadata = module.storage->Keep(EncodeMetadata(metadata));
      }
    }
  }
  xla::HloModuleProto header;
  if (!frames.tables().stack_frames().empty())
    *header.mutable_stack_frame_index() = frames.tables();
  // Shardy's meshes are here, and shardings refer to them.
  for (const auto& entry : module.header->frontend_attributes().map()) {
    if (entry.first == kShardyMeshes)
      (*header.mutable_frontend_attributes()->mutable_map())[entry.first] = entry.second;
  }
  builder.header() = std::move(header);
}

// Where a part of the old entry's result lies in the value of `target`, if it is made there.
std::optional<Index> PathWithin(const Computation& entry, Index path, int32_t target) {
  for (int32_t position = entry.root; position != target;) {
    const Instruction& instruction = entry.instructions[position];
    int64_t operand = 0;
    if (instruction.op() == Op::kGetTupleElement) {
      path.insert(path.begin(), instruction.attributes.tuple_index());
    } else if (instruction.op() == Op::kTuple && !path.empty()) {
      operand = path[0];
      path.erase(path.begin());
    } else {
      return std::nullopt;
    }
    if (operand < 0 || operand >= std::ssize(instruction.operands)) return std::nullopt;
    position = instruction.operands[operand];
  }
  return path;
}

// A donated argument that is still there keeps its output. If that is gone, XLA may choose one.
void KeepDonation(const Module& from, int32_t target, ModuleBuilder& to) {
  const Computation& old_entry = from.entry_computation();
  std::map<std::string_view, int64_t> numbers_by_name;
  for (const Instruction& instruction : to.module().entry_computation().instructions) {
    if (instruction.op() == Op::kParameter)
      numbers_by_name[instruction.name] = instruction.parameter_number;
  }
  const auto new_number = [&](int64_t old) -> std::optional<int64_t> {
    if (old < 0 || old >= std::ssize(old_entry.parameters)) return std::nullopt;
    const auto found = numbers_by_name.find(old_entry.instructions[old_entry.parameters[old]].name);
    return found == numbers_by_name.end() ? std::nullopt : std::optional(found->second);
  };
  const auto add_donor = [&](const auto& donation) {
    if (!new_number(donation.parameter_number())) return;
    auto& donor = *to.header().mutable_buffer_donor()->add_entries();
    donor.set_parameter_number(*new_number(donation.parameter_number()));
    *donor.mutable_parameter_shape_index() = donation.parameter_shape_index();
  };
  for (const auto& alias : from.header->input_output_alias().entries()) {
    const std::optional<int64_t> number = new_number(alias.parameter_number());
    const std::optional<Index> path =
        PathWithin(old_entry, ToIndex(alias.output_shape_index()), target);
    if (!number || !path) {
      add_donor(alias);
      continue;
    }
    auto& kept = *to.header().mutable_input_output_alias()->add_entries() = alias;
    kept.set_parameter_number(*number);
    Assign(kept.mutable_output_shape_index(), *path);
  }
  std::ranges::for_each(from.header->buffer_donor().entries(), add_donor);
}

void SetDeviceCountAttributes(Module& module, const DeviceCounts& counts) {
  std::erase_if(module.header_attributes, [](const HeaderAttribute& attribute) {
    return attribute.name == "replica_count" || attribute.name == "num_partitions";
  });
  if (counts.replicas > 1)
    module.header_attributes.push_back({"replica_count", Cat(counts.replicas)});
  if (counts.partitions > 1)
    module.header_attributes.push_back({"num_partitions", Cat(counts.partitions)});
}

}  // namespace

absl::StatusOr<Module> Extract(const Module& module, std::string_view name, int64_t depth) {
  ASSIGN_OR_RETURN(const Place place, FindInstruction(module, name));
  const Computation& from = module.computations[place.computation];
  ModuleBuilder builder(module);
  Module& result = builder.module();
  result.name += "_extract";
  result.is_scheduled = false;
  result.header_attributes.clear();
  SetDeviceCountAttributes(result, DeviceCountsOf(module));
  result.entry =
      builder.Add(CutOut(from, place.instruction, std::min<int64_t>(depth, INT32_MAX)), from.name);
  builder.Prune();
  MakeSelfContained(builder);
  if (place.computation == module.entry) KeepDonation(module, place.instruction, builder);
  return std::move(builder).Finish();
}

void StateDeviceCountsForText(Module& module) {
  const DeviceCounts counts = DeviceCountsOf(module);
  SetDeviceCountAttributes(module, counts);
  auto header = std::make_shared<xla::HloModuleProto>(*module.header);
  header->clear_device_assignment();
  module.header = std::move(header);
}

void StateDeviceCountsForProto(Module& module) {
  constexpr int64_t kMostDevices = 1 << 20;
  const DeviceCounts counts = DeviceCountsOf(module);
  if (DeviceCount({counts.replicas, counts.partitions}).value_or(INT64_MAX) > kMostDevices) return;
  SetDeviceCountAttributes(module, DeviceCounts());
  if (module.header->has_device_assignment() || counts == DeviceCounts()) return;
  auto header = std::make_shared<xla::HloModuleProto>(*module.header);
  xla::DeviceAssignmentProto& assignment = *header->mutable_device_assignment();
  assignment.set_replica_count(static_cast<int32_t>(counts.replicas));
  assignment.set_computation_count(static_cast<int32_t>(counts.partitions));
  for (int64_t partition = 0; partition < counts.partitions; ++partition) {
    auto& devices = *assignment.add_computation_devices();
    for (int64_t replica = 0; replica < counts.replicas; ++replica)
      devices.add_replica_device_ids(partition * counts.replicas + replica);
  }
  module.header = std::move(header);
}

}  // namespace xlatool
