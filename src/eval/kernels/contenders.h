// Speeds up an argmax or an argmin, by dropping the elements that cannot win before its computation
// sees them. Errors are thrown (core/failure.h).

#pragma once

#include <optional>

#include "eval/lanes/program.h"

namespace xlatool::eval {

// `combine` only compares and picks. Returns kMaximum or kMinimum if it takes pairs of a float and
// an index, and of two unequal floats always picks that extreme or the NaN. Returns nothing if the
// rows are too short to gain from it.
std::optional<Op> SoughtExtreme(const LaneProgram& combine, int64_t row_length);

// `rows` are two matrices, the floats and their indices. Returns narrower ones that keep each row's
// extremes or NaNs in their order, or the same if there are many of those.
Tensors Contenders(Op extreme, Tensors rows);

}  // namespace xlatool::eval
