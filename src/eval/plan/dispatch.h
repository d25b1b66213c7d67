// From an instruction to its kernel.

#pragma once

#include <optional>

#include "eval/kernels/kernel.h"
#include "eval/plan/plan.h"

namespace xlatool::eval {

// What it does to each element, if it can be part of a LaneProgram.
std::optional<Elementwise> ElementwiseOf(const Site& site);

// For any other instruction that a graph has a node for. Fails if it cannot be computed here.
Kernel KernelOf(const Setup& setup);

Needs NeedsOf(const Instruction& instruction);

// Whether its kernel only makes another view, and so takes neither time nor memory.
bool MakesView(Op op);

}  // namespace xlatool::eval
