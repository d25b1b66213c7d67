#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/log.h"
#include "core/memory.h"
#include "hlo/ir/names.h"
#include "hlo/ir/opcodes.h"
#include "hlo/ir/order.h"
#include "hlo/proto/proto.h"
#include "message/fields.h"
#include "message/generated.h"
#include "message/wire.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {
namespace {

using ComputationProto = xla::HloComputationProto;
using InstructionProto = xla::HloInstructionProto;

// Newer XLA puts the computation's id in the upper half of an instruction's id.
int32_t LocalId(uint64_t id) { return static_cast<int32_t>(id); }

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

class ModuleReader {
 public:
  explicit ModuleReader(const Bytes& proto) : window_(proto) {}

  absl::StatusOr<Module> Read() {
    std::string rest;
    Walk({0, window_.bytes().size()}, [&](const Record& record, Range whole) {
      if (record.number == xla::HloModuleProto::kComputationsFieldNumber &&
          record.type == WireType::kBytes) {
        ReadComputation(record.payload);
      } else {
        rest += ReadPayload(window_, whole);
      }
    });
    auto header = std::make_shared<xla::HloModuleProto>();
    if (!ParseMessage(rest, *header)) Fail(0, "the module's own fields are damaged");
    RETURN_IF_ERROR(window_.status());
    module_.name = SanitizeName(header->name(), *module_.storage);
    module_.is_scheduled = header->has_schedule();
    RETURN_IF_ERROR(In(window_.bytes().name(), Link(*header)));
    header->clear_schedule();
    module_.header = std::move(header);
    RETURN_IF_ERROR(In(window_.bytes().name(), CompleteModule(module_)));
    return std::move(module_);
  }

 private:
  void Fail(uint64_t offset, std::string_view cause) {
    if (window_.status().ok()) window_.Fail(window_.bytes().ErrorAtByte(offset, cause));
  }

  template <class Use>
  void Walk(Range range, Use use) {
    uint64_t start = range.begin;
    const Damage damage = ForEachRecord(window_, range, [&](const Record& record) {
      use(record, Range{start, record.end});
      start = record.end;
    });
    if (damage != Damage::kNone) Fail(start, "the module is damaged here");
  }

  template <class Use>
  void ForEachNumber(const Record& record, Use use) {
    if (record.type == WireType::kVarint) return use(record.value);
    const std::string_view list = ReadPayload(window_, record.payload);
    uint64_t value = 0;
    for (const char* next = list.data(); next != list.data() + list.size(); use(value)) {
      next = ReadVarint(next, list.data() + list.size(), value);
      if (!next) return Fail(record.payload.begin, "a list of ids is damaged");
    }
  }

  std::string_view Keep(const Record& record) {
    return module_.storage->Keep(ReadPayload(window_, record.payload));
  }

  void ReadComputation(Range range) {
    Computation& computation = module_.computations.emplace_back();
    // Counting first is quicker than letting a long list grow. Empty records reserve little.
    uint64_t records = 0;
    Walk(range, [&](const Record&, Range) { ++records; });
    ReserveLarge(computation.instructions, std::min(records, range.size() / 32));
    Walk(range, [&](const Record& record, Range) {
      switch (record.number) {
        case ComputationProto::kNameFieldNumber: computation.name = KeepName(record); break;
        case ComputationProto::kIdFieldNumber:
          computation.id = static_cast<int64_t>(record.value);
          break;
        case ComputationProto::kRootIdFieldNumber: computation.root = LocalId(record.value); break;
        case ComputationProto::kExecutionThreadFieldNumber:
          computation.execution_thread = Keep(record);
          break;
        case ComputationProto::kInstructionsFieldNumber:
          ReadInstruction(record.payload, computation.instructions.emplace_back());
          break;
        default: break;  // The rest follows from the instructions.
      }
    });
    if (computation.execution_thread == "main") computation.execution_thread = {};
  }

