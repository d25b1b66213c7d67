// A loop that only computes with scalars. It runs in registers.

#pragma once

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "eval/lanes/program.h"

namespace xlatool::eval {

struct ScalarLoop {
  // Both take the loop's state.
  LaneProgram condition, body;

  // `before_iteration` gets its number, and may Fail.
  void Run(std::span<const Tensor> initial, std::span<Tensor> results,
           absl::FunctionRef<void(int64_t)> before_iteration) const;
};

}  // namespace xlatool::eval
