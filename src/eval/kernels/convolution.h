// Convolutions, as products of a matrix of the input's patches with the kernel.

#pragma once

#include "eval/kernels/kernel.h"
#include "eval/kernels/taps.h"

namespace xlatool::eval {

// The orders in which a convolution's three arrays are handled.
// [batch, spatial..., feature]
Index FeaturesLast(const ConvolutionDims::Data& dims);
// [spatial..., input feature, output feature]
Index FeaturesLast(const ConvolutionDims::Kernel& dims);

// The result has the wide type in which it was summed, and is still to be rounded to `type`.
Tensor Convolve(const Tensor& input, const Tensor& kernel, const ConvolutionDims& dims,
                const Window& window, const ElementType& type);

Kernel MakeConvolution(const Setup& setup);

}  // namespace xlatool::eval