  // Until Link, positions hold ids: local ones, or places in callee_ids_.
  void ReadInstruction(Range range, Instruction& instruction) {
    attributes_.clear();
    Walk(range, [&](const Record& record, Range whole) {
      const auto read_ids = [&](Positions& ids) {
        ForEachNumber(record, [&](uint64_t id) { ids.push_back(LocalId(id)); });
      };
      switch (record.number) {
        case InstructionProto::kNameFieldNumber: instruction.name = KeepName(record); break;
        case InstructionProto::kOpcodeFieldNumber:
          ReadOpcode(ReadPayload(window_, record.payload), instruction);
          break;
        case InstructionProto::kMetadataFieldNumber: instruction.metadata = Keep(record); break;
        case InstructionProto::kIdFieldNumber:
          instruction.id = static_cast<int64_t>(record.value);
          break;
        case InstructionProto::kParameterNumberFieldNumber:
          instruction.parameter_number = static_cast<int64_t>(record.value);
          break;
        case InstructionProto::kOperandIdsFieldNumber: read_ids(instruction.operands); break;
        case InstructionProto::kControlPredecessorIdsFieldNumber:
          read_ids(instruction.control_predecessors);
          break;
        case InstructionProto::kLiteralFieldNumber:
          instruction.literal = window_.bytes().Slice(record.payload.begin, record.payload.size());
          break;
        case InstructionProto::kShapeFieldNumber: ReadShape(record.payload, instruction); break;
        case InstructionProto::kCalledComputationIdsFieldNumber:
          ForEachNumber(record, [&](uint64_t id) {
            instruction.callees.push_back(static_cast<int32_t>(callee_ids_.size()));
            callee_ids_.push_back(static_cast<int64_t>(id));
          });
          break;
        case InstructionProto::kOriginalValueFieldNumber:
          AppendBytesField(attributes_, record.number,
                           UpgradeOrigin(ReadPayload(window_, record.payload)));
          break;
        case InstructionProto::kFrontendAttributesFieldNumber:
        case InstructionProto::kStatisticsVizFieldNumber:
          if (record.value == 0) break;  // XLA writes these on every instruction, mostly empty.
          [[fallthrough]];
        default: attributes_ += ReadPayload(window_, whole);
      }
    });
    instruction.attributes = module_.storage->Keep(attributes_);
    if (!instruction.shape || instruction.opcode.empty()) {
      Fail(range.begin, Cat("the instruction ", Quote(instruction.name), " has no ",
                            instruction.shape ? "opcode" : "shape"));
    }
  }

  std::string_view KeepName(const Record& record) {
    return SanitizeName(Keep(record), *module_.storage);
  }

  void ReadOpcode(std::string_view name, Instruction& instruction) {
    instruction.opcode = OpcodeNamed(name).name;
    if (!instruction.opcode.empty() || name.empty()) return;
    const Renamed current = CurrentOpcode(name);
    if (!current.direction.empty())
      AppendBytesField(attributes_, InstructionProto::kComparisonDirectionFieldNumber,
                       current.direction);
    instruction.opcode = SanitizeName(module_.storage->Keep(current.opcode), *module_.storage);
  }

  void ReadShape(Range range, Instruction& instruction) {
    const absl::StatusOr<const SharedShape*> shape =
        module_.storage->ShareWire(ReadPayload(window_, range));
    if (shape.ok()) {
      instruction.shape = *shape;
    } else {
      Fail(range.begin,
           Cat("the instruction ", Quote(instruction.name), " has an ", shape.status().message()));
    }
  }

