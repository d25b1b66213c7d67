// Finds the birth of a NaN or an infinity that reaches a result.

#pragma once

#include <optional>
#include <vector>

#include "eval/plan/interpreter.h"
#include "eval/trace/birth.h"

namespace xlatool::eval {

// One birth, and an element of the results that comes from it.
struct Finding {
  Birth birth;
  size_t result = 0;  // Among the leaves.
  Index result_index;
  // On its way it went through an instruction whose elements are not followed one by one.
  bool is_approximate = false;
  // For a NaN that was made of an infinity, where that was born. It may be a constant.
  std::optional<Birth> infinity;
};

struct NanTrace {
  std::vector<Literal> results;
  // The earliest of all, which is what to look at first.
  std::optional<Finding> origin;
  // If that is an infinity, the earliest NaN.
  std::optional<Finding> later_nan;
  // If there is no origin: an infinite constant that reaches a result, as a mask's does.
  std::optional<Finding> constant;
};

// It runs the program once, and again as far as a birth if that was one of many in its array.
// The steps have to be watched.
absl::StatusOr<NanTrace> TraceNans(Interpreter& interpreter);

}  // namespace xlatool::eval
