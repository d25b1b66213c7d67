// Kernels of gather and scatter. Errors are thrown (core/failure.h).

#pragma once

#include <optional>
#include <span>

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// Returns the sizes of a scatter's slices in each dimension of the array.
Index ScatteredSizes(const IndexingDims& dims, const Index& array, const Index& updates);

// Returns the row-major positions, in order, that a scatter into one array or a
// dynamic-update-slice writes, if they are a small part of a large array. A tracer then need not
// look at all of it in each iteration of a loop. Of the array itself only the sizes are read.
std::optional<Index> FewUpdatedElements(const Instruction& instruction,
                                        std::span<const Tensor> operands);

Kernel MakeGather(const Setup& setup);
Kernel MakeScatter(const Setup& setup);

}  // namespace xlatool::eval
