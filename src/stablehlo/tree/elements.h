// The elements of dense attributes: from the ways in which MLIR stores them, and as integers.

#pragma once

#include <optional>

#include "stablehlo/tree/attribute.h"

namespace xlatool::stablehlo {

// Fails unless the type is a static tensor that HLO can hold.
int64_t ElementCount(const Type& tensor);

// `data` has all elements, or one that stands for all. The result is as Attribute::data.
Bytes FitElements(const Type& tensor, Bytes data);

// The same for MLIR's raw storage, where booleans may take a bit each.
Bytes FitRawElements(const Type& tensor, Bytes data);

// Row-major, from any kind of list, array or tensor of integers, or from a lone one.
std::optional<Index> IntegersOf(const Attribute& attribute);

}  // namespace xlatool::stablehlo
