#include "hlo/flow/argument_trace.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hlo/flow/upstream.h"
#include "hlo/flow/value_tracer.h"

namespace xlatool {
namespace {

// Returns no arguments if any part of the array is computed.
std::set<int64_t> ArgumentsIn(CallTree& calls, const ValuePart& array) {
  const Module& module = calls.module();
  ValueTracer tracer(calls, ValueTracer::kAnyMovement);
  std::set<int64_t> arguments;
  absl::flat_hash_set<ValuePart> seen;
  for (std::vector<ValuePart> pending = {array}; !pending.empty();) {
    const ValuePart part = std::move(pending.back());
    pending.pop_back();
    const Instruction& instruction = module.At(part.where.place);
    // A constant, such as the zeros that a loop fills in, does not count as computed.
    if (instruction.op() == Op::kConstant || !seen.insert(part).second) continue;
    if (instruction.op() == Op::kParameter && part.where.place.computation == module.entry) {
      arguments.insert(instruction.parameter_number);
      continue;
    }
    const ValueTracer::Parts earlier = tracer.StepBack(part);
    if (earlier.empty()) return {};
    pending.insert(pending.end(), earlier.begin(), earlier.end());
  }
  return arguments;
}

}  // namespace

std::set<int64_t> ArgumentsInOperand(CallTree& calls, const Where& user, size_t number) {
  const Module& module = calls.module();
  const Where from = OperandOf(module, user, number).where;
  std::set<int64_t> arguments;
  ForEachLeaf(module.At(from.place).shape->shape, [&](const Shape& leaf, const Index& path) {
    if (leaf.is_array()) arguments.merge(ArgumentsIn(calls, {from, path}));
  });
  return arguments;
}

std::set<int64_t> ArgumentsMovedBy(CallTree& calls, Place place) {
  std::set<int64_t> arguments;
  for (size_t i = 0; i < calls.module().At(place).operands.size(); ++i)
    arguments.merge(ArgumentsInOperand(calls, {place}, i));
  return arguments;
}

}  // namespace xlatool
