#include "eval/kernels/matrices.h"

#include <algorithm>
#include <cmath>

#include "eval/eigen/products.h"
#include "eval/kernels/movement.h"
#include "eval/kernels/reduce.h"
#include "eval/kernels/staged_products.h"
#include "eval/kernels/tiles.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"

namespace xlatool::eval {
namespace {

template <class T>
void MultiplyTiles(const Tensor& left, const Tensor& right, const Tensor& result,
                   void (*multiply)(const MatrixProduct<T>&)) {
  const int64_t depth = left.dims.back();
  ForEachTile(result, depth, [&](const Tile& tile) {
    const Factor<T> target = FactorAt<T>(result, tile);
    multiply({tile.rows, tile.columns, depth, FactorAt<T>(left, {tile.number, tile.row}),
              FactorAt<T>(right, {tile.number, 0, tile.column}), const_cast<T*>(target.data),
              target.row_stride});
  });
}

// The right factor's last stride is 1.
template <class T>
void MultiplyByRows(const MatrixProduct<T>& product) {
  for (int64_t row = 0; row < product.rows; ++row) {
    T* const sums = product.result + row * product.result_stride;
    std::fill_n(sums, product.columns, T());
    for (int64_t k = 0; k < product.depth; ++k) {
      const T scale =
          product.left.data[row * product.left.row_stride + k * product.left.column_stride];
      const T* const terms = product.right.data + k * product.right.row_stride;
#pragma omp simd
      for (int64_t column = 0; column < product.columns; ++column)
        sums[column] += scale * terms[column];
    }
  }
}

// Eigen takes matrices whose rows or whose columns are contiguous.
Tensor AsFactor(const Tensor& matrices) {
  const int64_t row_stride = matrices.strides[matrices.rank() - 2];
  const auto [less, more] = std::minmax(row_stride, matrices.strides.back());
  return less == 1 && more > 0 ? matrices : Dense(matrices);
}

// Checks the sizes and handles empty products. Returns whether there is anything left to do.
bool PrepareProduct(const Tensor& left, const Tensor& right, const Tensor& result) {
  Index expected = left.dims;
  expected.back() = right.dims.back();
  ThrowUnless(result.dims == expected, "the sizes of a product's factors do not fit");
  expected[expected.size() - 2] = left.dims.back();
  ThrowUnless(right.dims == expected, "the sizes of a product's factors do not fit");
  if (left.dims.back() == 0) CopyInto(ZerosLike(*result.type, result.dims), result);
  return left.dims.back() > 0 && result.count() > 0;
}

double LargestMagnitude(const Tensor& integers) {
  const auto extreme = [&](Op op) {
    const Tensor found =
        ReduceFreely(op, integers, Scalar(*integers.type, 0), Sequence(0, integers.rank()));
    return std::abs(RealValueOf(found));
  };
  return std::max(extreme(Op::kMaximum), extreme(Op::kMinimum));
}

// Returns a float type in which no sum of this product of integers is rounded, or null. A thin
// product gets none, since converting it would take longer than multiplying.
const ElementType* ExactFloatType(const Tensor& left, const Tensor& right) {
  constexpr int64_t kThinnest = 16;
  const int64_t depth = left.dims.back();
  if (std::min({left.dims[left.rank() - 2], depth, right.dims.back()}) < kThinnest) return nullptr;
  const double bound =
      LargestMagnitude(left) * LargestMagnitude(right) * static_cast<double>(depth);
  for (const ElementType* type : {&Types().f32, &Types().f64}) {
    if (bound < std::ldexp(1, type->format.mantissa_bits + 1)) return type;
  }
  return nullptr;
}

void MultiplyIntegers(const Tensor& left, const Tensor& right, const Tensor& result) {
  const ElementType* const exact = ExactFloatType(left, right);
  if (!exact) return MultiplyPlainly(left, right, result);
  const Tensor sums = Uninitialized(*exact, result.dims);
  MultiplyInto(Converted(left, *exact), Converted(right, *exact), sums);
  // A sum wraps around only on its way from s64. From a float it would be clamped.
  CopyInto(Converted(Converted(sums, Types().s64), *result.type), result);
}

}  // namespace

const ElementType& SumType(const ElementType& left, const ElementType& right,
                           const ElementType& result) {
  const ElementType* widest = &result;
  for (const ElementType* type : {&left, &right}) {
    if (type->category == result.category && type->bits > widest->bits) widest = type;
  }
  return WideType(*widest);
}

void MultiplyPlainly(const Tensor& left, const Tensor& right, const Tensor& result) {
  if (!PrepareProduct(left, right, result)) return;
  WithLaneType(LaneOf(*result.type), [&]<class T>(T) {
    MultiplyTiles<Wrapping<T>>(left, Dense(right), result, MultiplyByRows<Wrapping<T>>);
  });
}

void MultiplyInto(const Tensor& left, const Tensor& right, const Tensor& result) {
  if (runs_plainly) return MultiplyPlainly(left, right, result);
  if (!PrepareProduct(left, right, result)) return;
  if (IsStaged(WideType(*result.type), left.dims[left.rank() - 2], right.dims.back(),
               left.dims.back()))
    return MultiplyStaged(AsFactor(left), AsFactor(right), result);
  WithLaneType(LaneOf(*result.type), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      MultiplyIntegers(left, right, result);
    } else {
      MultiplyTiles<T>(AsFactor(left), AsFactor(right), result, Multiply);
    }
  });
}

}  // namespace xlatool::eval
