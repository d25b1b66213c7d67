// Sorting, and the largest elements.

#pragma once

#include <utility>

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// Along the last dimension, in the total order. Gives the values and their indices. Of equal
// values the earlier comes first.
std::pair<Tensor, Tensor> TopK(const Tensor& array, int64_t k, bool takes_largest);

// It is always stable. Operands beyond those that the comparator takes are moved along.
Kernel MakeSort(const Setup& setup);
Kernel MakeTopK(const Setup& setup);

}  // namespace xlatool::eval
