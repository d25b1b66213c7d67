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

// The same, but without a schedule the order of storage if that can run. It is the order of the
// user's program, and so tells which of two NaNs comes first.
std::vector<int32_t> RunningOrder(const Computation& computation);

}  // namespace xlatool
