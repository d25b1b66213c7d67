#include "hlo/proto/upgrade.h"

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/precisions.h"
#include "hlo/ir/sharding.h"
#include "message/fields.h"
#include "message/generated.h"
#include "shape/proto.h"

namespace xlatool {
namespace {

using Proto = xla::HloInstructionProto;

void UpgradeScalars(const Instruction& instruction, Proto& proto) {
  if (proto.all_reduce_id() > 0) proto.set_channel_id(proto.all_reduce_id());
  if (proto.channel_id() < 0) proto.clear_channel_id();
  if (proto.is_cross_program_prefetch() && !proto.has_cross_program_prefetch_index())
    proto.set_cross_program_prefetch_index(0);
  if (instruction.op() == Op::kConvolution) {
    if (proto.feature_group_count() == 0) proto.set_feature_group_count(1);
    if (proto.batch_group_count() == 0) proto.set_batch_group_count(1);
  }
}

// Newer XLA stores large backend configs once, in the module's payloads.
absl::Status InlinePayload(const xla::HloModuleProto& header, Proto& proto) {
  if (!proto.has_backend_config_payload()) return absl::OkStatus();
  const xla::Payload& payload = proto.backend_config_payload();
  if (payload.id() < 0 || (payload.has_id() && payload.id() >= header.payloads_size()))
    return Error("its backend config's payload does not exist");
  proto.set_backend_config(payload.has_id() ? header.payloads(static_cast<int>(payload.id()))
                                            : payload.value());
  proto.clear_backend_config_payload();
  return absl::OkStatus();
}

absl::Status SimplifyShardings(const Shape& shape, Proto& proto) {
  if (proto.has_sharding()) {
    RETURN_IF_ERROR(Simplify(*proto.mutable_sharding(), OneDevice::kReplicates));
    SpreadOverTuple(*proto.mutable_sharding(), shape);
  }
  if (proto.has_domain_entry_sharding())
    RETURN_IF_ERROR(Simplify(*proto.mutable_domain_entry_sharding(), OneDevice::kReplicates));
  if (proto.has_domain_exit_sharding())
    RETURN_IF_ERROR(Simplify(*proto.mutable_domain_exit_sharding(), OneDevice::kReplicates));
  return absl::OkStatus();
}

// `proto` is scratch space.
absl::StatusOr<Attributes> Upgraded(const Module& module, const Instruction& instruction,
                                    Proto& proto) {
  RETURN_IF_ERROR(instruction.attributes.ToProto(proto));
  UpgradeScalars(instruction, proto);
  if (proto.has_precision_config()) FitPrecisions(instruction, proto);
  RETURN_IF_ERROR(InlinePayload(*module.header, proto));
  for (const xla::ShapeProto& shape : proto.operand_shapes_with_layout())
    RETURN_IF_ERROR(ShapeFromProto(shape).status());
  RETURN_IF_ERROR(SimplifyShardings(instruction.shape->shape, proto));
  return module.storage->Share(proto);
}

}  // namespace

// TensorFlow 2.19 used the same field numbers for another structure. Its leaves have a name
// where today's elements have a message, which starts with a tag.
std::string UpgradeOrigin(std::string_view wire) {
  xla::OriginalValueProto origin;
  bool old = false;
  ForEachField(wire, [&](const WireField& element) {
    xla::OriginalLeafProto leaf;
    if (!ParseMessage(element.payload, leaf)) return;
    old |= !leaf.instruction_name().empty() && leaf.instruction_name()[0] >= ' ';
    xla::OriginalValueElementProto& upgraded = *origin.add_elements();
    *upgraded.mutable_shape_index() = leaf.leaf_shape_index();
    upgraded.mutable_original_array()->set_instruction_name(leaf.instruction_name());
    *upgraded.mutable_original_array()->mutable_shape_index() = leaf.shape_index();
  });
  return old ? origin.SerializeAsString() : std::string(wire);
}

void UpgradeAttributes(Module& module) {
  // The key holds everything that an upgrade depends on, so each result can be reused.
  using CacheKey = std::tuple<Attributes, const Opcode*, const SharedShape*, size_t>;
  absl::flat_hash_map<CacheKey, Attributes> upgrades;
  Proto scratch;
  for (Computation& computation : module.computations) {
    for (Instruction& instruction : computation.instructions) {
      if (instruction.attributes.empty()) continue;
      const auto [upgrade, is_new] =
          upgrades.try_emplace({instruction.attributes, instruction.opcode, instruction.shape,
                                instruction.operands.size()});
      if (is_new) {
        const absl::StatusOr<Attributes> upgraded = Upgraded(module, instruction, scratch);
        upgrade->second = upgraded.ok()
                              ? *upgraded
                              : module.storage->Share(Attributes::Stored{
                                    instruction.attributes.wire(), MessageOf(upgraded.status())});
      }
      instruction.attributes = upgrade->second;
      if (instruction.op() == Op::kCollectiveBroadcast && instruction.attributes.has_dynamic_root())
        instruction.unknown_attributes = kDynamicRootText;
    }
  }
}

}  // namespace xlatool