  absl::Status Link(const xla::HloModuleProto& header) {
    if (module_.computations.empty()) return Error("the module has no computations");
    absl::flat_hash_map<int64_t, int32_t> positions;
    for (const Computation& computation : module_.computations) {
      if (!positions.emplace(computation.id, static_cast<int32_t>(positions.size())).second) {
        return Error("two computations have the id ", computation.id);
      }
    }
    const auto entry = positions.find(header.entry_computation_id());
    // The entry's name comes before the computations on the wire, and its id after them.
    const char* const doubt =
        header.entry_computation_id() == 0 ? "; the file may be cut short" : "";
    if (entry == positions.end())
      return Error("no computation has the entry's id, ", header.entry_computation_id(), doubt);
    module_.entry = entry->second;
    if (const std::string_view named = header.entry_computation_name();
        *doubt && !named.empty() &&
        SanitizeName(named, *module_.storage) != module_.entry_computation().name) {
      Warn(window_.bytes().name(), ": the entry should be ", Quote(named), ", but its id leads to ",
           Quote(module_.entry_computation().name), doubt);
    }
    for (Computation& computation : module_.computations) {
      const auto sequence = header.schedule().sequences().find(computation.id);
      if (sequence != header.schedule().sequences().end()) {
        computation.schedule.emplace();
        for (const int64_t id : sequence->second.instruction_ids())
          computation.schedule->push_back(LocalId(id));
      }
      RETURN_IF_ERROR(In(Cat("computation ", Quote(computation.name)),
                         LinkInstructions(computation, positions)));
    }
    return absl::OkStatus();
  }

  absl::Status LinkInstructions(Computation& computation,
                                const absl::flat_hash_map<int64_t, int32_t>& computations) {
    std::vector<Instruction>& instructions = computation.instructions;
    std::vector<std::pair<int32_t, int32_t>> ids;  // Each local id, and where the proto has it.
    ids.reserve(instructions.size());
    for (const Instruction& instruction : instructions)
      ids.emplace_back(LocalId(instruction.id), ids.size());
    if (!std::is_sorted(ids.begin(), ids.end())) {
      std::sort(ids.begin(), ids.end());
      std::vector<Instruction> sorted;
      sorted.reserve(ids.size());
      for (const auto& [id, place] : ids) sorted.push_back(std::move(instructions[place]));
      instructions = std::move(sorted);
    }
    for (size_t i = 1; i < ids.size(); ++i) {
      if (ids[i - 1].first == ids[i].first)
        return Error(Quote(instructions[i - 1].name), " and ", Quote(instructions[i].name),
                     " have the same id");
    }
    const auto resolve = [&](int32_t& id) {
      if (static_cast<size_t>(id) < ids.size() && ids[id].first == id) return true;
      const auto found = std::lower_bound(ids.begin(), ids.end(), std::pair(id, 0));
      if (found == ids.end() || found->first != id) return false;
      id = static_cast<int32_t>(found - ids.begin());
      return true;
    };
    for (Instruction& instruction : instructions) {
      for (Positions* list : {&instruction.operands, &instruction.control_predecessors}) {
        for (int32_t& id : *list) {
          if (!resolve(id))
            return Error(Quote(instruction.name), " refers to the id ", id,
                         ", which no instruction has");
        }
      }
      for (int32_t& callee : instruction.callees) {
        const auto found = computations.find(callee_ids_[callee]);
        if (found == computations.end())
          return Error(Quote(instruction.name), " calls the id ", callee_ids_[callee],
                       ", which no computation has");
        callee = found->second;
      }
      if (const absl::Status counts = CheckCounts(instruction, OpcodeNamed(instruction.opcode));
          !counts.ok())
        return In(Quote(instruction.name), counts);
    }
    if (!resolve(computation.root))
      return Error("no instruction has the root's id, ", computation.root);
    if (!computation.schedule) return absl::OkStatus();
    for (int32_t& id : *computation.schedule) {
      if (!resolve(id)) return Error("the schedule has the id ", id, ", which no instruction has");
    }
    return absl::OkStatus();
  }

  Window window_;
  Module module_;
  std::string attributes_;
  std::vector<int64_t> callee_ids_;
};

}  // namespace

absl::StatusOr<Module> ReadModuleProto(const Bytes& proto) { return ModuleReader(proto).Read(); }

}  // namespace xlatool
