// The arrays of a shape, with its tuples taken apart.

#pragma once

#include <vector>

#include "shape/shape.h"

namespace xlatool {

// Returns the parts of a shape that are not tuples. A buffer counts as the array in it.
inline std::vector<const Shape*> LeavesOf(const Shape& shape) {
  std::vector<const Shape*> leaves;
  ForEachLeaf(shape, [&](const Shape& leaf, const Index&) {
    leaves.push_back(leaf.type->category == Category::kBuffer ? &leaf.children[0] : &leaf);
  });
  return leaves;
}

// Returns how many those are.
inline size_t LeafCount(const Shape& shape) {
  if (!shape.is_tuple()) return 1;
  size_t count = 0;
  for (const Shape& child : shape.children) count += LeafCount(child);
  return count;
}

}  // namespace xlatool
