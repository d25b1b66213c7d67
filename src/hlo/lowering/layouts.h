// What XLA's choice of layouts does to memory.

#pragma once

#include "hlo/ir/module.h"

namespace xlatool {

// Turns reshapes and transposes into bitcasts, because the compiler picks layouts that make most of
// them free. Then it adds the copies that this choice costs around loops.
//
// A product needs its batch, its rows and its columns each in one run of dimensions, a convolution
// needs its kernel's output features first, and an all-gather needs its dimension first. If a loop
// takes such an operand as a slice of an array, the compiler gives the whole array that layout.
// Arguments, results and other loops have the usual one, so the whole array is copied before the
// loop, or after it.
//
// The module must come from ModuleForOneDevice.
void ModelLayouts(Module& module);

}  // namespace xlatool
