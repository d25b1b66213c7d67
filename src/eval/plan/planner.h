// Plans a module before anything runs. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <map>

#include "eval/plan/plan.h"

namespace xlatool::eval {

struct PlanOptions {
  DeviceCounts devices;
  Watched watched;
  int64_t max_iterations = 0;  // The limit for all loops of a run together.
  F32Products f32_products = F32Products::kExact;
};

// Plans point into the planner and into the module, which must have been verified.
class Planner {
 public:
  Planner(const Module& module, const PlanOptions& options)
      : module_(module),
        options_(options),
        calls_(module),
        graphs_(calls_),
        budget_(options.max_iterations, options.devices) {}
  Planner(const Planner&) = delete;

  Plan PlanEntry();

  // Returns what a kernel for that instruction is made from.
  Setup SetupOf(const Where& where);

  // Computes an instruction that has one result, and needs no device.
  Tensor ResultAt(const Where& where, std::span<Tensor> operands);

  IterationBudget& budget() { return budget_; }

  // The instruction that planning last failed on, if any.
  const std::optional<Where>& failed_at() const { return failed_at_; }

 private:
  class Lowering;

  Graph WholeGraph(int32_t computation, const Where& caller);
  Kernel KernelAt(const Where& where);
  Function FunctionOf(int32_t computation, const Where& caller);
  LaneProgram::Fallback SubroutineOf(const Graph& graph);

  const Module& module_;
  PlanOptions options_;
  CallTree calls_;
  GraphBuilder graphs_;
  IterationBudget budget_;
  // Each kernel and function is made once, however often its computation is called.
  std::map<Place, Kernel> kernels_;
  std::map<int32_t, Function> functions_;
  std::optional<Where> failed_at_;
};

}  // namespace xlatool::eval
