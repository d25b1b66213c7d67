#include "hlo/order.h"

#include <algorithm>

namespace xlatool {
namespace {

enum class Mark : uint8_t { kNew, kOpen, kDone };

// A depth-first walk from each node that nothing points to. edges(node, use) calls `use` with
// each successor, the one to visit first last. Stops at a cycle.
template <class Edges>
std::vector<int32_t> DepthFirst(size_t count, Edges edges) {
  std::vector<bool> used(count);
  for (size_t node = 0; node < count; ++node)
    edges(static_cast<int32_t>(node), [&](int32_t next) { used[next] = true; });
  std::vector<Mark> marks(count, Mark::kNew);
  std::vector<int32_t> order, stack;
  order.reserve(count);
  bool cycle = false;
  for (size_t start = 0; start < count; ++start) {
    if (!used[start]) stack.push_back(static_cast<int32_t>(start));
    while (!stack.empty() && !cycle) {
      const int32_t node = stack.back();
      if (marks[node] != Mark::kNew) {
        stack.pop_back();
        if (std::exchange(marks[node], Mark::kDone) == Mark::kOpen) order.push_back(node);
        continue;
      }
      marks[node] = Mark::kOpen;
      edges(node, [&](int32_t next) {
        cycle |= marks[next] == Mark::kOpen;
        if (marks[next] == Mark::kNew) stack.push_back(next);
      });
    }
  }
  return order;
}

// The name of something that is not in `order`.
template <class Items>
std::string FirstMissing(const Items& items, const std::vector<int32_t>& order) {
  std::vector<bool> listed(items.size());
  for (const int32_t position : order) listed[position] = true;
  const size_t missing = std::find(listed.begin(), listed.end(), false) - listed.begin();
  return missing < items.size() ? Quote(items[missing].name) : "";
}

absl::Status CheckComputation(Computation& computation) {
  const std::vector<Instruction>& instructions = computation.instructions;
  if (const std::vector<int32_t> order = PostOrder(computation);
      order.size() != instructions.size()) {
    return Error("the operands form a cycle at or near ", FirstMissing(instructions, order));
  }
  if (computation.schedule) {
    const std::string missing = FirstMissing(instructions, *computation.schedule);
    if (!missing.empty()) return Error("the schedule leaves out ", missing);
    if (computation.schedule->size() != instructions.size())
      return Error("the schedule lists an instruction twice");
  }
  const auto is_parameter = [](const Instruction& instruction) {
    return instruction.opcode == "parameter";
  };
  computation.parameters.assign(
      std::count_if(instructions.begin(), instructions.end(), is_parameter), -1);
  for (size_t i = 0; i < instructions.size(); ++i) {
    if (!is_parameter(instructions[i])) continue;
    const int64_t number = instructions[i].parameter_number;
    if (static_cast<uint64_t>(number) >= computation.parameters.size() ||
        computation.parameters[number] >= 0) {
      return Error(Quote(instructions[i].name), " is parameter ", number,
                   ", but the parameters must be numbered 0 to ", computation.parameters.size() - 1,
                   ", once each");
    }
    computation.parameters[number] = static_cast<int32_t>(i);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<int32_t> PostOrder(const Computation& computation) {
  return DepthFirst(computation.instructions.size(), [&](int32_t node, auto use) {
    const Instruction& instruction = computation.instructions[node];
    std::for_each(instruction.operands.rbegin(), instruction.operands.rend(), use);
    std::for_each(instruction.control_predecessors.begin(), instruction.control_predecessors.end(),
                  use);
  });
}

std::vector<int32_t> PostOrder(const Module& module) {
  return DepthFirst(module.computations.size(), [&](int32_t node, auto use) {
    const std::vector<Instruction>& instructions = module.computations[node].instructions;
    for (auto caller = instructions.rbegin(); caller != instructions.rend(); ++caller) {
      std::for_each(caller->callees.rbegin(), caller->callees.rend(), use);
    }
  });
}

std::vector<int32_t> ExecutionOrder(const Computation& computation) {
  return computation.schedule ? *computation.schedule : PostOrder(computation);
}

absl::Status CheckStructure(Module& module) {
  for (Computation& computation : module.computations) {
    RETURN_IF_ERROR(
        In(Cat("computation ", Quote(computation.name)), CheckComputation(computation)));
  }
  if (const std::vector<int32_t> order = PostOrder(module);
      order.size() != module.computations.size()) {
    return Error("the calls form a cycle at or near the computation ",
                 FirstMissing(module.computations, order));
  }
  return absl::OkStatus();
}

}  // namespace xlatool
