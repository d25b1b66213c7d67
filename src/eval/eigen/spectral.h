// Eigen's decompositions and Fourier transform. All types go through complex doubles, because each
// further type slows the build. Real input gives real factors, except in GeneralEigen.
//
// Matrices are dense and row-major. A function returns false if it finds no answer.

#pragma once

#include <complex>
#include <cstdint>

namespace xlatool::eval {

using Complex = std::complex<double>;

// Reads the lower triangle. The values ascend, and the vectors are columns.
bool HermitianEigen(int64_t size, const Complex* matrix, double* values, Complex* vectors);

// In no particular order. Each vector has length 1, and its largest element is real.
bool GeneralEigen(int64_t size, const Complex* matrix, Complex* values, Complex* vectors);

// matrix = u * diag(values) * vh, where u has `u_columns` and vh has `vh_rows`: none, as many as
// there are values, or all.
bool SingularValues(int64_t rows, int64_t columns, const Complex* matrix, double* values,
                    int64_t u_columns, Complex* u, int64_t vh_rows, Complex* vh);

// In place, for `count` signals that follow each other. The inverse divides by the length.
void FourierTransform(int64_t length, int64_t count, bool is_inverse, Complex* signals);

}  // namespace xlatool::eval
