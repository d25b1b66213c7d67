// Gather and scatter.

#pragma once

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

Kernel MakeGather(const Setup& setup);
Kernel MakeScatter(const Setup& setup);

}  // namespace xlatool::eval
