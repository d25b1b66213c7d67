// When each value of a program is live, by the rules of XLA's HloLiveRange.
//
// The steps are the entry's schedule, with each called computation laid out just before each of
// its calls. Values are named by their place in Liveness::values.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hlo/flow/call_tree.h"
#include "memory/assignment.h"

namespace xlatool {

using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;

struct LiveValue {
  int64_t step;  // The step whose instruction defines it.
  const Shape* shape;
  Index index;  // Where it lies in that instruction's result.
  int64_t bytes = 0;
  int64_t start = 0, end = 0;  // The first and the last step at which it is live.
  // The last step that reads an argument. One that is not donated stays live after it.
  int64_t last_use = 0;
  // The value that is written into this memory. That is the value itself, except for the results
  // of a loop or a conditional, and for the zeros that a loop fills in.
  ValueId writer = kNoValue;
  // The address. Without an assignment, PlaceValues chooses the allocation.
  int64_t space = 0, allocation = 0, offset = 0;
  bool is_argument = false, is_donated = false, is_output = false, is_constant = false;

  bool is_temporary() const { return !is_argument && !is_output && !is_constant; }
  // Whether nothing may be written over it.
  bool is_read_only() const { return is_constant || (is_argument && !is_donated); }
};

// Two values that can share an address.
struct AddressReuse {
  enum class Kind : uint8_t {
    kCarried,   // One element of a loop's state, or a donated argument and its output.
    kReturned,  // What a loop's body returns, and the loop's result.
    kInPlace,   // XLA copies `from` first if it is read after `step`.
    kOptional,  // An elementwise result, over an operand that dies there.
  };

  Kind kind;
  ValueId from, to;
  int64_t step;
};

struct Liveness {
  // One array that a loop takes. If the body leaves it alone, the three values are the same.
  struct LoopElement {
    int64_t step;  // The step of the `while`.
    ValueId initial, written, result;
  };

  std::shared_ptr<CallTree> calls;  // The steps point into it.
  std::vector<Where> steps;
  std::vector<LiveValue> values;
  std::vector<AddressReuse> reuses;
  std::vector<LoopElement> loop_elements;  // In the order of their steps.
  // The arrays of the program's result, in order. After a bitcast, an array's shape can differ
  // from its value's.
  std::vector<std::pair<const Shape*, ValueId>> outputs;
  // The steps that make an array for which the assignment has no place.
  std::vector<int64_t> unassigned;
  // Calls multiplied beyond the limit on steps, so the later ones count as plain instructions.
  bool skips_calls = false;
};

// If there is an assignment, Locate has been called on it, and the values are those that it lists.
// Otherwise each array that an instruction does not just pass on is a value of its shape's size.
Liveness ComputeLiveness(const Module& module, const Assignment* assignment);

inline int64_t SpaceOf(const Shape& array) { return array.layout ? array.layout->memory_space : 0; }

}  // namespace xlatool
