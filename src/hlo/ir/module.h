// An HLO program, made to be small and quick to build at hundreds of thousands of instructions.
//
// What every instruction has is a member. Its other attributes stay in wire form, and are parsed
// into an HloInstructionProto only by the code that looks at them. Equal shapes are shared.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "io/source.h"
#include "shape/shape.h"

namespace xla {
class HloModuleProto;
}  // namespace xla

namespace xlatool {

// A shape with its spellings, made once for all instructions that have it.
struct SharedShape {
  Shape shape;
  std::string wire;  // As a ShapeProto.
  std::string text;  // With its layout.
};

// Owns what instructions point to. Not thread-safe.
class ModuleStorage {
 public:
  ModuleStorage();
  ~ModuleStorage();

  std::string_view Keep(std::string_view text);
  const SharedShape* Share(const Shape& shape);
  absl::StatusOr<const SharedShape*> ShareWire(std::string_view wire);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Positions in Computation::instructions or Module::computations.
using Positions = absl::InlinedVector<int32_t, 4>;

struct Instruction {
  std::string_view name, opcode;
  const SharedShape* shape = nullptr;
  int64_t id = 0;  // As in the proto.
  int64_t parameter_number = 0;
  Positions operands, control_predecessors;
  Positions callees;
  std::string_view metadata;    // An OpMetadata.
  std::string_view attributes;  // The other fields of an HloInstructionProto.
  Bytes literal;                // A LiteralProto. Empty for a constant written `{...}`.
  // Attributes from a newer XLA as they were written, each with its leading ", ".
  std::string_view unknown_attributes;

  bool is_elided_constant() const { return opcode == "constant" && literal.empty(); }
};

struct Computation {
  std::string_view name;
  int64_t id = 0;
  std::vector<Instruction> instructions;  // In the order of their local ids.
  int32_t root = 0;
  std::vector<int32_t> parameters;  // By number.
  std::optional<std::vector<int32_t>> schedule;
  std::string_view execution_thread;  // Empty for the main one.
};

// Where an instruction is in its module.
struct Place {
  int32_t computation = 0, instruction = 0;

  auto operator<=>(const Place&) const = default;
};

// A `name=value` of a module's first line that HloModuleProto has no place for.
struct HeaderAttribute {
  std::string name, value;
};

// Modules from readers are whole: positions are in range, and nothing depends on itself.
struct Module {
  std::string name;
  std::vector<Computation> computations;
  int32_t entry = 0;
  bool is_scheduled = false;
  // All other fields of the proto: the entry's layout, aliasing, stack frames and so on.
  std::shared_ptr<const xla::HloModuleProto> header;
  std::vector<HeaderAttribute> header_attributes;
  // Attributes from text need none of the upgrades that those of an old proto may.
  bool from_text = false;
  // The attributes that the text had from a newer XLA, by name.
  std::set<std::string> unknown_attributes;
  std::shared_ptr<ModuleStorage> storage = std::make_shared<ModuleStorage>();

  const Computation& entry_computation() const { return computations[entry]; }
  const Instruction& At(Place place) const {
    return computations[place.computation].instructions[place.instruction];
  }
  int64_t instruction_count() const;
};

// Calls `use(place, instruction)` for each instruction, in the order of storage.
template <class Use>
void ForEachPlace(const Module& module, Use use) {
  for (Place place; place.computation < std::ssize(module.computations); ++place.computation) {
    place.instruction = 0;
    for (const Instruction& instruction : module.computations[place.computation].instructions) {
      use(place, instruction);
      ++place.instruction;
    }
  }
}

// Stands in Instruction::attributes for a `channel_id=0` in text, which a proto cannot tell from
// none.
inline constexpr int64_t kChannelZero = INT64_MIN;

// Gives computations and instructions the ids that XLA's parser would.
void AssignIds(Module& module);

std::vector<std::string_view> ElidedConstants(const Module& module);

// For each computation, whether a fusion calls it.
std::vector<bool> FusedComputations(const Module& module);

// Of a get-tuple-element.
int64_t TupleIndex(const Instruction& instruction);

// The callees that text shows. Older XLA repeats the callee on the later steps of an async
// operation.
inline std::span<const int32_t> CountedCallees(const Instruction& instruction) {
  const bool repeated = instruction.opcode == "async-update" || instruction.opcode == "async-done";
  return {instruction.callees.data(), repeated ? 0 : instruction.callees.size()};
}

}  // namespace xlatool
