#include "hlo/ir/async.h"

#include <algorithm>

#include "hlo/ir/order.h"
#include "hlo/ir/placeholders.h"

namespace xlatool {

namespace {

// Whether the computation has only its parameters and a root that takes them all in order.
bool WrapsOneInstruction(const Computation& computation) {
  const Instruction& root = computation.instructions[computation.root];
  return root.op() != Op::kParameter &&
         computation.instructions.size() == computation.parameters.size() + 1 &&
         std::ranges::equal(root.operands, computation.parameters);
}

}  // namespace

AsyncWrappers::AsyncWrappers(const Module& module) : hidden_(module.computations.size()) {
  if (!module.inventory.Has(Op::kAsyncStart)) return;
  for (int32_t c = 0; c < std::ssize(module.computations); ++c) {
    const Computation& computation = module.computations[c];
    if (std::ranges::none_of(computation.instructions, IsAsyncStep, &Instruction::op)) continue;
    for (const int32_t i : PostOrder(computation)) {
      const Instruction& instruction = computation.instructions[i];
      if (instruction.op() == Op::kAsyncStart) {
        const Computation& callee = module.computations[instruction.callees[0]];
        if (!WrapsOneInstruction(callee) || IsPlaceholder(callee)) continue;
        hidden_[instruction.callees[0]] = true;
        wrappers_[{c, i}] = &callee;
      } else if (IsAsyncStep(instruction.op())) {
        if (const Computation* wrapper = Of(c, instruction.operands[0]))
          wrappers_[{c, i}] = wrapper;
      }
    }
  }
  ForEachPlace(module, [&](Place, const Instruction& caller) {
    if (IsAsyncStep(caller.op())) return;
    for (const int32_t callee : caller.callees) hidden_[callee] = false;
  });
}

const Computation* AsyncWrappers::Of(int32_t computation, int32_t instruction) const {
  const auto found =
      wrappers_.empty() ? wrappers_.end() : wrappers_.find({computation, instruction});
  return found == wrappers_.end() ? nullptr : found->second;
}

std::string AsyncShortOpcode(const Instruction& instruction, const Computation& wrapper) {
  return Cat(wrapper.instructions[wrapper.root].opcode->name,
             instruction.opcode->name.substr(std::string_view("async").size()));
}

const Instruction* StartOf(const Computation& computation, const Instruction& step) {
  const Instruction* at = &step;
  while (at->op() != Op::kAsyncStart) {
    if (!IsAsyncStep(at->op()) || at->operands.empty()) return nullptr;
    at = &computation.instructions[at->operands[0]];
  }
  return at;
}

void PropagateThreads(Module& module) {
  if (!module.inventory.Has(Op::kAsyncStart)) return;
  std::vector<bool> reached(module.computations.size());
  for (const Computation& computation : module.computations) {
    for (const Instruction& start : computation.instructions) {
      if (start.op() != Op::kAsyncStart) continue;
      const std::string_view thread = start.attributes.async_thread();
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
