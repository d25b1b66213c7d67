#include "eval/kernels/custom_call.h"

#include "core/registry.h"

namespace xlatool::eval {

CustomCalls::CustomCalls(std::initializer_list<CustomCall> calls) {
  for (const CustomCall& call : calls) Registry<CustomCall>::Add(call);
}

const CustomCall* FindCustomCall(const Instruction& instruction) {
  if (instruction.op() != Op::kCustomCall) return nullptr;
  const std::string target(instruction.attributes.call_target());
  for (const CustomCall& call : Registry<CustomCall>::All()) {
    if (MatchesGlob(std::string(call.name), target)) return &call;
  }
  return nullptr;
}

}  // namespace xlatool::eval
