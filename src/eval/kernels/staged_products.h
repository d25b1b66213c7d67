// Large products that are summed in f32. Their tiles pass through scratch memory that stays in the
// cache, so narrow floats are widened and rounded on the way.

#pragma once

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// Whether a product of these sizes is staged. Only then may its arrays hold narrow floats.
bool IsStaged(const ElementType& sum_type, int64_t rows, int64_t columns, int64_t depth);

// Like MultiplyInto. Either the rows or the columns of each factor are contiguous.
void MultiplyStaged(const Tensor& left, const Tensor& right, const Tensor& result);

}  // namespace xlatool::eval
