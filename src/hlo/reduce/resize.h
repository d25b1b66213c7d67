// Edits that make dimensions smaller. The module is one that EditEntry has made.

#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// A dimension whose size follows from no operand: of the entry's parameters, a constant, an iota, a
// slice or a broadcast.
struct Axis {
  Place place;
  int64_t dim;

  auto operator<=>(const Axis&) const = default;
};

// Axes of one size that change together.
using AxisGroup = std::set<Axis>;

int64_t SizeOf(const Module& module, const AxisGroup& group);

// For each size above 1 all axes that have it, the largest first.
std::vector<AxisGroup> GroupsBySize(const Module& module);

// The smallest parts of a group that can change without the rest. None for a large module.
std::vector<AxisGroup> Subgroups(const Module& module, const AxisGroup& group);

// Each axis keeps `size` of its elements, from `start` on. Every instruction keeps its place. The
// shapes need not fit together afterwards.
Edited Resize(const Module& module, const AxisGroup& group, int64_t start, int64_t size);

}  // namespace xlatool::reduce
