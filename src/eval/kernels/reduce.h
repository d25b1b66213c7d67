// Kernels that apply a computation to elements, apart from windows, scatters and sorts.

#pragma once

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// Folds the elements in row-major order. This is the definition.
Tensors ReduceInOrder(const LaneProgram& combine, Tensors inputs, Tensors initial,
                      const Index& dims);

// For a commutative `op`, in the order that is quickest. A narrow type is rounded only at the end.
Tensor ReduceFreely(Op op, const Tensor& input, const Tensor& initial, const Index& dims);

// ReduceFreely of the one output of `producer`, which is computed slab by slab and never held
// whole. Its inputs have the sizes `sizes`, or none.
Tensor ReduceProduced(Op op, const LaneProgram& producer, std::span<const Tensor> inputs,
                      const Index& sizes, const Tensor& initial, const Index& dims);
inline constexpr int64_t kSlabElements = 1 << 19;

Kernel MakeMap(const Setup& setup);
Kernel MakeReduce(const Setup& setup);
Kernel MakeScan(const Setup& setup);

}  // namespace xlatool::eval
