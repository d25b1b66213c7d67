// Kernels of dot, ragged-dot and scaled-dot. Errors are thrown (core/failure.h).

#pragma once

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// The result has the wide type in which it was summed, and is still to be rounded to `type`.
Tensor Dot(const Tensor& lhs, const Tensor& rhs, const DotDims& dims, const ElementType& type);

Kernel MakeDot(const Setup& setup);
// This is for a dot that is only read by a transpose to that order, as a weight's gradient is. If
// it can, it lays the result out so that the transposed rows are dense.
Kernel MakeDotForTranspose(const Setup& setup, const Index& order);
Kernel MakeRaggedDot(const Setup& setup);
Kernel MakeScaledDot(const Setup& setup);

}  // namespace xlatool::eval
