// Computes each step of a run once more in f64. Errors are thrown (core/failure.h).

#pragma once

#include <list>
#include <map>

#include "eval/plan/interpreter.h"

namespace xlatool::eval {

// Returns floats as f32, unless one is so large or small that a sum of products could leave its
// range.
std::optional<Tensor> InF32(const Tensor& array);

// Returns what an elementwise instruction does in f64.
std::optional<Elementwise> WideElementwise(const Site& site);

// The run must have Watched::all set, so that each step is one instruction.
class WideSteps {
 public:
  explicit WideSteps(const Interpreter& interpreter);

  // The operands have no marks, and may be of any precision. The results are widened, except that
  // a step that only moves floats, or converts between them, keeps its operand's type.
  Tensors Compute(const Step& step, Tensors operands, Device& device);
  // The same where f32's rounding does not matter: the operands are already off by far more, or
  // nothing cancels. A product or an update is then done in f32, at half the cost.
  Tensors ComputeCoarsely(const Step& step, Tensors operands, Device& device);

 private:
  Kernel KernelFor(const Step& step);

  const Module& module_;
  Module wide_module_;
  Planner planner_;
  std::map<const Step*, Step> steps_;
  std::list<Shape> shapes_;
};

// Computes a step in the program's own types, as `run` does, except that a sum in a type narrower
// than f32 is rounded as on XLA's CPU: at each addition, in groups of 32 terms. For a product
// in such a type, returns the sum in f32 before it was rounded.
std::optional<Tensor> ComputeAsTyped(const Site& site, const Step& step, Call& call);

}  // namespace xlatool::eval
