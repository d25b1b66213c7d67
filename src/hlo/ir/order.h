// The orders in which XLA lists instructions and computations. Nothing here recurses.

#pragma once

#include <cstdint>
#include <vector>

#include "hlo/ir/module.h"

namespace xlatool {

// Operands and control predecessors first. Shorter than the computation if there is a cycle.
std::vector<int32_t> PostOrder(const Computation& computation);

// The order in which XLA prints computations. Callees come first, except in rare cases.
std::vector<int32_t> PostOrder(const Module& module);

// Callees always come first. Shorter than the module if there is a cycle.
std::vector<int32_t> CalleesFirst(const Module& module);

// The schedule if there is one, else the post-order.
std::vector<int32_t> ExecutionOrder(const Computation& computation);

}  // namespace xlatool
