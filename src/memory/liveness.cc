#include "memory/liveness.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "hlo/order.h"
#include "hlo/syntax.h"
#include "proto/xla/hlo.pb.h"
#include "shape/size.h"

namespace xlatool {
namespace {

// The parts of a shape in pre-order. An instruction has a slot for each, which holds a value.
struct Outline {
  struct Part {
    const Shape* shape;
    Index index;
  };
  std::vector<Part> parts;
  std::vector<size_t> children;  // Where each element's parts start, and then where all end.

  void Add(const Shape& shape, Index& index) {
    parts.push_back({&shape, index});
    for (size_t i = 0; shape.is_tuple() && i < shape.children.size(); ++i) {
      if (index.empty()) children.push_back(parts.size());
      index.push_back(static_cast<int64_t>(i));
      Add(shape.children[i], index);
      index.pop_back();
    }
    if (index.empty()) children.push_back(parts.size());
  }
};

bool RunsInPlace(std::string_view opcode) {
  return opcode == "while" || opcode == "call" || opcode == "conditional" ||
         opcode == "async-start";
}

class Analyzer {
 public:
  Analyzer(const Module& module, const Assignment* assignment)
      : module_(module), assignment_(assignment), frames_(module.computations.size()) {
    for (size_t i = 0; assignment && i < assignment->values.size(); ++i) {
      const Assignment::Value& value = assignment->values[i];
      assigned_[&module.computations[value.computation].instructions[value.instruction]].push_back(
          &value);
    }
  }

  Liveness Run() {
    Enter(module_.entry, nullptr, nullptr, 0);
    while (!stack_.empty()) Advance();
    MarkEntryValues();
    SeparateSharers();
    return std::move(result_);
  }

 private:
  // Slots of one instruction, or of an element of it.
  struct Slots {
    size_t start = 0, count = 0;
  };

  struct Frame {
    const Computation* computation = nullptr;
    std::vector<int32_t> order;
    std::vector<size_t> first_slot;
    size_t next = 0, callees_entered = 0;
    int64_t start = 0;
    // The one call that it is laid out for. Other calls of it count as plain instructions.
    const Frame* caller_frame = nullptr;
    const Instruction* caller = nullptr;
    size_t branch = 0;
  };

  const Outline& OutlineOf(const Instruction& instruction) {
    std::unique_ptr<Outline>& outline = outlines_[instruction.shape];
    if (Index index; !outline)
      (outline = std::make_unique<Outline>())->Add(instruction.shape->shape, index);
    return *outline;
  }

  Slots SlotsOf(const Frame& frame, int32_t position) {
    return {frame.first_slot[position],
            frame.first_slot[position] == kNoSlot
                ? 0
                : OutlineOf(frame.computation->instructions[position]).parts.size()};
  }

  static Slots Element(Slots whole, const Outline& outline, int64_t i) {
    if (whole.count == 0 || i < 0 || static_cast<size_t>(i) + 1 >= outline.children.size())
      return {};
    return {whole.start + outline.children[i], outline.children[i + 1] - outline.children[i]};
  }

  void Enter(int32_t position, const Frame* caller_frame, const Instruction* caller,
             size_t branch) {
    Frame& frame = frames_[position];
    if (frame.computation) return;
    const Computation& computation = module_.computations[position];
    frame = {&computation,
             ExecutionOrder(computation),
             std::vector<size_t>(computation.instructions.size(), kNoSlot),
             0,
             0,
             now(),
             caller_frame,
             caller,
             branch};
    stack_.push_back(&frame);
  }

  int64_t now() const { return static_cast<int64_t>(result_.steps.size()); }

  void Advance() {
    Frame& frame = *stack_.back();
    if (frame.next == frame.order.size()) {
      KeepUntil(SlotsOf(frame, frame.computation->root), now());
      return stack_.pop_back();
    }
    const Instruction& instruction = frame.computation->instructions[frame.order[frame.next]];
    if (frame.callees_entered < instruction.callees.size() && RunsInPlace(instruction.opcode)) {
      // A loop's condition comes before its body.
      const size_t branch =
          instruction.opcode == "while" ? 1 - frame.callees_entered++ : frame.callees_entered++;
      return Enter(instruction.callees[branch], &frame, &instruction, branch);
    }
    AddInstruction(frame, frame.order[frame.next++]);
    frame.callees_entered = 0;
  }

