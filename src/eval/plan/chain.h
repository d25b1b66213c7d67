// Elementwise nodes of equal sizes, while they are gathered into one step.

#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "eval/plan/plan.h"

namespace xlatool::eval {

class Chain {
 public:
  explicit Chain(const Graph& graph) : graph_(graph) {}

  void Add(const Node& node, const Elementwise& what);
  bool Gives(Slot slot) const;
  // Whether nothing else that it gives still has uses.
  bool GivesOnly(Slot slot, const std::vector<int32_t>& uses_left) const;
  // More would make its registers outgrow the cache.
  bool is_full() const;

  // Its results are the slots that still have uses.
  Step Finish(const std::vector<int32_t>& uses_left) &&;

 private:
  const Graph& graph_;
  LaneProgram program_;
  std::map<Slot, LaneProgram::Value> values_;
  Slots given_;
  Step step_{.kind = Step::Kind::kChain};
};

}  // namespace xlatool::eval
