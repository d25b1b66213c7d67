#include "eval/eigen/zero_margins.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/simd.h"
#include "eval/eigen/products.h"
#include "shape/size.h"

namespace xlatool::eval {
namespace {

// Some rows of the left factor, or some columns of the right one.
struct Band {
  const float* data;
  int64_t count, stride;
  int64_t depth, depth_stride;

  Band Part(int64_t first, int64_t end) const {
    return {data + first * stride, std::min(end, count) - first, stride, depth, depth_stride};
  }
};

// It compares bits, so a NaN is larger than infinity, and a subnormal is never taken for zero.
bool MagnitudesAreBelow(const Band& band, float bound) {
  const auto magnitude = [](float x)
                             XLATOOL_INLINE { return std::bit_cast<int32_t>(x) & INT32_MAX; };
  const bool runs_in_depth = band.depth_stride == 1;
  const int64_t lines = runs_in_depth ? band.count : band.depth;
  const int64_t length = runs_in_depth ? band.depth : band.count;
  const int64_t pitch = runs_in_depth ? band.stride : band.depth_stride;
  return Vectorized([=]() XLATOOL_INLINE {
    for (int64_t line = 0; line < lines; ++line) {
      int32_t largest = 0;
#pragma omp simd reduction(max : largest)
      for (int64_t i = 0; i < length; ++i)
        largest = std::max(largest, magnitude(band.data[line * pitch + i]));
      if (largest >= magnitude(bound)) return false;
    }
    return true;
  });
}

// Returns what is left of `own` without its margins of zeros, and the number of its first line.
std::pair<Band, int64_t> Trimmed(const Band& own, const Band& other) {
  using Limits = std::numeric_limits<float>;
  const auto is_zero = [&](int64_t first) {
    return MagnitudesAreBelow(own.Part(first, first + kProductUnit), Limits::denorm_min());
  };
  int64_t first = 0, end = CeilDiv(own.count, kProductUnit) * kProductUnit;
  while (first < end && is_zero(end - kProductUnit)) end -= kProductUnit;
  while (first < end && is_zero(first)) first += kProductUnit;
  const Band inner = own.Part(first, end);
  if (inner.count < own.count && MagnitudesAreBelow(other, Limits::infinity()))
    return {inner, first};
  return {own, 0};
}

}  // namespace

void MultiplyWithinZeroMargins(MatrixProduct<float> product) {
  Factor<float>&left = product.left, &right = product.right;
  const Band all_rows{left.data, product.rows, left.row_stride, product.depth, left.column_stride};
  const Band all_columns{right.data, product.columns, right.column_stride, product.depth,
                         right.row_stride};
  const auto [rows, first_row] = Trimmed(all_rows, all_columns);
  const auto [columns, first_column] = Trimmed(all_columns, all_rows);
  if (rows.count == product.rows && columns.count == product.columns) return Multiply(product);

  for (int64_t row = 0; !product.adds && row < product.rows; ++row)
    std::fill_n(product.result + row * product.result_stride, product.columns, 0);
  product.adds = true;
  product.rows = rows.count;
  product.columns = columns.count;
  product.result += first_row * product.result_stride + first_column;
  left.data = rows.data;
  right.data = columns.data;
  if (rows.count > 0 && columns.count > 0) Multiply(product);
}

}  // namespace xlatool::eval