  void KeepUntil(Slots slots, int64_t time) {
    for (size_t i = slots.start; i < slots.start + slots.count; ++i) {
      if (slots_[i] >= 0)
        result_.values[slots_[i]].end = std::max(result_.values[slots_[i]].end, time);
    }
  }

  void Copy(Slots from, Slots to) {
    if (from.count == to.count)
      std::copy_n(slots_.begin() + static_cast<ptrdiff_t>(from.start), from.count,
                  slots_.begin() + static_cast<ptrdiff_t>(to.start));
  }

  // Fills the slots whose values the instruction only passes on.
  void Forward(const Frame& frame, const Instruction& instruction, Slots own) {
    const std::string_view opcode = instruction.opcode;
    const auto operand = [&](size_t i) {
      return i < instruction.operands.size() ? SlotsOf(frame, instruction.operands[i]) : Slots();
    };
    const auto operand_element = [&](int64_t i) {
      return Element(operand(0),
                     OutlineOf(frame.computation->instructions[instruction.operands[0]]), i);
    };
    const auto own_element = [&](int64_t i) { return Element(own, OutlineOf(instruction), i); };
    const Frame* callee =
        instruction.callees.empty() || frames_[instruction.callees[0]].caller != &instruction
            ? nullptr
            : &frames_[instruction.callees[0]];
    if (opcode == "get-tuple-element") {
      Copy(operand_element(TupleIndex(instruction)), own);
    } else if (opcode == "tuple") {
      for (size_t i = 0; i < instruction.operands.size(); ++i)
        Copy(operand(i), own_element(static_cast<int64_t>(i)));
    } else if (opcode == "parameter" && frame.caller) {
      const size_t i =
          frame.caller->opcode == "conditional" ? frame.branch + 1 : instruction.parameter_number;
      if (i < frame.caller->operands.size())
        Copy(SlotsOf(*frame.caller_frame, frame.caller->operands[i]), own);
    } else if (opcode == "bitcast" || opcode == "while" || opcode == "opt-barrier" ||
               opcode == "add-dependency" || opcode == "domain" || opcode == "async-update" ||
               opcode == "all-reduce-done" || (opcode == "copy" && own.count > 1)) {
      Copy(operand(0), own);
    } else if (callee) {
      Copy(SlotsOf(*callee, callee->computation->root),
           opcode == "async-start" ? own_element(1) : own);
      Slots inputs = opcode == "async-start" ? own_element(0) : Slots();
      for (size_t i = 0, at = 1;
           i < instruction.operands.size() && at + operand(i).count <= inputs.count;
           at += operand(i++).count) {
        Copy(operand(i), {inputs.start + at, operand(i).count});
      }
    } else if (opcode.ends_with("-done") && !instruction.operands.empty()) {
      Copy(operand_element(opcode == "copy-done" || opcode == "recv-done" ? 0 : 1),
           opcode == "recv-done" ? own_element(0) : own);
    } else if (opcode.ends_with("-start") || opcode == "send") {
      Copy(operand(0), own_element(opcode == "copy-start" ? 1 : 0));
    }
  }

  void Define(const Frame& frame, const Instruction& instruction, const Outline::Part& part,
              int64_t bytes, size_t slot) {
    slots_[slot] = static_cast<int32_t>(result_.values.size());
    result_.values.push_back({&instruction, part.shape, part.index, bytes,
                              instruction.opcode == "parameter" ? frame.start : now(), now()});
  }

