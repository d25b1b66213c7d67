// Drops the operands, the results and the parts of a loop's state that nothing needs.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// Of a call, a fusion, a loop or a collective.
struct Spare {
  Place place;
  std::optional<size_t> result;  // Without one, it stands for the operands.
};

std::vector<Spare> SparesOf(const Module& module);

// Drops those that are of the same instruction as the last, and the operands that it then does not
// need. The entry keeps its parameters.
Module Tightened(const Module& module, std::span<const Spare> spares);

// The instructions of a loop's body on which its condition depends.
std::vector<bool> SteeringOf(const Site& loop);

}  // namespace xlatool::reduce
