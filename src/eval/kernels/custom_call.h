// The targets of custom calls that the interpreter can compute.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "eval/kernels/kernel.h"

namespace xlatool::eval {

// The program ran, and found one of its own values wrong.
inline constexpr absl::StatusCode kCheckFailed = absl::StatusCode::kAborted;

// Extension point. The verifier does not know a target's operands, so its kernel checks them.
// Results that the kernel leaves out, such as scratch memory, are zeros.
struct CustomCall {
  enum class Role : uint8_t {
    kComputes,
    kChecks,  // It runs though nothing uses it, and can fail with kCheckFailed.
    kMarks,   // The result is the operand. There is no kernel.
    kMoves,   // Each element of the result is one of an operand's, or a zero.
    kSplits,  // As kMoves, and each device gets a result of its own.
    kJoins,   // As kMoves, and the devices communicate.
  };

  std::string_view name;  // A pattern, such as "lapack_?potrf_ffi".
  std::string_view summary;
  Kernel (*make)(const Setup& setup) = nullptr;
  Role role = Role::kComputes;

  // These let a NaN be followed through it. Without them, any element may come from any other.
  // Only that many last dimensions of the first operand are mixed, and the others are a batch.
  size_t mixed_rank = SIZE_MAX;
  // It starts with this product of its first two operands.
  DotDims (*dot)(const Setup& setup) = nullptr;

  // For what it does to precision.
  bool rounds = true;  // Not if it only picks among its operands' values.
  bool is_convolution = false;

  bool moves() const { return role != Role::kComputes && role != Role::kChecks; }
};

// Registers each of them.
struct CustomCalls {
  CustomCalls(std::initializer_list<CustomCall> calls);
};

// Null if the instruction is no custom call, or none that is registered.
const CustomCall* FindCustomCall(const Instruction& instruction);

}  // namespace xlatool::eval
