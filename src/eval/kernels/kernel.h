// A kernel computes one instruction. It is made once, when a program is planned, and called each
// time the instruction runs. Errors are thrown (core/failure.h).
//
// Kernels see no tuples: operands and results are the arrays within them, in order. A kernel takes
// its types and sizes from its operands where it can, since those may be dynamic.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "core/failure.h"
#include "eval/lanes/program.h"
#include "eval/tensor/tensor.h"
#include "hlo/ir/launch.h"
#include "hlo/ir/product_arithmetic.h"
#include "shape/leaves.h"

namespace xlatool::eval {

class Network;

struct Device {
  static constexpr uint64_t kFirstRandomState = 0x7012395;  // As on XLA's CPU and GPU.

  int64_t id = 0;  // replica * partitions + partition
  // Whether this call is made once for all devices, because no operand differs between them.
  bool is_for_all = true;
  DeviceCounts counts;
  Network* network = nullptr;
  Index iterations;  // The iterations of the enclosing loops, the outermost first.
  __uint128_t random_state = kFirstRandomState;

  int64_t replica() const { return id / counts.partitions; }
  int64_t partition() const { return id % counts.partitions; }
};

struct Call {
  // The kernel may move from these. One that nothing else holds can be updated in place.
  std::span<Tensor> operands;
  std::span<Tensor> results;
  Device& device;
  // Unless this is set, a kernel that sums in a wide type returns the sums, which tracers look at.
  bool may_round = false;

  // Throws if there are too few. For calls whose operands the verifier does not count.
  void RequireCounts(size_t least_operands, size_t least_results) const {
    ThrowUnless(operands.size() >= least_operands, "an operand is missing");
    ThrowUnless(results.size() >= least_results, "a result is missing");
  }
};

using Kernel = std::function<void(Call&)>;
using Function = std::shared_ptr<const LaneProgram>;

// What a kernel is made from.
struct Setup {
  Site site;
  DeviceCounts devices;
  // Returns a callee that works on scalars, as a program that can be applied to many at once.
  std::function<Function(size_t callee)> function;
  // Returns any callee as a function of tensors.
  std::function<LaneProgram::Fallback(size_t callee)> subroutine;
  F32Products f32_products = F32Products::kExact;

  Attributes attributes() const { return site.instruction.attributes; }
  const Shape& shape() const { return site.instruction.shape->shape; }
  int64_t only_dimension() const { return attributes().dimensions().at(0); }
  // Returns one of the arrays in the declared shape.
  const Shape& result(size_t number = 0) const;
};

// Returns a kernel whose only result is `compute(operands)`.
template <class Compute>
Kernel KernelFrom(Compute compute) {
  return [compute](Call& call) { call.results[0] = compute(call.operands); };
}

using Operands = std::span<Tensor>;

}  // namespace xlatool::eval
