// How large the terms of a sum or a product are before they cancel. Errors are thrown
// (core/failure.h).

#pragma once

#include "eval/precision/wide_steps.h"

namespace xlatool::eval {

// Returns the absolute values of floats, and any other array as it is.
Tensor Magnitudes(Tensor array);
double Norm(const Tensor& array);

// Returns the norm of the step's result over the magnitudes of these operands, or 0 for a
// collective. If a cheap lower bound is already above `enough`, returns that.
double SizeOfTerms(WideSteps& wide_steps, const Site& site, const Step& step, Tensors operands,
                   Device& device, double enough);

}  // namespace xlatool::eval
