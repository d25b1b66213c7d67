// Between literals, which lie in files, and tensors.

#pragma once

#include <cstdint>
#include <string>

#include "eval/tensor/tensor.h"
#include "literal/literal.h"

namespace xlatool::eval {

// Reads the values within the array's actual sizes.
Tensor TensorOf(const Literal& array);

// A static, row-major array that keeps the tensor alive.
Literal LiteralOf(const Tensor& tensor);

// All elements of a tensor of integers. What int64_t cannot hold becomes its largest value.
Index IntegersOf(const Tensor& tensor);

// The value is rounded or cut to the type.
Tensor Scalar(const ElementType& type, double value);

}  // namespace xlatool::eval
