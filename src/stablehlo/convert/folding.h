// Computes the small arrays of integers that symbolic sizes are made from, while they are
// converted.

#pragma once

#include <optional>

#include "stablehlo/convert/scope.h"

namespace xlatool::stablehlo {

// Whether the elements of such a value are worth knowing.
bool IsFollowed(const Shape& shape);

// The node's elements, row-major, if they follow from what is known of its operands.
std::optional<Index> Fold(const Scope& scope, Node node);

}  // namespace xlatool::stablehlo
