// For each step of a run, the same step in f64.

#pragma once

#include <list>
#include <map>

#include "eval/plan/interpreter.h"

namespace xlatool::eval {

// All is watched in the run, so each step is one instruction.
class Twins {
 public:
  explicit Twins(const Interpreter& interpreter);

  // The operands are widened, and so are the results.
  Tensors Compute(const Step& step, Tensors operands, Device& device);

 private:
  Kernel KernelFor(const Step& step);

  const Module& module_;
  Module wide_module_;
  Planner planner_;
  std::map<const Step*, Step> twins_;
  std::list<Shape> shapes_;
};

// Computes a step as the program's types have it. That is what `run` does too, except that a sum in
// a type narrower than f32 is rounded as on XLA's CPU: at each addition, in groups of 32 terms.
void ComputeAsTyped(const Site& site, const Step& step, Call& call);

}  // namespace xlatool::eval
