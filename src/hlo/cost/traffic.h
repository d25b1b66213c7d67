// The bytes that an instruction reads and writes, by the rules of XLA's cost analysis.

#pragma once

#include "hlo/ir/module.h"

namespace xlatool {

// Of all arrays in the shape.
double ArrayBytes(const Shape& shape);

// The instruction is neither a custom call, nor one that only runs other computations.
double BytesAccessed(const Site& site);

// What a collective receives. For one in several steps, the first counts.
double CollectiveBytes(const Instruction& instruction);

}  // namespace xlatool
