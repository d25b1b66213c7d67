// How arrays enter and leave a run. A module that is not partitioned computes with whole arrays,
// but its devices give and get shards.

#pragma once

#include <span>
#include <vector>

#include "eval/devices/tiling.h"
#include "eval/plan/interpreter.h"

namespace xlatool::eval {

// One tensor for each leaf of the parameters. Those that the plan does not use are not read.
Tensors LoadArguments(const Module& module, const Launch& launch, const Inputs& inputs,
                      const Plan& plan, Observer* observer);

// The arrays that a run starts from, also if they are random. They are whole if the module is not
// partitioned.
Inputs ArgumentsAsLoaded(const Module& module, const Inputs& inputs);

// The shards of whole arrays that the shardings of the module's parameters ask for.
Inputs ShardedFor(const Module& module, const Launch& launch, const std::vector<Literal>& whole);

// For each leaf of the result, or nothing where the module does not say.
std::vector<std::optional<Tiling>> ResultTilings(const Module& module, int64_t partitions);

// One for each device, or one for all.
std::vector<Literal> ResultsOf(const Module& module, const Launch& launch, const Inputs& inputs,
                               const Tensors& arrays, Observer* observer);

// A value of that shape, from a tensor for each of its leaves.
Literal LiteralOf(const Shape& shape, std::span<const Tensor> leaves);

}  // namespace xlatool::eval
