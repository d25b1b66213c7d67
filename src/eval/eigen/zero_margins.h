// Half of a causal attention's weights are zeros, which a product need not multiply.

#pragma once

#include "eval/eigen/vector.h"

namespace xlatool::eval {

// Like Multiply, but it skips the first and last rows of the left factor, and columns of the right
// one, that hold only zeros. It does not if they would meet a NaN or an infinity.
void MultiplyWithinZeroMargins(MatrixProduct<float> product);

}  // namespace xlatool::eval
