#include "hlo/ir/module.h"

#include <deque>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "core/name_map.h"
#include "message/generated.h"
#include "proto/xla/hlo.pb.h"
#include "shape/proto.h"
#include "shape/text.h"

namespace xlatool {

struct ModuleStorage::State {
  std::deque<std::string> blocks;
  std::deque<SharedShape> shapes;
  NameMap<const SharedShape*> by_wire;
  std::deque<Attributes::Stored> attributes;
  NameMap<Attributes> attributes_by_wire;
  std::map<std::string_view, Opcode> unknown_opcodes;
  std::vector<std::unique_ptr<ModuleStorage>> adopted;
  std::string scratch;
};

ModuleStorage::ModuleStorage() : state_(std::make_unique<State>()) {}
ModuleStorage::~ModuleStorage() = default;

std::string_view ModuleStorage::Keep(std::string_view text) {
  if (text.empty()) return {};
  std::deque<std::string>& blocks = state_->blocks;
  if (blocks.empty() || blocks.back().capacity() - blocks.back().size() < text.size()) {
    blocks.emplace_back().reserve(std::max<size_t>(text.size(), 64 * kKiB));
  }
  const std::string_view block = blocks.back().append(text);
  return block.substr(block.size() - text.size());
}

void ModuleStorage::Adopt(std::unique_ptr<ModuleStorage> other) {
  state_->adopted.push_back(std::move(other));
}

const SharedShape* ModuleStorage::Share(const Shape& shape) {
  std::string wire = EncodeShape(shape);
  if (const auto known = state_->by_wire.find(wire); known != state_->by_wire.end())
    return known->second;
  state_->shapes.push_back({shape, std::move(wire), ShapeTextWithLayout(shape)});
  return state_->by_wire[state_->shapes.back().wire] = &state_->shapes.back();
}

absl::StatusOr<const SharedShape*> ModuleStorage::ShareWire(std::string_view wire) {
  if (const auto known = state_->by_wire.find(wire); known != state_->by_wire.end())
    return known->second;
  ASSIGN_OR_RETURN(const Shape shape, DecodeShape(wire));
  const SharedShape* shared = Share(shape);
  state_->by_wire.emplace(Keep(wire), shared);
  return shared;
}

absl::StatusOr<Attributes> ModuleStorage::Share(const xla::HloInstructionProto& proto) {
  state_->scratch.clear();
  RETURN_IF_ERROR(AppendSerialized(state_->scratch, proto));
  return Share(Attributes::Stored{state_->scratch});
}

Attributes ModuleStorage::Share(const Attributes::Stored& attributes) {
  if (attributes.wire.empty()) return {};
  const auto known = state_->attributes_by_wire.find(attributes.wire);
  if (known != state_->attributes_by_wire.end() && known->second.defect() == attributes.defect)
    return known->second;
  state_->attributes.push_back({Keep(attributes.wire), Keep(attributes.defect)});
  const Attributes::Stored& kept = state_->attributes.back();
  return state_->attributes_by_wire[kept.wire] = Attributes(&kept);
}

const Opcode* ModuleStorage::ShareOpcode(std::string_view name) {
  if (const Opcode* known = FindOpcode(name)) return known;
  if (!state_->unknown_opcodes.contains(name)) {
    const std::string_view kept = Keep(name);
    state_->unknown_opcodes.emplace(kept, UnknownOpcode(kept));
  }
  return &state_->unknown_opcodes.at(name);
}

int64_t Module::instruction_count() const {
  size_t count = 0;
  for (const Computation& computation : computations) count += computation.instructions.size();
  return static_cast<int64_t>(count);
}

absl::StatusOr<Place> FindInstruction(const Module& module, std::string_view name) {
  ConsumePrefix(name, "%");
  std::optional<Place> found;
  ForEachPlace(module, [&](Place place, const Instruction& instruction) {
    if (instruction.name == name && (!found || place.computation == module.entry)) found = place;
  });
  if (found) return *found;
  std::vector<std::string> names;
  ForEachPlace(module, [&](Place, const Instruction& other) { names.emplace_back(other.name); });
  return Error("no instruction is named ", Quote(name), DidYouMean(name, names));
}

absl::Status LoadAttributes(const Instruction& instruction, xla::HloInstructionProto& proto) {
  const absl::Status status = instruction.attributes.ToProto(proto);
  return status.ok() ? status : In(Cat("the instruction ", Quote(instruction.name)), status);
}

std::vector<std::string_view> ElidedConstants(const Module& module) {
  std::vector<std::string_view> names;
  if (!module.inventory.has_elided_constants) return names;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      if (instruction.is_elided_constant()) names.push_back(instruction.name);
    }
  }
  return names;
}

bool HasSymbolicSizes(const Module& module) {
  // Thousands of instructions can share one large tuple.
  absl::flat_hash_set<const SharedShape*> seen;
  bool is_symbolic = false;
  ForEachPlace(module, [&](Place, const Instruction& instruction) {
    const Shape& shape = instruction.shape->shape;
    if (!shape.is_tuple() || seen.insert(instruction.shape).second)
      is_symbolic |= shape.is_unbounded();
  });
  return is_symbolic;
}

std::vector<bool> FusedComputations(const Module& module) {
  std::vector<bool> fused(module.computations.size());
  if (!module.inventory.Has(Op::kFusion)) return fused;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      if (instruction.op() == Op::kFusion) fused[instruction.callees[0]] = true;
    }
  }
  return fused;
}

}  // namespace xlatool
