// Where in an array some elements lie, such as its NaNs.

#pragma once

#include <cstdint>
#include <string>

#include "shape/shape.h"

namespace xlatool {

// Where some elements of an array lie, such as its NaNs.
struct Region {
  int64_t count = 0;
  Index first;      // In row-major order.
  Index low, high;  // The corners of the smallest box around them all.

  // Adds the elements from `begin` up to `end`, which are places in the layout's order.
  void AddRun(const Shape& array, int64_t begin, int64_t end);
  void Merge(const Region& other);

  // "at [1,7,3]", "all of [1,:,:]", or "within [1,2:5,:], first at [1,2,9]".
  std::string Describe(const Index& sizes) const;
};

// The index of the element at `position` in the layout's order.
Index IndexAt(const Shape& array, int64_t position);

}  // namespace xlatool
