// Kernels that apply a computation to elements, apart from windows, scatters and sorts.

#pragma once

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// Folds the elements in row-major order. This is the definition.
Tensors ReduceInOrder(const LaneProgram& combine, Tensors inputs, Tensors initial,
                      const Index& dims);

// For a commutative `op`, in the order that is quickest. A narrow type is rounded only at the end.
Tensor ReduceFreely(Op op, const Tensor& input, const Tensor& initial, const Index& dims);

Kernel MakeMap(const Setup& setup);
Kernel MakeReduce(const Setup& setup);
Kernel MakeScan(const Setup& setup);

}  // namespace xlatool::eval
