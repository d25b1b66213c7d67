// Converts an array to another element type.

#pragma once

#include "literal/literal.h"

namespace xlatool {

// Every array of `literal` in another type, converted as it is read.
//
// Floats round as in NumPy and ml_dtypes, where the narrow types other than f16 round through
// f32. An integer keeps its low bits, after a float is cut toward zero; NaN and infinity give 0.
// A complex value loses its imaginary part to a real type.
Literal Cast(const Literal& literal, const ElementType& type);

}  // namespace xlatool
