#include "hlo/ir/module.h"

#include <deque>

#include "core/name_map.h"
#include "message/fields.h"
#include "proto/xla/hlo.pb.h"
#include "shape/proto.h"
#include "shape/text.h"

namespace xlatool {

struct ModuleStorage::State {
  std::deque<std::string> blocks;
  std::deque<SharedShape> shapes;
  NameMap<const SharedShape*> by_wire;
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

int64_t Module::instruction_count() const {
  size_t count = 0;
  for (const Computation& computation : computations) count += computation.instructions.size();
  return static_cast<int64_t>(count);
}

void AssignIds(Module& module) {
  int64_t next = 0;
  for (Computation& computation : module.computations) {
    computation.id = next++;
    int64_t id = computation.id << 32;
    for (Instruction& instruction : computation.instructions) instruction.id = id++;
  }
}

std::vector<std::string_view> ElidedConstants(const Module& module) {
  std::vector<std::string_view> names;
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      if (instruction.is_elided_constant()) names.push_back(instruction.name);
    }
  }
  return names;
}

std::vector<bool> FusedComputations(const Module& module) {
  std::vector<bool> fused(module.computations.size());
  for (const Computation& computation : module.computations) {
    for (const Instruction& instruction : computation.instructions) {
      if (instruction.opcode == "fusion") fused[instruction.callees[0]] = true;
    }
  }
  return fused;
}

int64_t TupleIndex(const Instruction& instruction) {
  return static_cast<int64_t>(
      FindField(instruction.attributes, xla::HloInstructionProto::kTupleIndexFieldNumber).value);
}

}  // namespace xlatool
