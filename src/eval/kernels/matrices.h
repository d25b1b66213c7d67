// Products of matrices, which dots and convolutions come down to.

#pragma once

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// The wide type in which a product of those operands is summed.
const ElementType& SumType(const ElementType& left, const ElementType& right,
                           const ElementType& result);

// Each has the same leading dimensions, and then those of a matrix. They have one wide type, and
// the result's last stride is 1.
void MultiplyInto(const Tensor& left, const Tensor& right, const Tensor& result);

// The definition. Floats have a quicker way.
void MultiplyPlainly(const Tensor& left, const Tensor& right, const Tensor& result);

}  // namespace xlatool::eval
