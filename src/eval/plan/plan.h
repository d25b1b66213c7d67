// The steps that run a computation, with their last uses. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <vector>

#include "eval/kernels/kernel.h"
#include "eval/plan/graph.h"
#include "eval/plan/iteration_budget.h"
#include "eval/plan/register_loop.h"

namespace xlatool::eval {

// Stands for a result or a parameter that nothing reads.
inline constexpr Slot kNoSlot = -1;

struct Use {
  Slot slot;
  bool is_last = false;  // If set, the step takes the array and may update it in place.
};

// What a step needs when there are several devices.
enum class Needs : uint8_t {
  kOperands,  // Only its operands. If all devices have the same, it runs once.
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
  std::vector<const Shape*> shapes;  // The shapes of the results.
  bool has_dynamic_operand = false;
  Needs needs = Needs::kOperands;

  Kernel kernel;     // All steps but loops and branches have one.
  int32_t leaf = 0;  // For a watch, which leaf of the value it shows.
  // Set for a chain of elementwise instructions. Its operations' tags are indices into `members`.
  Function chain;
  std::vector<Where> members;
  // These correspond to Node::graphs. Those of a loop have a parameter for every operand.
  std::vector<Plan> plans;
  IterationBudget* budget = nullptr;                 // Set for a loop.
  std::shared_ptr<const RegisterLoop> in_registers;  // Set if the loop can also run so.

  // Calls the kernel, and gives the results their declared types.
  void Compute(Call& call) const;
};

struct Plan {
  size_t slot_count = 0;
  Slots parameters;
  size_t first_operand = 0;  // For a branch, where its parameters start among the step's operands.
  std::vector<std::pair<Slot, Tensor>> constants;  // They are set at the start, and never freed.
  std::vector<Step> steps;
  std::vector<Use> results;
  Needs needs = Needs::kOperands;
  // Whether it enters and leaves manual regions itself, and so does not lie within one.
  bool has_regions = false;
  // The most bytes that are live together on one device, and the largest array before fusion.
  int64_t peak_bytes = 0, largest_bytes = 0;
};

// Sets what follows from the steps and the slots' shapes: last uses, needs and sizes.
void Schedule(Plan& plan, const Module& module, const std::vector<const Shape*>& shapes);

bool UsesRng(const Plan& plan, const Module& module);

}  // namespace xlatool::eval
