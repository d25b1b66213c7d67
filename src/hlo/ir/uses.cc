#include "hlo/ir/uses.h"

#include <algorithm>
#include <numeric>

#include "hlo/ir/order.h"

namespace xlatool {

Uses::Uses(const Computation& computation) : starts_(computation.instructions.size() + 1) {
  std::vector<std::pair<int32_t, int32_t>> edges;  // From an operand to its user.
  for (int32_t user = 0; user < std::ssize(computation.instructions); ++user) {
    for (const int32_t operand : computation.instructions[user].operands)
      edges.emplace_back(operand, user);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  for (const auto& [operand, user] : edges) {
    ++starts_[operand + 1];
    users_.push_back(user);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

std::vector<std::vector<Place>> CallersOf(const Module& module) {
  std::vector<std::vector<Place>> callers(module.computations.size());
  ForEachPlace(module, [&](Place place, const Instruction& instruction) {
    for (const int32_t callee : CountedCallees(instruction)) callers[callee].push_back(place);
  });
  return callers;
}

absl::Status CheckSpelledOutSize(const Module& module, int64_t limit) {
  if (!module.inventory.Has(Op::kCall)) return absl::OkStatus();
  std::vector<int64_t> sizes(module.computations.size());
  for (const int32_t position : CalleesFirst(module)) {
    for (const Instruction& instruction : module.computations[position].instructions) {
      const bool calls = instruction.op() == Op::kCall || instruction.op() == Op::kWhile;
      const int64_t inner = calls ? sizes[instruction.callees[0]] : 0;
      sizes[position] = std::min(sizes[position] + 1 + inner, limit + 1);
    }
  }
  return sizes[module.entry] > limit ? TooLargeSpelledOut(limit) : absl::OkStatus();
}

absl::Status TooLargeSpelledOut(int64_t limit) {
  return PastLimit("with each call spelled out, it has more than ", Grouped(limit),
                   " instructions");
}

void MarkUpstream(const Computation& computation, int32_t position, std::vector<bool>& marks) {
  marks.resize(computation.instructions.size());
  for (std::vector<int32_t> pending = {position}; !pending.empty();) {
    const int32_t next = pending.back();
    pending.pop_back();
    if (marks[next]) continue;
    marks[next] = true;
    const Positions& operands = computation.instructions[next].operands;
    pending.insert(pending.end(), operands.begin(), operands.end());
  }
}

}  // namespace xlatool