  void AddInstruction(Frame& frame, int32_t position) {
    const Instruction& instruction = frame.computation->instructions[position];
    const std::vector<Outline::Part>& parts = OutlineOf(instruction).parts;
    const Slots own{frame.first_slot[position] = slots_.size(), parts.size()};
    slots_.resize(slots_.size() + own.count, -1);
    Forward(frame, instruction, own);
    for (size_t i = 0; !assignment_ && i < own.count; ++i) {
      if (slots_[own.start + i] >= 0 || !parts[i].shape->is_array()) continue;
      Define(frame, instruction, parts[i],
             std::min(PaddedBytes(*parts[i].shape).value_or(0), int64_t{1} << 50), own.start + i);
    }
    if (const auto assigned = assigned_.find(&instruction); assigned != assigned_.end()) {
      for (const Assignment::Value* value : assigned->second) {
        const auto part = std::lower_bound(
            parts.begin(), parts.end(), value->index,
            [](const Outline::Part& p, const Index& index) { return p.index < index; });
        if (part == parts.end() || part->index != value->index) continue;
        if (value->bytes > 0 && value->allocation >= 0)
          sharers_[{value->allocation, value->offset}].push_back(result_.values.size());
        Define(frame, instruction, *part, value->bytes, own.start + (part - parts.begin()));
      }
    }
    KeepUntil(own, now());
    // A call's operands are used inside it, and a loop's when its body starts.
    const Frame* callee = instruction.callees.empty() ? nullptr : &frames_[instruction.callees[0]];
    const bool laid_out = callee && callee->caller == &instruction;
    for (const int32_t operand : instruction.operands) {
      Slots used = SlotsOf(frame, operand);
      if (instruction.opcode == "get-tuple-element") used.count = std::min<size_t>(used.count, 1);
      if (!laid_out || instruction.opcode != "call")
        KeepUntil(used, laid_out && instruction.opcode == "while" ? callee->start : now());
    }
    result_.steps.push_back(&instruction);
  }

  // An argument stays to the end unless it is donated to an output.
  void MarkEntryValues() {
    std::set<std::pair<int64_t, Index>> donated;
    for (const auto& alias : module_.header->input_output_alias().entries())
      donated.emplace(alias.parameter_number(), ToIndex(alias.parameter_shape_index()));
    const Frame& entry = frames_[module_.entry];
    const auto for_each_value = [&](int32_t position, auto use) {
      const Slots slots = SlotsOf(entry, position);
      for (size_t i = slots.start; i < slots.start + slots.count; ++i) {
        if (slots_[i] >= 0) use(result_.values[slots_[i]]);
      }
    };
    for (const int32_t parameter : entry.computation->parameters) {
      for_each_value(parameter, [&](LiveValue& value) {
        value.is_argument = true;
        value.is_aliased = donated.contains({value.instruction->parameter_number, value.index});
        if (!value.is_aliased) value.end = now();
      });
    }
    for_each_value(entry.computation->root, [](LiveValue& value) { value.is_output = true; });
  }

  // Values in the same memory take turns: each ends where the next starts.
  void SeparateSharers() {
    std::vector<LiveValue>& values = result_.values;
    for (auto& [place, sharers] : sharers_) {
      std::stable_sort(sharers.begin(), sharers.end(), [&](size_t a, size_t b) {
        return std::tie(values[a].start, values[a].end) < std::tie(values[b].start, values[b].end);
      });
      for (size_t i = 1; i < sharers.size(); ++i) {
        LiveValue &earlier = values[sharers[i - 1]], &later = values[sharers[i]];
        later.end = std::max(earlier.end, later.end);
        earlier.end = std::min(earlier.end, later.start);
      }
    }
  }

  static constexpr size_t kNoSlot = SIZE_MAX;

  const Module& module_;
  const Assignment* assignment_;
  absl::flat_hash_map<const Instruction*, absl::InlinedVector<const Assignment::Value*, 1>>
      assigned_;
  absl::flat_hash_map<const SharedShape*, std::unique_ptr<Outline>> outlines_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, std::vector<size_t>> sharers_;
  std::vector<Frame> frames_;
  std::vector<Frame*> stack_;
  std::vector<int32_t> slots_;
  Liveness result_;
};

}  // namespace

Liveness ComputeLiveness(const Module& module, const Assignment* assignment) {
  return Analyzer(module, assignment).Run();
}

}  // namespace xlatool
