// Edits that shrink dimensions, in a module that EditEntryOrThrow made.

#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// A dimension whose size follows from no operand. Such dimensions occur in the entry's parameters,
// and in constants, iotas, slices and broadcasts.
struct Axis {
  Place place;
  int64_t dim;

  auto operator<=>(const Axis&) const = default;
};

// Axes of one size that change together.
using AxisGroup = std::set<Axis>;

int64_t SizeOf(const Module& module, const AxisGroup& group);

// Returns, for each size above 1, the group of all axes that have it, the largest size first.
std::vector<AxisGroup> GroupsBySize(const Module& module);

// Returns the smallest parts of a group that can change on their own, or none for a large module.
std::vector<AxisGroup> SubgroupsOrThrow(const Module& module, const AxisGroup& group);

// Each axis keeps `size` of its elements, from `start` on. Every instruction keeps its place. The
// shapes need not fit together afterwards.
Edited ResizeOrThrow(const Module& module, const AxisGroup& group, int64_t start, int64_t size);

}  // namespace xlatool::reduce
