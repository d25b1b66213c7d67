// Which instructions round, and by how much. Errors are thrown (core/failure.h).

#pragma once

#include "eval/tensor/tensor.h"
#include "hlo/ir/module.h"
#include "literal/element.h"

namespace xlatool::eval {

// These take a float or complex type. Roundoff is the largest relative error of one rounding.
double Roundoff(const ElementType& type);
double SmallestNormal(const ElementType& type);

// Whether it computes a float that may need rounding, rather than moving or selecting one.
bool Rounds(const Site& site);

// Whether it is a product of matrices or a convolution, also as a call to a library.
bool IsProduct(const Instruction& instruction);
// Whether the computation that it applies is an addition, as in a `reduce` that sums.
bool AddsUp(const Site& site);

// Converts floats to f64 and complex numbers to c128, and leaves other types as they are. The
// repeated elements of a broadcast are not copied.
Tensor Widened(const Tensor& tensor);
// Converts any array to f64. A complex one gets a last dimension for its two parts.
Tensor AsReals(const Tensor& tensor);

}  // namespace xlatool::eval
