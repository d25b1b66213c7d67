// When each value of a program is live, by the rules of XLA's HloLiveRange.

#pragma once

#include <cstdint>
#include <vector>

#include "hlo/module.h"
#include "memory/assignment.h"

namespace xlatool {

struct LiveValue {
  const Instruction* instruction;
  const Shape* shape;
  Index index;  // Within the instruction's shape.
  int64_t bytes;
  int64_t start, end;  // Steps, both included.
  bool is_argument = false, is_output = false, is_aliased = false;
};

struct Liveness {
  // The entry's schedule, with the bodies of loops, calls and branches laid out before their
  // callers.
  std::vector<const Instruction*> steps;
  std::vector<LiveValue> values;
};

// With an assignment, the values are its own. Without, each result that does not just pass on an
// operand is a value of its shape's size, and loops work in place.
Liveness ComputeLiveness(const Module& module, const Assignment* assignment);

}  // namespace xlatool
