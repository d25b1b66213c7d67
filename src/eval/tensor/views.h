// Other views of a tensor's memory. Each function checks its arguments, so no view reaches out of
// bounds. A view has no mark. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

Index Chained(std::initializer_list<Index> lists);
Index OtherDims(int64_t rank, const Index& named);
Index Picked(const Index& values, const Index& places);
// Sorts the dimensions by their strides, the largest first.
Index SlowestFirst(const Tensor& tensor, Index dims);

inline Tensor Unmarked(const Tensor& tensor) {
  return {tensor.type, tensor.dims, tensor.strides, tensor.data};
}

// Dimension i of the result is dimension order[i].
Tensor Transposed(const Tensor& tensor, const Index& order);
// The inverse of Transposed: dimension i becomes dimension places[i].
Tensor Placed(const Tensor& tensor, const Index& places);
Tensor Reversed(const Tensor& tensor, const Index& dims);

// Dimension i becomes dimension places[i] of `dims`.
Tensor Broadcast(const Tensor& tensor, Index dims, const Index& places = {});

// Returns `count` elements along a dimension, `step` apart.
Tensor Narrowed(const Tensor& tensor, int64_t dim, int64_t start, int64_t count, int64_t step = 1);
Tensor Box(const Tensor& tensor, const Index& starts, const Index& sizes);
// Returns the slice at one position of a dimension, without that dimension.
Tensor At(const Tensor& tensor, int64_t dim, int64_t position);
// Returns the slice at these positions of the first dimensions, without those dimensions.
Tensor At(const Tensor& tensor, const Index& leading);

// Keeps the elements' row-major order. They are copied if no strides can describe that.
Tensor Reshaped(const Tensor& tensor, Index dims);
inline Tensor Flat(const Tensor& tensor) { return Reshaped(tensor, {tensor.count()}); }

// Reinterprets the bytes as elements of another type of the same width.
Tensor Retyped(const Tensor& tensor, const ElementType& type);

// Shrinks each dimension along which a broadcast repeats the elements to size 1.
Tensor WithoutRepeats(const Tensor& tensor);
// The inverse of WithoutRepeats: dimensions of size 1 are repeated up to `dims`.
Tensor WithRepeats(Tensor tensor, const Index& dims);

// Cuts tensors of one rank to the sizes that all have. They differ only if some are dynamic.
void TrimToCommonSizes(std::span<Tensor> tensors);

}  // namespace xlatool::eval
