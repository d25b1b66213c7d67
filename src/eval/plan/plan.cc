#include "eval/plan/plan.h"

#include <algorithm>

#include "eval/kernels/movement.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "hlo/ir/targets.h"
#include "shape/text.h"

namespace xlatool::eval {
namespace {

void Conform(Tensor& result, const Shape& shape, bool has_dynamic_operand) {
  if (!shape.is_array()) {
    result = ZerosLike(Types().pred, {0});
    return;
  }
  if (!result.type) result = ZerosLike(*shape.type, shape.dims);
  result = Converted(std::move(result), *shape.type);
  Index sizes = shape.dims;
  bool fits = result.rank() == shape.rank();
  for (int dim = 0; fits && dim < shape.rank(); ++dim) {
    if (shape.dynamic[dim]) sizes[dim] = std::min(sizes[dim], result.dims[dim]);
    fits = sizes[dim] == result.dims[dim] || (has_dynamic_operand && sizes[dim] > result.dims[dim]);
  }
  if (!fits)
    Throw(Error("it gives ", ShapeText(ArrayShape(*shape.type, result.dims)), ", not ",
                ShapeText(shape)));
  if (sizes != result.dims) result = Resized(result, sizes);
}

void FindLastUses(Plan& plan) {
  std::vector<bool> is_used(plan.slot_count);
  const auto note_uses = [&](std::vector<Use>& uses) {
    for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
      use->is_last = !is_used[use->slot];
      is_used[use->slot] = true;
    }
  };
  const auto drop_unused = [&](Slots& slots) {
    for (Slot& slot : slots) {
      if (slot != kNoSlot && !is_used[slot]) slot = kNoSlot;
    }
  };
  for (const auto& [slot, value] : plan.constants) is_used[slot] = true;
  note_uses(plan.results);
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    drop_unused(step->results);
    note_uses(step->operands);
  }
  drop_unused(plan.parameters);
}

void FindNeeds(Plan& plan, const Module& module) {
  for (Step& step : plan.steps) {
    for (const Plan& inner : step.plans) step.needs = std::max(step.needs, inner.needs);
    plan.needs = std::max(plan.needs, step.needs);
    plan.has_regions |= std::ranges::any_of(step.plans, &Plan::has_regions) ||
                        TargetOf(module.At(step.where.place)).role == Target::Role::kJoins;
  }
}

// Returns an array's size, capped so that sums of sizes cannot overflow.
int64_t CappedBytes(const Shape& shape) {
  constexpr int64_t kCap = int64_t{1} << 56;
  return shape.is_array()
             ? std::min(Product(shape.dims), kCap / shape.type->bytes()) * shape.type->bytes()
             : 0;
}

bool TakesNoMemory(const Step& step, const Module& module) {
  const Op op = module.At(step.where.place).op();
  return step.kind == Step::Kind::kZeros ||
         (step.kind == Step::Kind::kInstruction && (op == Op::kBroadcast || op == Op::kIota));
}

// It assumes that each step can put its results where the operands that it uses up were.
void EstimateMemory(Plan& plan, const Module& module, const std::vector<const Shape*>& shapes) {
  constexpr int64_t kEnough = int64_t{1} << 60;
  std::vector<int64_t> held(plan.slot_count);
  int64_t live = 0;
  const auto hold = [&](const Slots& slots, bool is_free) {
    for (const Slot slot : slots) {
      if (slot == kNoSlot || plan.peak_bytes > kEnough) continue;
      // Until it is fused, XLA would hold a broadcast whole, and `memory` counts it so.
      if (!module.is_scheduled)
        plan.largest_bytes = std::max(plan.largest_bytes, CappedBytes(*shapes[slot]));
      live += held[slot] = is_free ? 0 : CappedBytes(*shapes[slot]);
      plan.peak_bytes = std::max(plan.peak_bytes, live);
    }
  };
  hold(plan.parameters, false);
  for (const Step& step : plan.steps) {
    const bool passes_on = step.kind == Step::Kind::kWatch && held[step.operands[0].slot] == 0;
    for (const Use& use : step.operands) live -= use.is_last ? held[use.slot] : 0;
    for (const Plan& inner : step.plans) {
      plan.peak_bytes = std::max(plan.peak_bytes, live + std::min(inner.peak_bytes, kEnough));
      plan.largest_bytes = std::max(plan.largest_bytes, inner.largest_bytes);
    }
    hold(step.results, passes_on || TakesNoMemory(step, module));
  }
}

}  // namespace

void Step::Compute(Call& call) const {
  Call rounded{call.operands, call.results, call.device, /*may_round=*/true};
  kernel(rounded);
  for (size_t i = 0; i < shapes.size(); ++i) {
    Tensor& result = call.results[i];
    if (result.type != shapes[i]->type || result.dims != shapes[i]->dims)
      Conform(result, *shapes[i], has_dynamic_operand);
  }
}

void Schedule(Plan& plan, const Module& module, const std::vector<const Shape*>& shapes) {
  plan.slot_count = shapes.size();
  for (Step& step : plan.steps) {
    const auto is_dynamic = [&](const Use& use) { return shapes[use.slot]->is_dynamic(); };
    step.has_dynamic_operand = std::ranges::any_of(step.operands, is_dynamic);
    for (const Slot result : step.results) step.shapes.push_back(shapes[result]);
  }
  FindLastUses(plan);
  FindNeeds(plan, module);
  EstimateMemory(plan, module, shapes);
}

bool UsesRng(const Plan& plan, const Module& module) {
  return std::ranges::any_of(plan.steps, [&](const Step& step) {
    const auto uses_rng = [&](const Plan& inner) { return UsesRng(inner, module); };
    return module.At(step.where.place).op() == Op::kRng ||
           std::ranges::any_of(step.plans, uses_rng);
  });
}

}  // namespace xlatool::eval
