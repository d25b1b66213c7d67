// Fourier transforms.

#pragma once

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

Kernel MakeFft(const Setup& setup);

}  // namespace xlatool::eval
