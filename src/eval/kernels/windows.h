// The kernels that reduce and select within a window that moves over an array.

#pragma once

#include "eval/kernels/kernel.h"
#include "eval/kernels/taps.h"

namespace xlatool::eval {

// Padding and the holes of a dilation take no part.
Tensors ReduceWindow(const LaneProgram& combine, Tensors inputs, Tensors initial,
                     const Window& window);

Kernel MakeReduceWindow(const Setup& setup);
Kernel MakeSelectAndScatter(const Setup& setup);

}  // namespace xlatool::eval
