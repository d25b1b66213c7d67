// The tiles into which a batch of matrix products is cut.

#pragma once

#include "absl/functional/function_ref.h"
#include "eval/eigen/vector.h"
#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// A part of the matrix with that number in a batch.
struct Tile {
  int64_t number, row, column, rows, columns;
};

// Returns the address of the tile's first element.
char* CornerOf(const Tensor& matrices, const Tile& tile);

template <class T>
Factor<T> FactorAt(const Tensor& matrices, const Tile& tile) {
  return {reinterpret_cast<T*>(CornerOf(matrices, tile)), matrices.strides[matrices.rank() - 2],
          matrices.strides.back()};
}

// Cuts the results into tiles, each of which is one thread's work.
void ForEachTile(const Tensor& result, int64_t depth, absl::FunctionRef<void(const Tile&)> use);

}  // namespace xlatool::eval
