// The one table of custom-call targets: what each does, who emits it, and whether its name is
// public. The interpreter's kernels attach to its rows.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "hlo/ir/module.h"

namespace xlatool {

enum class Backend : uint8_t { kUnknown, kCpu, kGpu, kTpu };

struct Target {
  // How the result relates to the operands.
  enum class Role : uint8_t {
    kComputes,
    kChecks,     // It runs even if nothing uses it, and fails if a value is wrong.
    kCallsHost,  // It calls back into Python.
    kOffloads,   // It runs its computation on the host.
    kMarks,      // The result is the operand. The call only tells the compiler something.
    kMoves,      // Each element of the result is an element of an operand, or a zero.
    kSplits,     // Like kMoves, and each device gets its own part.
    kJoins,      // Like kMoves, and the devices exchange their parts.
  };

  // The kind of work, which selects the rule for its cost.
  enum class Work : uint8_t {
    kUnknown,
    kNone,
    kSharding,  // It does no work, and says how a value lies on the devices.
    kAdjacent,  // It does no work, because its operands already lie side by side as its result.
    kProduct,
    kScaledProduct,   // Each block of a factor has a scale.
    kGroupedProduct,  // A ragged dot.
    kAttention,
    kAttentionGradient,
    kCustomPartitioning,  // Python says what it is. It may be attention.
    kNorm,
    kConvolution,
    kConvolutionInputGradient,
    kConvolutionKernelGradient,
    kCholesky,
    kCholeskyUpdate,
    kLu,
    kQr,
    kFormQ,
    kApplyQ,
    kTriangularSolve,
    kTridiagonalSolve,
    kTridiagonalForm,
    kHessenbergForm,
    kSchurForm,
    kSymmetricEigen,
    kGeneralEigen,
    kSvd,
    kSymmetricProduct,
    kPivots,  // It turns the row swaps of an LU factorization into a permutation.
    kTopK,
    kSort,
    kScan,
    kRandomBits,
    kCopy,    // It reads and writes its arrays, and does no arithmetic.
    kPallas,  // A kernel that the user wrote.
  };

  std::string_view pattern;  // A shell pattern, such as "lapack_?potrf_ffi".
  std::string_view summary = {};
  Backend backend = Backend::kUnknown;  // Set if only that backend has the call.
  Work work = Work::kUnknown;
  Role role = Role::kComputes;
  // The name is XLA's or a framework's own, so it tells nothing about the user.
  bool is_public = true;
  // The index of a result that is scratch memory, although it is not an array of bytes.
  std::optional<size_t> typed_scratch = std::nullopt;

  bool only_moves_data() const { return role >= Role::kMarks; }
  bool is_free() const {
    return work == Work::kNone || work == Work::kSharding || work == Work::kAdjacent;
  }
  bool is_convolution() const {
    return work >= Work::kConvolution && work <= Work::kConvolutionKernelGradient;
  }
};

std::span<const Target> AllTargets();

// A row for one of JAX's calls on CUDA, such as "cusolver_getrf_ffi", also stands for the same call
// on ROCm, "hipsolver_getrf_ffi". Returns the pattern for ROCm, if the row has one.
std::optional<std::string> RocmPattern(const Target& target);

// Returns the first row that matches. A name that the table lacks gets a row with no pattern, which
// computes something unknown and is not public.
const Target& TargetNamed(std::string_view name);
// An instruction that is not a custom call also gets the row with no pattern.
const Target& TargetOf(const Instruction& instruction);

}  // namespace xlatool
