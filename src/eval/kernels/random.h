// Random numbers. Those of rng-bit-generator are XLA's, bit for bit.

#pragma once

#include <cstdint>

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// An argument for a module that has none. Floats are uniform in [-1, 1), or in (0, 1] if the type
// has no sign, and integers lie within 0 to 7, where they are valid as most indices and counts.
Tensor RandomTensor(const Shape& shape, uint64_t seed, uint64_t stream);

// XLA leaves the values of `rng` to each backend.
Kernel MakeRng(const Setup& setup);

Kernel MakeRngBitGenerator(const Setup& setup);
Kernel MakeRngGetAndUpdateState(const Setup& setup);

}  // namespace xlatool::eval
