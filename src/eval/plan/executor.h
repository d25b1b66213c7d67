// Runs a plan. Errors are thrown (core/failure.h).
//
// Several devices go through the plan in lockstep. A value that is the same on all is held and
// computed once, so an unpartitioned program costs more only within its manual regions.

#pragma once

#include <optional>
#include <span>

#include "eval/devices/network.h"
#include "eval/plan/plan.h"

namespace xlatool::eval {

// The one hook for tracers.
class Observer {
 public:
  virtual ~Observer() = default;

  // These see the entry's arrays, numbered by leaf. `device` is unset if all have the same.
  virtual void Argument(Tensor& /*array*/, size_t /*leaf*/, std::optional<int64_t> /*device*/) {}
  virtual void Result(const Tensor& /*array*/, size_t /*leaf*/, std::optional<int64_t> /*device*/) {
  }

  // Is called in place of `step.Compute(call)`, for all steps but loops and branches.
  virtual void Compute(const Step& step, Call& call) = 0;

  // Sees the results of a branch.
  virtual void AfterBranch(const Step& /*step*/, Call& /*call*/) {}

  // Whether a loop of scalars that ran in registers has to run again, step by step.
  virtual bool WantsSteps(std::span<const Tensor> /*results*/) { return false; }
};

// Packs one tensor per device into a single one. If all are equal, returns an ordinary tensor.
Tensor PackPerDevice(Tensors by_device);
// Returns the tensors that PackPerDevice packed, or null for an ordinary tensor.
Tensors* PerDevice(const Tensor& tensor);

class Executor {
 public:
  Executor(DeviceCounts devices, Observer* observer) : devices_(devices), observer_(observer) {}

  Tensors Run(const Plan& plan, Tensors arguments);

  // Returns the innermost step that failed, or null.
  const Step* failed_at() const { return failed_at_; }

 private:
  class Frame;

  void RunSteps(Frame& frame, Device& device);
  void RunStep(const Step& step, Call& call);
  void RunLoop(const Step& step, Call& call);
  bool RunInRegisters(const Step& loop, Call& call);
  void RunBranch(const Step& step, Call& call);
  bool RunsOnEach(const Step& step, const Call& call) const;
  void RunOnEach(const Step& step, Call& call);
  void UpdateProgress(const Device& device) const;

  DeviceCounts devices_;
  Observer* observer_;
  Network network_;
  const Plan* entry_ = nullptr;
  size_t entry_steps_done_ = 0;
  const Step* failed_at_ = nullptr;
};

}  // namespace xlatool::eval
