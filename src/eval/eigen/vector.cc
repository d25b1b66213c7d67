// Compiled once for each instruction set. The linker keeps one copy of each inline function, so
// Eigen gets a namespace for each, and no other library's templates are used here.
#include "eval/eigen/vector.h"

#include <Eigen/Core>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace xlatool::eval {
namespace {

// A fixed size has no scalar remainder, so a value's result does not depend on its place.
constexpr int kChunkSize = 16;
using Chunk = Eigen::Array<float, kChunkSize, 1>;

// Eigen's functions are right only for ordinary numbers. Each of these says which those are.

struct Exp {
  static Chunk Fast(const Chunk& x) { return x.exp(); }
  static bool IsOrdinary(float x) { return (x > -87) & (x < 88); }
  static float Exact(float x) { return x < -104 ? 0 : static_cast<float>(exp(double{x})); }
};

struct Log {
  static Chunk Fast(const Chunk& x) { return x.log(); }
  static bool IsOrdinary(float x) { return (x >= FLT_MIN) & (x <= FLT_MAX); }
  static float Exact(float x) { return logf(x); }
};

struct Log1p {
  static Chunk Fast(const Chunk& x) { return x.log1p(); }
  static bool IsOrdinary(float x) { return (x > -1) & (x < 1e30F); }
  static float Exact(float x) { return log1pf(x); }
};

struct Tanh {
  static Chunk Fast(const Chunk& x) { return x.tanh(); }
  static bool IsOrdinary(float x) { return fabsf(x) < 7; }
  static float Exact(float x) { return fabsf(x) > 10 ? copysignf(1, x) : tanhf(x); }
};

template <class Function>
[[gnu::flatten]] void Evaluate(const float* in, float* out, int64_t count) {
  const int64_t whole = count / kChunkSize * kChunkSize;
  for (int64_t i = 0; i < whole; i += kChunkSize)
    Chunk::Map(out + i) = Function::Fast(Chunk::Map(in + i));
  if (whole < count) {
    Chunk rest = Chunk::Ones();
    std::memcpy(rest.data(), in + whole, (count - whole) * sizeof(float));
    rest = Function::Fast(rest);
    std::memcpy(out + whole, rest.data(), (count - whole) * sizeof(float));
  }
  int unusual = 0;
#pragma omp simd reduction(| : unusual)
  for (int64_t i = 0; i < count; ++i) unusual |= !Function::IsOrdinary(in[i]);
  if (unusual == 0) return;
  for (int64_t i = 0; i < count; ++i) {
    if (!Function::IsOrdinary(in[i])) out[i] = in[i] != in[i] ? in[i] : Function::Exact(in[i]);
  }
}

// Eigen's own block sizes follow the CPU's caches, and the order of each sum would follow them.
template <class T>
class FixedBlocking : public Eigen::internal::level3_blocking<T, T> {
 public:
  FixedBlocking() {
    this->m_mc = kRows;
    this->m_nc = kColumns;
    this->m_kc = kDepth;
    this->m_blockA = packed_.data();
    this->m_blockB = packed_.data() + kRows * kDepth;
  }

 private:
  static constexpr int kRows = 768, kColumns = 256, kDepth = 1024 / sizeof(T);

  Eigen::VectorX<T> packed_{(kRows + kColumns) * kDepth};
};

// Eigen's results are column-major, so it gets the transposes in the other order.
template <class T, int kLeftOrder, int kRightOrder>
void MultiplyTransposes(const MatrixProduct<T>& product, FixedBlocking<T>& blocking) {
  const auto stride = [](const Factor<T>& factor, int order) {
    return order == Eigen::ColMajor ? factor.row_stride : factor.column_stride;
  };
  Eigen::internal::general_matrix_matrix_product<
      Eigen::Index, T, kRightOrder, false, T, kLeftOrder, false, Eigen::ColMajor,
      1>::run(product.columns, product.rows, product.depth, product.right.data,
              stride(product.right, kRightOrder), product.left.data,
              stride(product.left, kLeftOrder), product.result, 1, product.result_stride, T{1},
              blocking, nullptr);
}

// Each sum is taken in order and each product is rounded, as in StableHLO's reference interpreter.
template <class T>
void MultiplyInOrder(const MatrixProduct<T>& product) {
  const Factor<T>&left = product.left, &right = product.right;
  for (int64_t row = 0; row < product.rows; ++row) {
    T* const sums = product.result + row * product.result_stride;
    for (int64_t k = 0; k < product.depth; ++k) {
      const T factor = left.data[row * left.row_stride + k * left.column_stride];
      const T* const terms = right.data + k * right.row_stride;
#pragma omp simd
      for (int64_t column = 0; column < product.columns; ++column)
        sums[column] += factor * terms[column * right.column_stride];
    }
  }
}

template <class T>
void Multiply(const MatrixProduct<T>& product) {
  using Eigen::ColMajor, Eigen::RowMajor;
  constexpr int64_t kMostInOrder = 4096;
  for (int64_t row = 0; row < product.rows; ++row)
    std::memset(product.result + row * product.result_stride, 0, product.columns * sizeof(T));
  if (product.rows * product.columns * product.depth <= kMostInOrder)
    return MultiplyInOrder(product);
  thread_local FixedBlocking<T> blocking;
  const bool left_has_rows = product.left.column_stride == 1;
  if (product.right.column_stride == 1) {
    left_has_rows ? MultiplyTransposes<T, ColMajor, ColMajor>(product, blocking)
                  : MultiplyTransposes<T, RowMajor, ColMajor>(product, blocking);
  } else {
    left_has_rows ? MultiplyTransposes<T, ColMajor, RowMajor>(product, blocking)
                  : MultiplyTransposes<T, RowMajor, RowMajor>(product, blocking);
  }
}

}  // namespace

constinit const VectorCode XLATOOL_VECTOR_CODE = {Evaluate<Exp>,   Evaluate<Log>,
                                                  Evaluate<Log1p>, Evaluate<Tanh>,
                                                  Multiply<float>, Multiply<double>};

}  // namespace xlatool::eval
