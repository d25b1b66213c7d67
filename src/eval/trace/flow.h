// How labels pass through the instructions that are not elementwise.
//
// Most need no rule of their own. What moves elements moves their labels with the same kernel, and
// what combines elements does so with a kernel that takes the least label in place of its
// computation.

#pragma once

#include <map>
#include <span>

#include "eval/plan/planner.h"
#include "eval/trace/labels.h"

namespace xlatool::eval {

class Flow {
 public:
  Flow(const Module& module, Planner& planner) : module_(module), planner_(planner) {}

  // Whether each element of the result is one of an operand, so that there is nothing to settle.
  bool OnlyMoves(const Step& step, std::span<const Traced> operands);
  static bool UpdatesInPlace(Op op) { return op == Op::kDynamicUpdateSlice || op == Op::kScatter; }

  // For each result, the least label of the elements that each element is computed from.
  Tensors Inherited(const Step& step, std::span<Traced> operands, const Call& call);

 private:
  Tensors Combined(const Step& step, std::span<Traced> operands, const Call& call);
  const Kernel& LabelKernel(const Step& step);

  const Module& module_;
  Planner& planner_;
  std::map<Place, Kernel> kernels_;
};

}  // namespace xlatool::eval
