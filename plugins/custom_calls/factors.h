// LU and QR in LAPACK's own forms: its choice of pivots, and its Householder vectors. They take
// batches of matrices, and compute in their precision.

#pragma once

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// The factors in one matrix; the rows that each was swapped with, from 1; and for each matrix the
// first pivot that is 0, from 1.
Tensors FactorLu(const Tensor& matrices);

// R with the reflections' vectors below it, and the reflections' scales.
Tensors FactorQr(const Tensor& matrices);

// The first columns of the product of those reflections.
Tensor MultiplyReflections(const Tensor& vectors, const Tensor& scales);

}  // namespace xlatool::eval
