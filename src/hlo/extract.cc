#include "hlo/extract.h"

#include <deque>

#include "hlo/attributes.h"
#include "hlo/order.h"
#include "hlo/stack_frames.h"

namespace xlatool {
namespace {

absl::StatusOr<Place> Find(const Module& module, std::string_view name) {
  ConsumePrefix(name, "%");
  std::optional<Place> found;
  for (int32_t c = 0; static_cast<size_t>(c) < module.computations.size(); ++c) {
    const std::vector<Instruction>& instructions = module.computations[c].instructions;
    for (int32_t i = 0; static_cast<size_t>(i) < instructions.size(); ++i) {
      if (instructions[i].name == name && (!found || c == module.entry)) found = {c, i};
    }
  }
  if (found) return *found;
  std::vector<std::string> names;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions)
      names.emplace_back(instruction.name);
  }
  return Error("no instruction is named ", Quote(name), DidYouMean(name, names));
}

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
          i == 0 && (user.opcode.ends_with("-done") || user.opcode == "async-update");
      int64_t& distance = distances[user.operands[i]];
      if (distance >= 0 && distance <= distances[position] + !continues) continue;
      distance = distances[position] + !continues;
      continues ? pending.push_front(user.operands[i]) : pending.push_back(user.operands[i]);
    }
  }
  return distances;
}

Computation CutOut(const Computation& from, int32_t target, int64_t depth) {
  const std::vector<int64_t> distances = Distances(from, target, depth);
  Computation entry{.name = from.name};
  std::vector<int32_t> moved(distances.size(), -1);
  int64_t parameters = 0;
  // The original parameters first, so that they keep their order.
  std::vector<int32_t> order = from.parameters;
  for (const int32_t position : PostOrder(from)) order.push_back(position);
  for (const int32_t position : order) {
    if (distances[position] < 0 || moved[position] >= 0) continue;
    Instruction instruction = from.instructions[position];
    if (distances[position] > depth && instruction.opcode != "parameter") {
      // A token cannot be passed in.
      const bool token = instruction.shape->shape.type->category == Category::kToken;
      instruction = {.name = instruction.name,
                     .opcode = token ? "after-all" : "parameter",
                     .shape = instruction.shape,
                     .metadata = instruction.metadata};
    }
    if (instruction.opcode == "parameter") instruction.parameter_number = parameters++;
    for (Positions* edges : {&instruction.operands, &instruction.control_predecessors}) {
      for (int32_t& edge : *edges) edge = moved[edge];
      edges->erase(std::remove(edges->begin(), edges->end(), -1), edges->end());
    }
    moved[position] = static_cast<int32_t>(entry.instructions.size());
    entry.instructions.push_back(std::move(instruction));
  }
  entry.root = moved[target];
  return entry;
}

void CopyCallees(const Module& from, Computation entry, Module& to) {
  const std::vector<int32_t> order = CalleesFirst(from);
  std::vector<bool> needed(order.size());
  const auto need_callees = [&](const Computation& computation) {
    for (const Instruction& instruction : computation.instructions) {
      for (const int32_t callee : instruction.callees) needed[callee] = true;
    }
  };
  need_callees(entry);
  for (auto position = order.rbegin(); position != order.rend(); ++position) {
    if (needed[*position]) need_callees(from.computations[*position]);
  }
  std::vector<int32_t> moved(order.size());
  for (const int32_t position : order) {
    moved[position] = static_cast<int32_t>(to.computations.size());
    if (needed[position]) to.computations.push_back(from.computations[position]);
  }
  to.entry = static_cast<int32_t>(to.computations.size());
  to.computations.push_back(std::move(entry));
  for (Computation& computation : to.computations) {
    computation.schedule.reset();
    for (Instruction& instruction : computation.instructions) {
      for (int32_t& callee : instruction.callees) callee = moved[callee];
    }
  }
}

// Gives `module` a header with only the frames and payloads that it uses.
absl::Status MakeSelfContained(Module& module) {
  const UsedFrames frames(module);
  xla::HloInstructionProto proto;
  for (Computation& computation : module.computations) {
    for (Instruction& instruction : computation.instructions) {
      Metadata metadata = DecodeMetadata(instruction.metadata);
      if (frames.NewId(metadata.stack_frame_id) != metadata.stack_frame_id || metadata.payload_id) {
        metadata.stack_frame_id = frames.NewId(metadata.stack_frame_id);
        ResolvePayload(module, metadata);
        instruction.metadata = module.storage->Keep(EncodeMetadata(metadata));
      }
      if (module.header->payloads().empty()) continue;
      RETURN_IF_ERROR(LoadAttributes({module, computation, instruction}, proto));
      instruction.attributes = module.storage->Keep(proto.SerializeAsString());
    }
  }
  auto header = std::make_shared<xla::HloModuleProto>();
  if (!frames.tables().stack_frames().empty())
    *header->mutable_stack_frame_index() = frames.tables();
  // Shardy's meshes are here, and shardings refer to them.
  for (const auto& entry : module.header->frontend_attributes().map()) {
    if (entry.first == "xla.sdy.meshes")
      (*header->mutable_frontend_attributes()->mutable_map())[entry.first] = entry.second;
  }
  module.header = std::move(header);
  return absl::OkStatus();
}

void ClearMetadata(xla::OpSharding& sharding) {
  sharding.clear_metadata();
  if (sharding.has_named_sharding()) sharding.mutable_named_sharding()->clear_metadata();
  for (xla::OpSharding& element : *sharding.mutable_tuple_shardings()) ClearMetadata(element);
}

}  // namespace

absl::StatusOr<Module> Extract(const Module& module, std::string_view name, int64_t depth) {
  ASSIGN_OR_RETURN(const Place place, Find(module, name));
  Module result{.name = module.name + "_extract",
                .header = module.header,
                .from_text = module.from_text,
                .storage = module.storage};
  CopyCallees(module,
              CutOut(module.computations[place.computation], place.instruction,
                     std::min<int64_t>(depth, INT32_MAX)),
              result);
  for (const HeaderAttribute& attribute : module.header_attributes) {
    if (attribute.name == "replica_count" || attribute.name == "num_partitions")
      result.header_attributes.push_back(attribute);
  }
  result.unknown_attributes = module.unknown_attributes;
  AssignIds(result);
  RETURN_IF_ERROR(CompleteModule(result));
  RETURN_IF_ERROR(MakeSelfContained(result));
  return result;
}

absl::StatusOr<bool> Anonymize(Module& module) {
  module.name = "module";
  bool has_free_text = false;
  int64_t computations = 0, instructions = 0;
  xla::HloInstructionProto proto;
  for (Computation& computation : module.computations) {
    computation.name = module.storage->Keep(Cat("computation.", computations++));
    for (Instruction& instruction : computation.instructions) {
      instruction.metadata = {};
      instruction.name = module.storage->Keep(Cat(instruction.opcode, ".", instructions++));
      if (instruction.attributes.empty()) continue;
      RETURN_IF_ERROR(LoadAttributes({module, computation, instruction}, proto));
      proto.clear_original_value();
      proto.DiscardUnknownFields();
      if (proto.has_sharding()) ClearMetadata(*proto.mutable_sharding());
      has_free_text |= !proto.backend_config().empty() ||
                       !proto.frontend_attributes().map().empty() ||
                       !proto.custom_call_target().empty();
      instruction.attributes = module.storage->Keep(proto.SerializeAsString());
    }
  }
  auto header = std::make_shared<xla::HloModuleProto>(*module.header);
  header->clear_stack_frame_index();
  module.header = std::move(header);
  return has_free_text;
}

}  // namespace xlatool
