// Which instructions round, and by how much.

#pragma once

#include "eval/tensor/tensor.h"
#include "hlo/ir/module.h"
#include "literal/element.h"

namespace xlatool::eval {

// For a float or a complex type. The first is the largest relative error of one rounding.
double Roundoff(const ElementType& type);
double SmallestNormal(const ElementType& type);

// Whether it computes a float that may have to be rounded, rather than moving or picking one.
bool Rounds(const Site& site);

// Whether it is a product of matrices or a convolution, also as a call to a library.
bool IsProduct(const Instruction& instruction);
// Whether its computation adds, as that of a `reduce` for a sum does.
bool AddsUp(const Site& site);

// In f64 or c128, or as it is if it is neither a float nor complex. A broadcast stays one.
Tensor Widened(const Tensor& tensor);
// Any array in f64. A complex one gets a last dimension for its two parts.
Tensor AsReals(const Tensor& tensor);

}  // namespace xlatool::eval
