// Arrays in another order or in part. The results are views: they read only what is asked of
// them, and reorder within a fixed memory budget.

#pragma once

#include <string_view>

#include "literal/literal.h"

namespace xlatool {

// The values within the actual sizes, as a static array in row-major order.
Literal RowMajor(const Literal& array);

// The same values as a static array with `layout`.
Literal WithLayout(const Literal& array, const Layout& layout);

// The same in the order that they are stored in, without tiles or dynamic padding.
inline Literal InOwnOrder(const Literal& array) {
  return WithLayout(array, Layout{array.shape.minor_to_major()});
}

// A row-major part of an array, by NumPy's notation: `0,2:5,::-1,...`.
absl::StatusOr<Literal> Slice(const Literal& array, std::string_view notation);

// The same for a box that lies within the array.
Literal Box(const Literal& array, const Index& starts, const Index& sizes);

// The reverse of RowMajor: the values of `array` in `shape`, whose type they have and whose bounds
// they fit. Beyond the values, a dynamic array is filled with zeros.
absl::StatusOr<Literal> Embed(const Literal& array, const Shape& shape);

}  // namespace xlatool
