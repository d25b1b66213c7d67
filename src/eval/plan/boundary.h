// How arrays enter and leave a run. A module that is not partitioned computes with whole arrays,
// but its devices give and get shards.

#pragma once

#include <span>
#include <vector>

#include "eval/plan/interpreter.h"

namespace xlatool::eval {

// One tensor for each leaf of the parameters. Those that the plan does not use are not read.
Tensors LoadArguments(const Module& module, const Launch& launch, const Inputs& inputs,
                      const Plan& plan, Observer* observer);

// One for each device, or one for all.
std::vector<Literal> ResultsOf(const Module& module, const Launch& launch, const Inputs& inputs,
                               const Tensors& arrays, Observer* observer);

// A value of that shape, from a tensor for each of its leaves.
Literal LiteralOf(const Shape& shape, std::span<const Tensor> leaves);

}  // namespace xlatool::eval
