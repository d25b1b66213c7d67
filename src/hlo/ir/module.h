// An HLO program, stored compactly because it can have hundreds of thousands of instructions.
//
// Instructions refer to each other and to computations by position. Equal shapes and equal
// attributes are stored once. ModuleBuilder makes and edits modules, and keeps their invariants.

#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/invariant.h"
#include "hlo/ir/attributes.h"
#include "hlo/ir/opcodes.h"
#include "io/source.h"
#include "shape/shape.h"

namespace xla {
class HloModuleProto;
}  // namespace xla

namespace xlatool {

// A shape with its serialized and printed forms, shared by all instructions that have it.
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
  // Keeps alive what another thread has stored.
  void Adopt(std::unique_ptr<ModuleStorage> other);
  const SharedShape* Share(const Shape& shape);
  absl::StatusOr<const SharedShape*> ShareWire(std::string_view wire);
  // The proto must be normalized (see attributes.h) and have none of Instruction's own fields.
  absl::StatusOr<Attributes> Share(const xla::HloInstructionProto& proto);
  Attributes Share(const Attributes::Stored& attributes);
  // Returns the opcode's row in the table, or creates one for an opcode from a newer XLA.
  const Opcode* ShareOpcode(std::string_view name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Positions in Computation::instructions or Module::computations.
using Positions = absl::InlinedVector<int32_t, 4>;

// jaxlib 0.10.2 does not know this attribute, but text without it would be another program.
inline constexpr const char* kDynamicRootText = ", has_dynamic_root=true";

struct Instruction {
  static constexpr uint64_t kNotInText = UINT64_MAX;

  std::string_view name;
  const Opcode* opcode = nullptr;
  const SharedShape* shape = nullptr;
  int64_t id = 0;  // As in the proto.
  int64_t parameter_number = 0;
  Positions operands, control_predecessors;
  Positions callees;
  std::string_view metadata;  // A serialized OpMetadata.
  Attributes attributes;
  Bytes literal;  // A LiteralProto. Empty for a constant written `{...}`.
  // The text of the attributes that only a newer XLA has, each with its leading ", ".
  std::string_view unknown_attributes;
  // The offset in Module::text of what follows the instruction's `=`.
  uint64_t text_offset = kNotInText;

  Op op() const { return opcode->op; }
  bool is_elided_constant() const { return op() == Op::kConstant && literal.empty(); }
};

// Indices into the callees of a `while` and of a select-and-scatter.
inline constexpr size_t kBody = 0, kCondition = 1;
inline constexpr size_t kSelector = 0, kScatterer = 1;

struct Computation {
  std::string_view name;
  int64_t id = 0;
  std::vector<Instruction> instructions;  // In the order of their local ids.
  int32_t root = 0;
  std::vector<int32_t> parameters;  // Their positions, by parameter number.
  std::optional<std::vector<int32_t>> schedule;
  std::string_view execution_thread;  // Empty for the main thread.

  const Shape& result_shape() const { return instructions[root].shape->shape; }
  const Shape& parameter_shape(size_t number) const {
    return instructions[parameters[number]].shape->shape;
  }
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

// What a module may contain, so that a search for something rare can be skipped. It is exact once
// the module is finished; until then it says that anything may be present.
struct Inventory {
  std::bitset<static_cast<size_t>(Op::kUnknown) + 1> ops = decltype(ops)().set();
  bool has_elided_constants = true;

  bool Has(Op op) const { return ops[static_cast<size_t>(op)]; }
};

// Invariants: positions are in range, operand and callee counts pass CheckCounts, parameters are
// numbered without gaps, and there are no cycles. Shapes are left for the verifier to check.
struct Module {
  std::string name;
  std::vector<Computation> computations;
  int32_t entry = 0;
  bool is_scheduled = false;
  // All other fields of the proto: the entry's layout, aliasing, stack frames and so on.
  std::shared_ptr<const xla::HloModuleProto> header;
  std::vector<HeaderAttribute> header_attributes;
  // The text that the module was parsed from, so that an error can show a line. Empty for a proto.
  Bytes text;
  // Whether the text is StableHLO without locations, whose own lines then serve as the source.
  bool text_is_source = false;
  // The framework's names for the results, such as "result['loss']". Only StableHLO has them.
  std::vector<std::string> result_names;
  // Rebuilds the program for given parameter shapes. Set only for StableHLO with symbolic sizes.
  std::function<absl::StatusOr<Module>(const std::vector<Shape>&)> with_sizes;
  // The names of the attributes in the text that only a newer XLA knows.
  std::set<std::string> unknown_attributes;
  // What an excerpt lacks that has no placeholder, such as "the lines written as ...".
  std::set<std::string> omissions;
  Inventory inventory;
  std::shared_ptr<ModuleStorage> storage = std::make_shared<ModuleStorage>();

  const Computation& entry_computation() const { return computations[entry]; }
  const Instruction& At(Place place) const {
    INVARIANT(static_cast<size_t>(place.computation) < computations.size());
    INVARIANT(place.instruction < std::ssize(computations[place.computation].instructions));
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

// An instruction with its computation and module. Neither has to be added to its parent yet.
struct Site {
  const Module& module;
  const Computation& computation;
  const Instruction& instruction;

  const Instruction& operand(size_t i) const {
    INVARIANT(i < instruction.operands.size());
    return computation.instructions[instruction.operands[i]];
  }
  const Shape& operand_shape(size_t i) const { return operand(i).shape->shape; }
  const Computation& callee(size_t i) const {
    INVARIANT(i < instruction.callees.size());
    return module.computations[instruction.callees[i]];
  }
};

inline Site SiteOf(const Module& module, Place place) {
  return {module, module.computations[place.computation], module.At(place)};
}

// Finds an instruction by name, with or without `%`. If several match, the entry's is preferred.
absl::StatusOr<Place> FindInstruction(const Module& module, std::string_view name);

// Parses all of the instruction's attributes into `proto`. An error names the instruction.
absl::Status LoadAttributes(const Instruction& instruction, xla::HloInstructionProto& proto);

std::vector<std::string_view> ElidedConstants(const Module& module);

// Whether any dimension is `?`. Memory and cost cannot be computed for such a module.
bool HasSymbolicSizes(const Module& module);

// Returns, for each computation, whether a fusion calls it.
std::vector<bool> FusedComputations(const Module& module);

// Returns the callees that HLO text shows. That excludes the callee that older XLA repeats on
// async-update and async-done.
inline std::span<const int32_t> PrintedCallees(const Instruction& instruction) {
  const bool repeated = instruction.op() == Op::kAsyncUpdate || instruction.op() == Op::kAsyncDone;
  return {instruction.callees.data(), repeated ? 0 : instruction.callees.size()};
}

}  // namespace xlatool
