// The steps that run a computation: kernels, with when each array can be let go.

#pragma once

#include <cstdint>
#include <vector>

#include "eval/kernels/kernel.h"
#include "eval/plan/graph.h"
#include "eval/plan/scalar_loop.h"

namespace xlatool::eval {

// Stands for a result or a parameter that nothing reads.
inline constexpr Slot kNoSlot = -1;

struct Use {
  Slot slot;
  bool is_last = false;  // The array is handed over, and may be updated in place.
};

// What a step needs when there are several devices.
enum class Needs : uint8_t {
  kOperands,  // If those are the same on all, it runs once.
  kOwnDevice,
  kNetwork,
};

struct Plan;

struct Step {
  enum class Kind : uint8_t { kInstruction, kChain, kZeros, kWatch, kLoop, kBranch };

  Kind kind;
  Where where;
  std::vector<Use> operands;
  Slots results;
  std::vector<const Shape*> shapes;  // Of the results.
  bool has_dynamic_operand = false;
  Needs needs = Needs::kOperands;

  Kernel kernel;     // All but loops and branches have one.
  int32_t leaf = 0;  // Of a watch.
  // A chain of elementwise instructions. The tags of its operations are places in `members`.
  Function chain;
  std::vector<Where> members;
  // As the graphs of a Node. The parameters of each are all operands of the step.
  std::vector<Plan> plans;
  int64_t max_iterations = 0;
  std::shared_ptr<const ScalarLoop> scalar_loop;  // Another way to run a loop, if it has one.

  // Calls the kernel, and gives the results their declared types.
  void Compute(Call& call) const;
};

struct Plan {
  size_t slot_count = 0;
  Slots parameters;
  std::vector<std::pair<Slot, Tensor>> constants;  // They are there from the start, and stay.
  std::vector<Step> steps;
  std::vector<Use> results;
  Needs needs = Needs::kOperands;
  // It enters and leaves manual regions itself, so it is no part of one.
  bool has_regions = false;
  // Of the arrays that are live together on one device, and of the largest before fusion.
  int64_t peak_bytes = 0, largest_bytes = 0;
};

// Sets what follows from the steps and the slots' shapes: last uses, needs and sizes.
void Schedule(Plan& plan, const Module& module, const std::vector<const Shape*>& shapes);

bool UsesRng(const Plan& plan, const Module& module);

}  // namespace xlatool::eval
