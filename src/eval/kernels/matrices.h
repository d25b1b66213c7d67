// Matrix products, for dots and convolutions. Errors are thrown (core/failure.h).

#pragma once

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// Returns the wide type in which a product of those operands is summed.
const ElementType& SumType(const ElementType& left, const ElementType& right,
                           const ElementType& result);

// All three have the same batch dimensions, followed by those of a matrix. They have the same wide
// type, apart from the narrow floats of a staged product. The result's last stride is 1.
void MultiplyInto(const Tensor& left, const Tensor& right, const Tensor& result);

// Multiplies by the definition. MultiplyInto uses Eigen instead.
void MultiplyPlainly(const Tensor& left, const Tensor& right, const Tensor& result);

}  // namespace xlatool::eval
