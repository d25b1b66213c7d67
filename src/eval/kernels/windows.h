// Windows that move over an array, and the kernels that reduce and select within them.

#pragma once

#include <vector>

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

using Window = std::vector<WindowDim>;

// How many places the window has along each dimension.
Index PlacesOf(const Window& window, const Index& sizes);

// Padding and the holes of a dilation take no part.
Tensors ReduceWindow(const LaneProgram& combine, Tensors inputs, Tensors initial,
                     const Window& window);

Kernel MakeReduceWindow(const Setup& setup);
Kernel MakeSelectAndScatter(const Setup& setup);

}  // namespace xlatool::eval
