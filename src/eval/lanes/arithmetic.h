// The kernels of elementwise operations, by family. Each gives null for what it does not have.

#pragma once

#include "eval/lanes/lane.h"
#include "hlo/ir/opcodes.h"

namespace xlatool::eval {

LaneKernel FloatKernel(Op op, Lane lane);
LaneKernel IntegerKernel(Op op, Lane lane);
LaneKernel ComplexKernel(Op op, Lane lane);

// Of the direction EQ, NE, LT or LE.
LaneKernel CompareKernel(Direction direction, bool is_total_order, Lane lane);
LaneKernel SelectKernel(Lane lane);
LaneKernel CopyKernel(Lane lane);

// Between two real types or two complex ones. A narrow result still has to be rounded.
LaneKernel ConvertKernel(const ElementType& from, const ElementType& to);
// Between two equally wide types.
LaneKernel BitcastKernel(const ElementType& from);
// From doubles and 64 random bits, of which options.operand_type says how many count.
LaneKernel StochasticConvertKernel();

// Of any of the first three families.
LaneKernel ArithmeticKernel(Op op, Lane lane);

}  // namespace xlatool::eval
