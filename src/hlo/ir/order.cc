#include "hlo/ir/order.h"

#include <algorithm>

#include "hlo/ir/async.h"
#include "hlo/ir/origin.h"

namespace xlatool {
namespace {

enum class Mark : uint8_t { kNew, kOpen, kDone };

// A depth-first walk from each node that is not `used`. edges(node, use) calls `use` with each
// successor, the one to visit first last. Stops at a cycle.
template <class Edges>
std::vector<int32_t> DepthFirst(const std::vector<bool>& used, Edges edges) {
  const size_t count = used.size();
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

template <class Use>
void ForEachCallee(const Module& module, int32_t computation, Use use) {
  for (const Instruction& caller : module.computations[computation].instructions)
    std::for_each(caller.callees.begin(), caller.callees.end(), use);
}

// The name of something that is not in `order`.
template <class Items>
std::string FirstMissing(const Items& items, const std::vector<int32_t>& order) {
  std::vector<bool> listed(items.size());
  for (const int32_t position : order) listed[position] = true;
  const size_t missing = std::find(listed.begin(), listed.end(), false) - listed.begin();
  return missing < items.size() ? Quote(items[missing].name) : "";
}

// The usual case, which rules out a cycle without a walk.
bool RefersOnlyBackwards(const Computation& computation) {
  int32_t position = 0;
  const auto is_later = [&](int32_t other) { return other >= position; };
  for (const Instruction& instruction : computation.instructions) {
    if (std::ranges::any_of(instruction.operands, is_later) ||
        std::ranges::any_of(instruction.control_predecessors, is_later))
      return false;
    ++position;
  }
  return true;
}

absl::Status CheckComputation(Computation& computation) {
  const std::vector<Instruction>& instructions = computation.instructions;
  if (!RefersOnlyBackwards(computation)) {
    const std::vector<int32_t> order = PostOrder(computation);
    if (order.size() != instructions.size())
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
  std::vector<bool> used(computation.instructions.size());
  for (const Instruction& instruction : computation.instructions) {
    for (const int32_t operand : instruction.operands) used[operand] = true;
  }
  return DepthFirst(used, [&](int32_t node, auto use) {
    const Instruction& instruction = computation.instructions[node];
    std::for_each(instruction.operands.rbegin(), instruction.operands.rend(), use);
    std::for_each(instruction.control_predecessors.begin(), instruction.control_predecessors.end(),
                  use);
  });
}

// Not a plain depth-first walk: XLA marks all callees of an instruction before it enters the first,
// so one that is also reached from an earlier sibling still comes after that sibling.
std::vector<int32_t> PostOrder(const Module& module) {
  const size_t count = module.computations.size();
  std::vector<bool> called(count), marked(count);
  for (size_t i = 0; i < count; ++i)
    ForEachCallee(module, static_cast<int32_t>(i), [&](int32_t callee) { called[callee] = true; });
  std::vector<int32_t> order;
  std::vector<std::pair<int32_t, size_t>> stack;  // A computation, and its next instruction.
  for (size_t start = 0; start < count; ++start) {
    if (!called[start]) stack.emplace_back(start, 0);
    while (!stack.empty()) {
      const auto [current, next] = stack.back();
      const std::vector<Instruction>& instructions = module.computations[current].instructions;
      if (next == instructions.size()) {
        order.push_back(current);
        stack.pop_back();
        continue;
      }
      ++stack.back().second;
      for (auto callee = instructions[next].callees.rbegin();
           callee != instructions[next].callees.rend(); ++callee) {
        if (!marked[*callee]) stack.emplace_back(*callee, 0);
        marked[*callee] = true;
      }
    }
  }
  return order;
}

std::vector<int32_t> CalleesFirst(const Module& module) {
  return DepthFirst(std::vector<bool>(module.computations.size()),
                    [&](int32_t node, auto use) { ForEachCallee(module, node, use); });
}

std::vector<int32_t> ExecutionOrder(const Computation& computation) {
  return computation.schedule ? *computation.schedule : PostOrder(computation);
}

absl::Status CompleteModule(Module& module) {
  for (Computation& computation : module.computations) {
    RETURN_IF_ERROR(
        In(Cat("computation ", Quote(computation.name)), CheckComputation(computation)));
  }
  if (const std::vector<int32_t> order = CalleesFirst(module);
      order.size() != module.computations.size()) {
    return Error("the calls form a cycle at or near the computation ",
                 FirstMissing(module.computations, order));
  }
  PropagateThreads(module);
  InheritOrigins(module);
  return absl::OkStatus();
}

}  // namespace xlatool
