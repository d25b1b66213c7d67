// Converts between the elements of types below 32 bits and their lanes.

#pragma once

#include <cstdint>

#include "eval/lanes/lane.h"

namespace xlatool::eval {

void Widen(const ElementType& type, const void* elements, int64_t count, void* lanes);

// The lanes must already be rounded to the type.
void Pack(const ElementType& type, const void* lanes, int64_t count, void* elements);

// Returns a kernel that makes lanes fit options.result_type: floats round, and integers wrap. It
// can work in place.
LaneKernel RoundingKernel(const ElementType& type);

}  // namespace xlatool::eval
