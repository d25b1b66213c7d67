// Matrix products, for dots and convolutions. Errors are thrown (core/failure.h).

#pragma once

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// Returns the wide type in which a product of those operands is summed.
const ElementType& SumType(const ElementType& left, const ElementType& right,
                           const ElementType& result);

// Whether MultiplyInto takes narrow floats for a product of these sizes. It does for large ones.
bool TakesNarrowFloats(const ElementType& sum_type, int64_t rows, int64_t columns, int64_t depth);

// All three have the same batch dimensions, followed by those of a matrix. Apart from such narrow
// floats they have the same wide type. The result's last stride is 1.
void MultiplyInto(const Tensor& left, const Tensor& right, const Tensor& result);

// Multiplies by the definition. MultiplyInto uses Eigen instead.
void MultiplyPlainly(const Tensor& left, const Tensor& right, const Tensor& result);

}  // namespace xlatool::eval
