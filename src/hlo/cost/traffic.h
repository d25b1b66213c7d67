// The bytes that an instruction reads and writes, by the rules of XLA's cost analysis.

#pragma once

#include <vector>

#include "hlo/ir/module.h"

namespace xlatool {

// Returns the total size of all arrays in the shape.
double ArrayBytes(const Shape& shape);

// The instruction must be neither a custom call, nor one that only runs other computations.
double BytesAccessed(const Site& site);

// Returns the results of a custom call that are a library's scratch memory.
std::vector<const Shape*> ScratchOf(const Instruction& call);

// Returns the bytes of a custom call's operands and results, without its scratch memory.
double CallBytes(const Site& call);

// Is like BytesAccessed, except for an array that the fusion slices after a bitcast. XLA counts all
// of that array, and this counts only the slices.
double BytesReallyAccessed(const Site& fusion);

// Returns the bytes among a fusion's results that are the scratch memory of a call in it.
double FusedScratchBytes(const Site& fusion);

// Returns the bytes that a collective receives. An async one counts at its start.
double CollectiveBytes(const Instruction& instruction);

}  // namespace xlatool
