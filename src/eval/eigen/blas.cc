// LAPACK does most of its work in a few routines of BLAS, whose reference versions use no vectors.
// These take their place at link time, and hand the work to Eigen. Matrices are column-major.
#include <cctype>
#include <string>

#include "core/invariant.h"
#include "eval/eigen/products.h"

namespace xlatool::eval {
namespace {

// Returns the transpose of the matrix after `change`, which is N(one), T(ranspose) or C(onjugate
// transpose). In row-major terms BLAS asks for the product of these, in the other order.
template <class T>
Factor<T> TransposedFactor(char change, const T* data, int stride) {
  if (std::toupper(change) == 'N') return {data, stride, 1};
  return {data, 1, stride, std::toupper(change) == 'C'};
}

// result = product + kept * result
template <class T>
void MultiplyAndKeep(MatrixProduct<T> product, T kept) {
  if (product.rows == 0 || product.columns == 0) return;
  product.adds = kept != T();
  if (kept != T(1) && (product.adds || product.depth == 0)) {
    for (int64_t row = 0; row < product.rows; ++row) {
      T* const values = product.result + row * product.result_stride;
      for (int64_t i = 0; i < product.columns; ++i) values[i] = product.adds ? kept * values[i] : 0;
    }
  }
  if (product.depth > 0) Multiply(product);
}

template <class T>
void Gemm(char change_a, char change_b, int m, int n, int k, T alpha, const T* a, int stride_a,
          const T* b, int stride_b, T beta, T* c, int stride_c) {
  MultiplyAndKeep<T>({n, m, k, TransposedFactor(change_b, b, stride_b),
                      TransposedFactor(change_a, a, stride_a), c, stride_c, alpha},
                     beta);
}

template <class T>
void Gemv(char change, int m, int n, T alpha, const T* a, int stride, const T* x, int x_step,
          T beta, T* y, int y_step) {
  INVARIANT(x_step > 0 && y_step > 0);
  if (m == 0 || n == 0) return;
  const bool is_plain = std::toupper(change) == 'N';
  const Factor<T> matrix = TransposedFactor(is_plain ? 'T' : 'N', a, stride);
  MultiplyAndKeep<T>(
      {is_plain ? m : n, 1, is_plain ? n : m, matrix, {x, x_step, 1}, y, y_step, alpha}, beta);
}

}  // namespace

#define XLATOOL_DEFINE_GEMM(name, T)                                                              \
  extern "C" void name(const char* change_a, const char* change_b, const int* m, const int* n,    \
                       const int* k, const T* alpha, const T* a, const int* stride_a, const T* b, \
                       const int* stride_b, const T* beta, T c[], const int* stride_c) {          \
    Gemm(*change_a, *change_b, *m, *n, *k, *alpha, a, *stride_a, b, *stride_b, *beta, c,          \
         *stride_c);                                                                              \
  }
#define XLATOOL_DEFINE_GEMV(name, T)                                                               \
  extern "C" void name(const char* change, const int* m, const int* n, const T* alpha, const T* a, \
                       const int* stride, const T* x, const int* x_step, const T* beta, T y[],     \
                       const int* y_step) {                                                        \
    Gemv(*change, *m, *n, *alpha, a, *stride, x, *x_step, *beta, y, *y_step);                      \
  }

// NOLINTBEGIN(readability-identifier-naming): these are Fortran's names.
XLATOOL_DEFINE_GEMM(sgemm_, float)
XLATOOL_DEFINE_GEMM(dgemm_, double)
XLATOOL_DEFINE_GEMM(cgemm_, std::complex<float>)
XLATOOL_DEFINE_GEMM(zgemm_, std::complex<double>)
XLATOOL_DEFINE_GEMV(sgemv_, float)
XLATOOL_DEFINE_GEMV(dgemv_, double)

// LAPACK reports a bad argument here, and then in its status. The default would end the process.
extern "C" void xerbla_(const char* /*routine*/, const int* /*argument*/) {}

// This is all that LAPACK needs of Fortran's runtime, whose set-up would slow each start. It joins
// two strings, and cuts the result off or fills it up with spaces. It is weak in case another build
// of LAPACK needs more.
// NOLINTNEXTLINE(bugprone-reserved-identifier): this is gfortran's name.
extern "C" [[gnu::weak]] void _gfortran_concat_string(size_t size, char* joined, size_t first_size,
                                                      const char* first, size_t second_size,
                                                      const char* second) {
  std::string text = std::string(first, first_size).append(second, second_size);
  text.resize(size, ' ');
  text.copy(joined, size);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace xlatool::eval
