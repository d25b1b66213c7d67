#include "factors.h"

#include <algorithm>
#include <cmath>

#include "eval/kernels/solvers.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

template <class T>
int32_t EliminateRows(MatrixAt<T> a, int32_t* pivots) {
  const auto size = [](T value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); };
  int64_t first_zero = 0;
  for (int64_t step = 0; step < std::min(a.rows, a.columns); ++step) {
    int64_t pivot = step;
    for (int64_t row = step + 1; row < a.rows; ++row) {
      if (size(a[row][step]) > size(a[pivot][step])) pivot = row;
    }
    pivots[step] = static_cast<int32_t>(pivot + 1);
    if (pivot != step) std::swap_ranges(a[step], a[step] + a.columns, a[pivot]);
    if (a[step][step] == T()) {
      if (first_zero == 0) first_zero = step + 1;
      continue;
    }
    for (int64_t row = step + 1; row < a.rows; ++row) {
      a[row][step] /= a[step][step];
      SubtractMultiple(a[row] + step + 1, a[row][step], a[step] + step + 1, a.columns - step - 1);
    }
  }
  return static_cast<int32_t>(first_zero);
}

// column -= scale * v * (v' * column). The first element of v is 1, whatever is stored there.
template <class T>
void Reflect(const T* v, T scale, T* column, int64_t count) {
  T overlap = column[0];
  for (int64_t i = 1; i < count; ++i) overlap += Conjugate(v[i]) * column[i];
  column[0] -= scale * overlap;
  SubtractMultiple(column + 1, scale * overlap, v + 1, count - 1);
}

// Turns the column into its length and the vector that reflects it there. Returns the scale.
template <class T>
T MakeReflection(T* column, int64_t count) {
  long double tail = 0;
  for (int64_t i = 1; i < count; ++i) tail += std::norm(std::complex<long double>(column[i]));
  const T head = column[0];
  if (tail == 0 && std::imag(head) == 0) return T();
  const long double length = std::sqrt(tail + std::norm(std::complex<long double>(head)));
  using Real = decltype(std::real(head));
  column[0] = -std::copysign(static_cast<Real>(length), std::real(head));
  for (int64_t i = 1; i < count; ++i) column[i] /= head - column[0];
  return (column[0] - head) / column[0];
}

Index WithSteps(const Tensor& matrices) {
  const Index batch = BatchOf(matrices);
  return Chained({batch, {std::min(matrices.dims[batch.size()], matrices.dims.back())}});
}

}  // namespace

Tensors FactorLu(const Tensor& matrices) {
  const Tensor pivots = Uninitialized(Types().s32, WithSteps(matrices));
  const Tensor factors = Copied(matrices), zeros = Uninitialized(Types().s32, BatchOf(matrices));
  WithInexactType(*matrices.type, [&]<class T>(T) {
    for (int64_t number = 0; number < zeros.count(); ++number) {
      zeros.As<int32_t>()[number] = EliminateRows(
          MatrixAt<T>(factors, number), pivots.As<int32_t>() + number * pivots.dims.back());
    }
  });
  return {factors, pivots, zeros};
}

// Both work on the transposes, whose rows are the columns.

Tensors FactorQr(const Tensor& matrices) {
  const Tensor scales = Uninitialized(*matrices.type, WithSteps(matrices));
  const Tensor transposes = Copied(MatricesTransposed(matrices));
  WithInexactType(*matrices.type, [&]<class T>(T) {
    for (int64_t i = 0; i < scales.count(); ++i) {
      const auto [number, step] = std::div(i, scales.dims.back());
      const MatrixAt<T> a(transposes, number);
      const T scale = scales.As<T>()[i] = MakeReflection(a[step] + step, a.columns - step);
      for (int64_t later = step + 1; later < a.rows; ++later)
        Reflect(a[step] + step, Conjugate(scale), a[later] + step, a.columns - step);
    }
  });
  return {MatricesTransposed(transposes), scales};
}

Tensor MultiplyReflections(const Tensor& vectors, const Tensor& scales) {
  const Tensor transposes = Dense(MatricesTransposed(vectors)), dense_scales = Dense(scales);
  const Index batch = BatchOf(vectors);
  const int64_t steps = scales.dims.empty() ? -1 : scales.dims.back(),
                columns = vectors.dims.back();
  Require(scales.type == vectors.type && scales.dims == Chained({batch, {steps}}) &&
              steps <= columns && columns <= transposes.dims.back(),
          "the vectors and their scales do not fit");
  const Tensor product = Zeroed(*vectors.type, transposes.dims);
  WithInexactType(*vectors.type, [&]<class T>(T) {
    for (int64_t i = 0; i < Product(batch) * columns; ++i) {
      const auto [number, column] = std::div(i, columns);
      const MatrixAt<T> v(transposes, number), q(product, number);
      q[column][column] = 1;
      for (int64_t step = std::min(column, steps - 1); step >= 0; --step)
        Reflect(v[step] + step, dense_scales.As<T>()[number * steps + step], q[column] + step,
                q.columns - step);
    }
  });
  return MatricesTransposed(product);
}

}  // namespace xlatool::eval
