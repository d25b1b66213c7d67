#include "hlo/ir/async.h"

#include <algorithm>

#include "hlo/ir/order.h"
#include "message/fields.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {

AsyncWrappers::AsyncWrappers(const Module& module) : hidden_(module.computations.size()) {
  const auto is_async = [](const Instruction& instruction) {
    return instruction.opcode.starts_with("async-");
  };
  for (int32_t c = 0; static_cast<size_t>(c) < module.computations.size(); ++c) {
    const Computation& computation = module.computations[c];
    if (std::none_of(computation.instructions.begin(), computation.instructions.end(), is_async))
      continue;
    for (const int32_t i : PostOrder(computation)) {
      const Instruction& instruction = computation.instructions[i];
      if (instruction.opcode == "async-start") {
        const Computation& callee = module.computations[instruction.callees[0]];
        if (callee.instructions.size() !=
            callee.parameters.size() + (callee.instructions[callee.root].opcode != "parameter"))
          continue;
        hidden_[instruction.callees[0]] = true;
        wrappers_[{c, i}] = &callee;
      } else if (const Computation* wrapper = is_async(instruction) && !instruction.operands.empty()
                                                  ? Of(c, instruction.operands[0])
                                                  : nullptr) {
        wrappers_[{c, i}] = wrapper;
      }
    }
  }
}

const Computation* AsyncWrappers::Of(int32_t computation, int32_t instruction) const {
  const auto found =
      wrappers_.empty() ? wrappers_.end() : wrappers_.find({computation, instruction});
  return found == wrappers_.end() ? nullptr : found->second;
}

std::string SugaredOpcode(const Instruction& instruction, const Computation& wrapper) {
  return Cat(wrapper.instructions[wrapper.root].opcode,
             instruction.opcode.substr(std::string_view("async").size()));
}

void PropagateThreads(Module& module) {
  std::vector<bool> reached(module.computations.size());
  for (const Computation& computation : module.computations) {
    for (const Instruction& start : computation.instructions) {
      if (start.opcode != "async-start") continue;
      std::string_view thread;
      ForEachField(start.attributes, [&](const WireField& field) {
        if (field.number == xla::HloInstructionProto::kAsyncExecutionThreadFieldNumber &&
            field.payload != "main")
          thread = field.payload;
      });
      for (std::vector<int32_t> pending = {start.callees[0]}; !pending.empty();) {
        const int32_t position = pending.back();
        pending.pop_back();
        Computation& callee = module.computations[position];
        if (reached[position] && callee.execution_thread == thread) continue;
        reached[position] = true;
        callee.execution_thread = thread;
        for (const Instruction& inner : callee.instructions)
          pending.insert(pending.end(), inner.callees.begin(), inner.callees.end());
      }
    }
  }
}

}  // namespace xlatool
