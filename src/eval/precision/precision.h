// Finds the instructions that lose accuracy, by running the program in f64 beside its own types.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "eval/plan/interpreter.h"
#include "eval/precision/losses.h"

namespace xlatool::eval {

// Of the run in which an instruction added most.
struct Loss {
  Where where;
  // What it adds to the relative error, at most 1. If its result is no float, the share of the
  // elements that differ.
  double error = 0;
  double total_error = 0;  // With what it inherits.
  Index iterations;
  Cause cause;
  // Set if the elements that it ruins are small, and only count from that later instruction on.
  std::optional<Where> shows_at;
  // Set if it magnifies an error, most of which is that instruction's rounding.
  std::optional<Where> stems_from;
};

struct ResultGap {
  size_t leaf;
  std::optional<int64_t> device;
  const ElementType* type;
  Gap gap;
};

struct PrecisionTrace {
  std::vector<Loss> losses;  // The largest first. None is 0.
  std::vector<ResultGap> results;
};

// All has to be watched, and the steps. Loops and branches go as the program's own types decide.
absl::StatusOr<PrecisionTrace> TracePrecision(Interpreter& interpreter);

}  // namespace xlatool::eval
