// HloModuleProto to Module, straight from the wire.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/log.h"
#include "core/memory.h"
#include "hlo/ir/builder.h"
#include "hlo/ir/names.h"
#include "hlo/proto/proto.h"
#include "hlo/proto/upgrade.h"
#include "literal/proto.h"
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

// An edge, until the instructions of its whole computation are known. Both are local ids.
struct PendingEdge {
  int32_t user_id, id;
};

// A call, until the computations of the whole module are known.
struct PendingCall {
  int32_t computation, caller_id;
  int64_t callee_id;
};

// Sorting the ids first moves each instruction only once.
void SortById(std::vector<Instruction>& instructions) {
  std::vector<std::pair<int32_t, int32_t>> ids;  // Each local id, and where the proto has it.
  ids.reserve(instructions.size());
  for (const Instruction& instruction : instructions)
    ids.emplace_back(LocalId(instruction.id), ids.size());
  if (std::ranges::is_sorted(ids)) return;
  std::ranges::sort(ids);
  std::vector<Instruction> sorted;
  sorted.reserve(ids.size());
  for (const auto& [id, place] : ids) sorted.push_back(std::move(instructions[place]));
  instructions = std::move(sorted);
}

// Where the instruction with that local id is, among instructions that are sorted by it.
std::optional<int32_t> PositionOf(const Computation& computation, int32_t id) {
  const std::vector<Instruction>& instructions = computation.instructions;
  const auto id_of = [](const Instruction& instruction) { return LocalId(instruction.id); };
  if (id >= 0 && id < std::ssize(instructions) && id_of(instructions[id]) == id) return id;
  const auto found = std::ranges::lower_bound(instructions, id, {}, id_of);
  if (found == instructions.end() || id_of(*found) != id) return std::nullopt;
  return static_cast<int32_t>(found - instructions.begin());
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
    xla::HloModuleProto& header = builder_.header();
    if (!ParseMessage(rest, header)) Fail(0, "the module's own fields are damaged");
    RETURN_IF_ERROR(window_.status());
    module_.name = SanitizeName(header.name(), *module_.storage);
    module_.is_scheduled = header.has_schedule();
    RETURN_IF_ERROR(In(window_.bytes().name(), LinkComputations(header)));
    header.clear_schedule();
    UpgradeAttributes(module_);
    return In(window_.bytes().name(), std::move(builder_).FinishAsStored());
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

  // A module repeats a few scalars many times, and each would take reads of the file. One that is
  // not valid stays there, so that its error has the right place. One without data counts as
  // elided.
  Bytes KeepLiteral(Range range) {
    constexpr uint64_t kSmallLiteral = 64;
    const Bytes in_file = window_.bytes().Slice(range.begin, range.size());
    if (range.size() > kSmallLiteral) return HasOnlyShapes(in_file) ? Bytes() : in_file;
    const auto [found, is_new] =
        small_literals_.try_emplace(std::string(ReadPayload(window_, range)));
    auto& [wire, copy] = *found;
    if (is_new) {
      const Bytes bytes = MemoryBytes(wire, in_file.name());
      if (HasOnlyShapes(bytes)) copy = Bytes();
      if (ReadLiteralProto(bytes).ok()) copy = bytes;
    }
    return copy.value_or(in_file);
  }

  void ReadComputation(Range range) {
    constexpr uint64_t kLeastInstructionBytes = 32;
    Computation computation;
    // Counting first is quicker than letting a long list grow.
    uint64_t records = 0;
    Walk(range, [&](const Record&, Range) { ++records; });
    ReserveLarge(computation.instructions,
                 std::min(records, range.size() / kLeastInstructionBytes));
    int32_t root_id = 0;
    Walk(range, [&](const Record& record, Range) {
      switch (record.number) {
        case ComputationProto::kNameFieldNumber: computation.name = KeepName(record); break;
        case ComputationProto::kIdFieldNumber:
          computation.id = static_cast<int64_t>(record.value);
          break;
        case ComputationProto::kRootIdFieldNumber: root_id = LocalId(record.value); break;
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
    const std::string_view name = computation.name;
    if (const absl::Status status = LinkInstructions(computation, root_id); !status.ok())
      window_.Fail(In(window_.bytes().name(), In(Cat("computation ", Quote(name)), status)));
    builder_.Add(ComputationBuilder(std::move(computation)), name);
  }

  void ReadInstruction(Range range, Instruction& instruction) {
    attributes_.clear();
    const size_t first_operand = operands_.size(), first_control = controls_.size(),
                 first_call = calls_.size();
    Walk(range, [&](const Record& record, Range whole) {
      const auto read_ids = [&](std::vector<PendingEdge>& edges) {
        ForEachNumber(record, [&](uint64_t id) { edges.push_back({.id = LocalId(id)}); });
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
        case InstructionProto::kOperandIdsFieldNumber: read_ids(operands_); break;
        case InstructionProto::kControlPredecessorIdsFieldNumber: read_ids(controls_); break;
        case InstructionProto::kLiteralFieldNumber:
          instruction.literal = KeepLiteral(record.payload);
          break;
        case InstructionProto::kShapeFieldNumber: ReadShape(record.payload, instruction); break;
        case InstructionProto::kCalledComputationIdsFieldNumber:
          ForEachNumber(record, [&](uint64_t id) {
            calls_.push_back({.computation = static_cast<int32_t>(module_.computations.size()),
                              .callee_id = static_cast<int64_t>(id)});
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
    // The instruction's own id can come after those that it refers to.
    const int32_t id = LocalId(instruction.id);
    for (PendingEdge& edge : std::span(operands_).subspan(first_operand)) edge.user_id = id;
    for (PendingEdge& edge : std::span(controls_).subspan(first_control)) edge.user_id = id;
    for (PendingCall& call : std::span(calls_).subspan(first_call)) call.caller_id = id;
    instruction.attributes = module_.storage->Share(Attributes::Stored{attributes_});
    if (!instruction.shape || !instruction.opcode) {
      Fail(range.begin, Cat("the instruction ", Quote(instruction.name), " has no ",
                            instruction.shape ? "opcode" : "shape"));
    }
  }

  std::string_view KeepName(const Record& record) {
    return SanitizeName(Keep(record), *module_.storage);
  }

  void ReadOpcode(std::string_view name, Instruction& instruction) {
    instruction.opcode = FindOpcode(name);
    if (instruction.opcode || name.empty()) return;
    const FormerOpcode* former = FindFormerOpcode(name);
    ModuleStorage& storage = *module_.storage;
    instruction.opcode =
        former ? &OpcodeOf(former->op) : storage.ShareOpcode(SanitizeName(name, storage));
    if (former && !former->direction.empty())
      AppendBytesField(attributes_, InstructionProto::kComparisonDirectionFieldNumber,
                       former->direction);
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

  static absl::Status LinkEdges(const std::vector<PendingEdge>& edges,
                                Positions Instruction::* list, Computation& computation) {
    for (const auto& [user_id, id] : edges) {
      Instruction& user = computation.instructions[*PositionOf(computation, user_id)];
      const std::optional<int32_t> position = PositionOf(computation, id);
      if (!position)
        return Error(Quote(user.name), " refers to the id ", id, ", which no instruction has");
      (user.*list).push_back(*position);
    }
    return absl::OkStatus();
  }

  absl::Status LinkInstructions(Computation& computation, int32_t root_id) {
    const std::vector<PendingEdge> operands = std::exchange(operands_, {}),
                                   controls = std::exchange(controls_, {});
    std::vector<Instruction>& instructions = computation.instructions;
    SortById(instructions);
    for (size_t i = 1; i < instructions.size(); ++i) {
      if (LocalId(instructions[i - 1].id) == LocalId(instructions[i].id))
        return Error(Quote(instructions[i - 1].name), " and ", Quote(instructions[i].name),
                     " have the same id");
    }
    RETURN_IF_ERROR(LinkEdges(operands, &Instruction::operands, computation));
    RETURN_IF_ERROR(LinkEdges(controls, &Instruction::control_predecessors, computation));
    const std::optional<int32_t> root = PositionOf(computation, root_id);
    if (!root) return Error("no instruction has the root's id, ", root_id);
    computation.root = *root;
    return absl::OkStatus();
  }

  using PositionsById = absl::flat_hash_map<int64_t, int32_t>;

  absl::Status LinkEntry(const xla::HloModuleProto& header, const PositionsById& positions) {
    const int64_t id = header.entry_computation_id();
    // The entry's name comes before the computations on the wire, and its id after them.
    const std::string_view doubt = id == 0 ? "; the file may be cut short" : "";
    if (!positions.contains(id)) return Error("no computation has the entry's id, ", id, doubt);
    module_.entry = positions.at(id);
    const std::string_view named = header.entry_computation_name(),
                           found = module_.entry_computation().name;
    if (!doubt.empty() && !named.empty() && SanitizeName(named, *module_.storage) != found)
      Warn(window_.bytes().name(), ": the entry should be ", Quote(named), ", but its id leads to ",
           Quote(found), doubt);
    return absl::OkStatus();
  }

  absl::Status LinkCalls(const PositionsById& positions) {
    for (const PendingCall& call : calls_) {
      Computation& computation = module_.computations[call.computation];
      Instruction& caller = computation.instructions[*PositionOf(computation, call.caller_id)];
      const auto callee = positions.find(call.callee_id);
      if (callee == positions.end())
        return Error("computation ", Quote(computation.name), ": ", Quote(caller.name),
                     " calls the id ", call.callee_id, ", which no computation has");
      caller.callees.push_back(callee->second);
    }
    return absl::OkStatus();
  }

  static absl::Status LinkSchedule(const xla::HloScheduleProto& schedule,
                                   Computation& computation) {
    const auto sequence = schedule.sequences().find(computation.id);
    if (sequence == schedule.sequences().end()) return absl::OkStatus();
    computation.schedule.emplace();
    for (const int64_t id : sequence->second.instruction_ids()) {
      const std::optional<int32_t> position = PositionOf(computation, LocalId(id));
      if (!position)
        return Error("computation ", Quote(computation.name), ": the schedule has the id ",
                     LocalId(id), ", which no instruction has");
      computation.schedule->push_back(*position);
    }
    return absl::OkStatus();
  }

  absl::Status LinkComputations(const xla::HloModuleProto& header) {
    if (module_.computations.empty()) return Error("the module has no computations");
    PositionsById positions;
    for (const Computation& computation : module_.computations) {
      if (!positions.emplace(computation.id, static_cast<int32_t>(positions.size())).second)
        return Error("two computations have the id ", computation.id);
    }
    RETURN_IF_ERROR(LinkEntry(header, positions));
    RETURN_IF_ERROR(LinkCalls(positions));
    for (Computation& computation : module_.computations)
      RETURN_IF_ERROR(LinkSchedule(header.schedule(), computation));
    return absl::OkStatus();
  }

  Window window_;
  ModuleBuilder builder_;
  Module& module_ = builder_.module();
  std::string attributes_;
  absl::flat_hash_map<std::string, std::optional<Bytes>> small_literals_;
  std::vector<PendingEdge> operands_, controls_;
  std::vector<PendingCall> calls_;
};

}  // namespace

absl::StatusOr<Module> ReadModuleProto(const Bytes& proto) { return ModuleReader(proto).Read(); }

}  // namespace xlatool
