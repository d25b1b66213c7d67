// Drops operands, results and parts of a loop's state that nothing needs.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// An unneeded result, or the unneeded operands, of a call, a fusion, a loop or a collective.
struct UnusedPart {
  Place place;
  std::optional<size_t> result;  // If unset, this stands for the unneeded operands.
};

std::vector<UnusedPart> UnusedPartsOf(const Module& module);

// Drops those of `spares` that belong to the same instruction as the last of them, and the operands
// that this instruction then does not need. The entry keeps its parameters.
Module WithoutUnusedPartsOrThrow(const Module& module, std::span<const UnusedPart> spares);

// Returns which instructions of a loop's body its condition depends on.
std::vector<bool> ConditionInputs(const Site& loop);

}  // namespace xlatool::reduce
