// A loop of small values, which runs in registers. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "eval/plan/register_program.h"

namespace xlatool::eval {

struct RegisterLoop {
  // Both take the loop's state.
  RegisterProgram condition, body;

  // Replaces the state by the final one. `before_iteration` gets the number of the iteration, and
  // may throw.
  void Run(std::span<Tensor> state, absl::FunctionRef<void(int64_t)> before_iteration) const;
};

}  // namespace xlatool::eval
