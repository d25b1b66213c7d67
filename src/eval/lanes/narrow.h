// Converts between the elements of types below 32 bits and their lanes.

#pragma once

#include <cstdint>

#include "eval/lanes/lane.h"
#include "hlo/ir/opcodes.h"

namespace xlatool::eval {

void Widen(const ElementType& type, const void* elements, int64_t count, void* lanes);

// The lanes must already be rounded to the type.
void Pack(const ElementType& type, const void* lanes, int64_t count, void* elements);

// The same for floats that are not yet rounded. It may change them.
void RoundAndPack(const ElementType& type, float* lanes, int64_t count, void* elements);

// Returns a kernel that computes and rounds in one pass, or null. Its operands must be of the type.
LaneKernel RoundedArithmeticKernel(Op op, const ElementType& type);

// Returns a kernel that makes lanes fit options.result_type: floats round, and integers wrap. It
// can work in place.
LaneKernel RoundingKernel(const ElementType& type);

}  // namespace xlatool::eval
