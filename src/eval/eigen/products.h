// Matrix products of f32, f64, c64 and c128 on one thread.

#pragma once

#include <complex>

#include "eval/eigen/vector.h"

namespace xlatool::eval {

// Eigen's innermost loop takes blocks whose sides divide this number, in each instruction set.
inline constexpr int64_t kProductUnit = 48;

inline void Multiply(const MatrixProduct<float>& product) {
  BestVectorCode().multiply_floats(product);
}
inline void Multiply(const MatrixProduct<double>& product) {
  BestVectorCode().multiply_doubles(product);
}
void Multiply(const MatrixProduct<std::complex<float>>& product);
void Multiply(const MatrixProduct<std::complex<double>>& product);

}  // namespace xlatool::eval
