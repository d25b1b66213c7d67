// This file is compiled once for each instruction set. The linker keeps one copy of each inline
// function, so Eigen gets a namespace for each set, and no other library's templates are used here.
#include "eval/eigen/vector.h"

// Eigen's code for tiny products fuses only the multiply-adds of aligned results, so their last
// bits would depend on an address. This turns that code off.
#define EIGEN_GEMM_TO_COEFFBASED_THRESHOLD 0
#include <Eigen/Core>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <unsupported/Eigen/SpecialFunctions>

namespace xlatool::eval {
namespace {

// A fixed size has no scalar remainder, so a value's result does not depend on its place.
constexpr int kChunkSize = 16;
using Chunk = Eigen::Array<float, kChunkSize, 1>;
using DoubleChunk = Eigen::Array<double, kChunkSize, 1>;

// Eigen's functions are right only for ordinary numbers. Each struct says which numbers those are.

struct Exp {
  [[maybe_unused]] static constexpr float kZeroBelow = -104;
  static constexpr float kLeast = -87;
  // An underflow is slow, and a masked softmax has many.
  static Chunk Fast(const Chunk& x) { return x.max(kLeast).exp(); }
  static bool IsOrdinary(float x) { return (x > kLeast) & (x < 88); }
  static float Exact(float x) { return static_cast<float>(exp(double{x})); }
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

struct Erf {
  static Chunk Fast(const Chunk& x) { return x.erf(); }
  static bool IsOrdinary(float x) { return (fabsf(x) > 1e-30F) & (fabsf(x) < 3.5F); }
  static float Exact(float x) { return erff(x); }
};

struct ExpOfDoubles {
  [[maybe_unused]] static constexpr double kZeroBelow = -750;
  static constexpr double kMost = 700;
  static DoubleChunk Fast(const DoubleChunk& x) { return x.max(-kMost).exp(); }
  static bool IsOrdinary(double x) { return fabs(x) < kMost; }
  static double Exact(double x) { return exp(x); }
};

struct LogOfDoubles {
  static DoubleChunk Fast(const DoubleChunk& x) { return x.log(); }
  static bool IsOrdinary(double x) { return (x >= DBL_MIN) & (x <= DBL_MAX); }
  static double Exact(double x) { return log(x); }
};

// tanh(x) = expm1(2x) / (expm1(2x) + 2). The logarithm undoes the rounding of a power near 1.
struct TanhOfDoubles {
  static DoubleChunk Fast(const DoubleChunk& x) {
    const DoubleChunk power = (2 * x).exp();
    const DoubleChunk above_one = (power - 1) * (2 * x / power.log());
    return above_one / (above_one + 2);
  }
  static bool IsOrdinary(double x) { return (fabs(x) > 1e-15) & (fabs(x) < 18); }
  static double Exact(double x) { return tanh(x); }
};

template <class Function, class T>
[[gnu::flatten]] void Evaluate(const T* in, T* out, int64_t count) {
  using Values = Eigen::Array<T, kChunkSize, 1>;
  const int64_t whole = count / kChunkSize * kChunkSize;
  for (int64_t i = 0; i < whole; i += kChunkSize)
    Values::Map(out + i) = Function::Fast(Values::Map(in + i));
  if (whole < count) {
    Values rest = Values::Ones();
    std::memcpy(rest.data(), in + whole, (count - whole) * sizeof(T));
    rest = Function::Fast(rest);
    std::memcpy(out + whole, rest.data(), (count - whole) * sizeof(T));
  }
  // Half the scores of a masked softmax vanish, so those are not mended one by one.
  const auto vanishes = [](T x) {
    if constexpr (requires { Function::kZeroBelow; }) return x < Function::kZeroBelow;
    return false;
  };
  int unusual = 0;
#pragma omp simd reduction(| : unusual)
  for (int64_t i = 0; i < count; ++i) {
    const T fast = out[i];
    const bool is_zero = vanishes(in[i]);
    out[i] = is_zero ? 0 : fast;
    const bool is_ordinary = Function::IsOrdinary(in[i]);
    unusual |= !(is_ordinary | is_zero);
  }
  for (int64_t i = 0; unusual != 0 && i < count; ++i) {
    if (!Function::IsOrdinary(in[i]) && !vanishes(in[i]))
      out[i] = __builtin_isnan(in[i]) ? in[i] : Function::Exact(in[i]);
  }
}

template <class T, int kOrder>
using MatrixView = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, kOrder>,
                              Eigen::Unaligned, Eigen::OuterStride<>>;

// Calls `use` with an Eigen view of the factor, whose type tells its order.
template <class T, class Use>
void WithView(const Factor<T>& factor, int64_t rows, int64_t columns, Use use) {
  T* const data = const_cast<T*>(factor.data);
  if (factor.column_stride == 1) {
    use(MatrixView<T, Eigen::RowMajor>(data, rows, columns, factor.row_stride));
  } else {
    use(MatrixView<T, Eigen::ColMajor>(data, rows, columns, factor.column_stride));
  }
}

// Eigen's blocks follow the sizes of the CPU's caches, and so would the order of each sum.
void FixCacheSizes() {
  [[maybe_unused]] static const bool kIsDone = [] {
    Eigen::setCpuCacheSizes(64 << 10, 512 << 10, 8 << 20);
    return true;
  }();
}

// Computes as many columns from `column` on as fill strips of that width. Returns the next one.
template <int kWidth, class T>
int64_t MultiplyStrips(const MatrixProduct<T>& product, int64_t column) {
  using Strip = Eigen::Array<T, kWidth, 1>;
  const Factor<T> left = product.left, right = product.right;
  for (; column + kWidth <= product.columns; column += kWidth) {
    for (int64_t row = 0; row < product.rows; ++row) {
      Strip sums = Strip::Zero();
      for (int64_t k = 0; k < product.depth; ++k) {
        sums += left.data[row * left.row_stride + k * left.column_stride] *
                Strip::Map(right.data + k * right.row_stride + column);
      }
      Strip::Map(product.result + row * product.result_stride + column) = product.scale * sums;
    }
  }
  return column;
}

template <class T>
void Multiply(const MatrixProduct<T>& product) {
  // Eigen would take longer to pack tiny factors than to multiply them.
  constexpr int64_t kTiny = 12;
  if (product.rows <= kTiny && product.columns <= kTiny && product.depth <= kTiny &&
      !product.adds && product.right.column_stride == 1) {
    MultiplyStrips<1>(product, MultiplyStrips<4>(product, MultiplyStrips<8>(product, 0)));
    return;
  }
  FixCacheSizes();
  for (int64_t row = 0; !product.adds && row < product.rows; ++row)
    std::memset(product.result + row * product.result_stride, 0, product.columns * sizeof(T));
  MatrixView<T, Eigen::RowMajor> result(product.result, product.rows, product.columns,
                                        product.result_stride);
  WithView(product.left, product.rows, product.depth, [&](const auto& left) {
    WithView(product.right, product.depth, product.columns,
             [&](const auto& right) { result.noalias() += product.scale * left * right; });
  });
}

}  // namespace

constinit const VectorCode XLATOOL_VECTOR_CODE = {
#if !defined(XLATOOL_ONLY_PRODUCTS)
    .exp = Evaluate<Exp>,
    .log = Evaluate<Log>,
    .log1p = Evaluate<Log1p>,
    .tanh = Evaluate<Tanh>,
    .erf = Evaluate<Erf>,
    .exp_of_doubles = Evaluate<ExpOfDoubles>,
    .log_of_doubles = Evaluate<LogOfDoubles>,
    .tanh_of_doubles = Evaluate<TanhOfDoubles>,
#endif
    .multiply_floats = Multiply<float>,
    .multiply_doubles = Multiply<double>,
};

}  // namespace xlatool::eval
