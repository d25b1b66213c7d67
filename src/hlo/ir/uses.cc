#include "hlo/ir/uses.h"

#include <algorithm>
#include <numeric>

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
    for (const int32_t callee : PrintedCallees(instruction)) callers[callee].push_back(place);
  });
  return callers;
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
