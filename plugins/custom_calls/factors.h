// LU, QR and tridiagonal systems in LAPACK's own forms: its choice of pivots, and its Householder
// vectors. They take batches of matrices, and compute in their precision.

#pragma once

#include <cstdint>
#include <span>

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// The factors in one matrix; the rows that each was swapped with, from 1; and for each matrix the
// first pivot that is 0, from 1.
Tensors FactorLu(const Tensor& matrices);

enum class Pivoting : uint8_t { kNone, kColumns };

// R with the reflections' vectors below it; with pivoting the order of the columns, from 1; and the
// reflections' scales.
Tensors FactorQr(const Tensor& matrices, Pivoting pivoting);

// The first columns of the product of those reflections.
Tensor MultiplyReflections(const Tensor& vectors, const Tensor& scales);

// Takes the diagonals below, on and above the main one, all equally long. Gives what has become of
// them, the solutions, and the first pivots that are 0.
Tensors SolveTridiagonal(std::span<const Tensor> diagonals, const Tensor& sides);

}  // namespace xlatool::eval
