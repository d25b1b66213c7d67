#include "eval/plan/executor.h"

#include <algorithm>
#include <cstring>

#include "core/log.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

constexpr int64_t kIterationsPerUpdate = 256;

// A tensor with this mark has no type.
struct PerDeviceMark : Mark {
  Tensors by_device;
};

// May return false for equal views that are not dense, which it does not compare.
bool AreSame(const Tensor& a, const Tensor& b) {
  if (a.dims != b.dims) return false;
  if (a.data == b.data && a.strides == b.strides) return true;
  const Tensor left = WithoutRepeats(a), right = WithoutRepeats(b);
  return left.dims == right.dims && left.is_dense() && right.is_dense() &&
         std::memcmp(left.data.get(), right.data.get(), left.bytes()) == 0;
}

// Returns the scalar that decides a loop or a branch. Throws if the devices disagree on it.
const Tensor& RequireSameOnAll(const Tensor& scalar) {
  ThrowUnless(!PerDevice(scalar), "the devices disagree on it, though it holds a manual region");
  return scalar;
}

}  // namespace

Tensor PackPerDevice(Tensors by_device) {
  const auto is_like_first = [&](const Tensor& tensor) { return AreSame(by_device[0], tensor); };
  if (std::ranges::all_of(by_device, is_like_first)) return std::move(by_device[0]);
  const auto packed = std::make_shared<PerDeviceMark>();
  packed->by_device = std::move(by_device);
  return {.mark = packed};
}

Tensors* PerDevice(const Tensor& tensor) {
  return tensor.type ? nullptr : &static_cast<PerDeviceMark&>(*tensor.mark).by_device;
}

// The arrays of one run of a plan. Between runs it holds only constants.
class Executor::Frame {
 public:
  explicit Frame(const Plan& plan) : plan(plan), slots_(plan.slot_count) {
    for (const auto& [slot, value] : plan.constants) slots_[slot] = value;
  }

  // Moves the arrays into the slots, and frees those that are not used.
  void Put(std::span<Tensor> arrays, const Slots& slots) {
    for (size_t i = 0; i < slots.size(); ++i) {
      Tensor array = std::move(arrays[i]);
      if (slots[i] != kNoSlot) slots_[slots[i]] = std::move(array);
    }
  }

  void ShareParameters(std::span<const Tensor> arrays) {
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (plan.parameters[i] != kNoSlot) slots_[plan.parameters[i]] = arrays[i];
    }
  }

  void Take(const std::vector<Use>& uses, std::span<Tensor> arrays) {
    for (size_t i = 0; i < uses.size(); ++i) {
      Tensor& held = slots_[uses[i].slot];
      if (uses[i].is_last) {
        arrays[i] = std::move(held);
      } else {
        arrays[i] = held;
      }
    }
  }

  Call Begin(const Step& step, Device& device) {
    if (operands_.size() < step.operands.size()) operands_.resize(step.operands.size());
    if (results_.size() < step.results.size()) results_.resize(step.results.size());
    Take(step.operands, operands_);
    for (Tensor& result : std::span(results_).first(step.results.size())) result.type = nullptr;
    return {
        {operands_.data(), step.operands.size()}, {results_.data(), step.results.size()}, device};
  }

  void End(const Step& step, const Call& call) {
    for (Tensor& operand : call.operands) {
      operand.data.reset();
      operand.mark.reset();
    }
    Put(call.results, step.results);
  }

  const Plan& plan;

 private:
  Tensors slots_, operands_, results_;
};

Tensors Executor::Run(const Plan& plan, Tensors arguments) {
  entry_ = &plan;
  Device device{.counts = devices_, .network = &network_};
  Frame frame(plan);
  frame.Put(arguments, plan.parameters);
  RunSteps(frame, device);
  Tensors results(plan.results.size());
  frame.Take(plan.results, results);
  return results;
}

void Executor::RunSteps(Frame& frame, Device& device) {
  for (const Step& step : frame.plan.steps) {
    Call call = frame.Begin(step, device);
    try {
      RunStep(step, call);
    } catch (...) {
      if (!failed_at_) failed_at_ = &step;
      throw;
    }
    if (&frame.plan == entry_) ++entry_steps_done_;
    if (!call.results.empty() && call.results[0].count() >= kTaskElements) UpdateProgress(device);
    frame.End(step, call);
  }
}

void Executor::RunStep(const Step& step, Call& call) {
  if (RunsOnEach(step, call)) return RunOnEach(step, call);
  if (step.kind == Step::Kind::kLoop) return RunLoop(step, call);
  if (step.kind == Step::Kind::kBranch) return RunBranch(step, call);
  if (observer_) return observer_->Compute(step, call);
  step.Compute(call);
}

void Executor::RunLoop(const Step& step, Call& call) {
  const std::span<Tensor> state = call.results;
  Index& iterations = call.device.iterations;
  iterations.push_back(0);
  if (step.in_registers && RunInRegisters(step, call)) return iterations.pop_back();
  Frame body(step.plans[kBody]), condition(step.plans[kCondition]);
  std::ranges::move(call.operands, state.begin());
  for (iterations.back() = 0;; ++iterations.back()) {
    Tensor continues;
    condition.ShareParameters(state);
    RunSteps(condition, call.device);
    condition.Take(condition.plan.results, {&continues, 1});
    if (*RequireSameOnAll(continues).data == 0) break;
    step.budget->Spend(1, call.device);
    if ((iterations.back() + 1) % kIterationsPerUpdate == 0) UpdateProgress(call.device);
    body.Put(state, body.plan.parameters);
    RunSteps(body, call.device);
    body.Take(body.plan.results, state);
  }
  iterations.pop_back();
}

// Returns false if the observer has to see the loop step by step, as it must if there are arrays.
bool Executor::RunInRegisters(const Step& loop, Call& call) {
  const RegisterLoop& code = *loop.in_registers;
  if (observer_ && !(code.body.is_scalar && code.condition.is_scalar)) return false;
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Tensor& operand = call.operands[i];
    if (operand.type != loop.shapes[i]->type || operand.dims != loop.shapes[i]->dims) return false;
  }
  if (observer_) {
    std::ranges::copy(call.operands, call.results.begin());
  } else {
    std::ranges::move(call.operands, call.results.begin());
  }
  // An iteration takes no longer than counting it would, so they are counted in batches.
  const int64_t batch = std::clamp<int64_t>(loop.budget->limit(), 1, kIterationsPerUpdate);
  int64_t counted = 0, begun = 0;
  code.Run(call.results, [&](int64_t number) {
    if ((begun = number + 1) - counted < batch) return;
    call.device.iterations.back() = number;
    loop.budget->Spend(begun - std::exchange(counted, begun), call.device);
    UpdateProgress(call.device);
  });
  const bool is_done = !observer_ || !observer_->WantsSteps(call.results);
  loop.budget->Spend((is_done ? begun : 0) - counted, call.device);
  return is_done;
}

// A pred takes the first branch if it is true. An index that is out of range takes the last.
void Executor::RunBranch(const Step& step, Call& call) {
  const Tensor& selector = RequireSameOnAll(call.operands[0]);
  const int64_t value = IntegersOf(selector)[0];
  const auto index = static_cast<size_t>(selector.type == &Types().pred ? 1 - value : value);
  Frame taken(step.plans[std::min(index, step.plans.size() - 1)]);
  taken.Put(call.operands.subspan(taken.plan.first_operand), taken.plan.parameters);
  // The other branches' operands would prevent updates in place.
  std::ranges::fill(call.operands, Tensor());
  RunSteps(taken, call.device);
  taken.Take(taken.plan.results, call.results);
  if (observer_) observer_->AfterBranch(step, call);
}

bool Executor::RunsOnEach(const Step& step, const Call& call) const {
  if (!call.device.is_for_all || devices_.total() == 1) return false;
  if (std::ranges::any_of(call.operands, PerDevice)) return true;
  return step.needs != Needs::kOperands && std::ranges::none_of(step.plans, &Plan::has_regions);
}

void Executor::RunOnEach(const Step& step, Call& call) {
  const int64_t count = devices_.total();
  std::vector<Tensors> operands(count), results(step.results.size(), Tensors(count));
  for (Tensor& operand : call.operands) {
    const Tensors* const by_device = PerDevice(operand);
    for (int64_t id = 0; id < count; ++id)
      operands[id].push_back(by_device ? (*by_device)[id] : operand);
    operand = {};
  }
  const Device common = call.device;
  const auto run = [&](int64_t id) {
    Device device = common;
    device.id = id;
    device.is_for_all = false;
    Tensors own_operands = std::move(operands[id]), own_results(results.size());
    Call own{own_operands, own_results, device};
    RunStep(step, own);
    for (size_t i = 0; i < results.size(); ++i) results[i][id] = std::move(own_results[i]);
    call.device.random_state = std::max(call.device.random_state, device.random_state);
  };
  if (step.needs == Needs::kNetwork) {
    network_.RunAll(count, run);
  } else {
    for (int64_t id = 0; id < count; ++id) run(id);
  }
  for (size_t i = 0; i < results.size(); ++i)
    call.results[i] = PackPerDevice(std::move(results[i]));
}

void Executor::UpdateProgress(const Device& device) const {
  const Index& iterations = device.iterations;
  ShowProgress(iterations.empty() ? "running" : Cat("iteration ", Grouped(iterations[0])),
               entry_steps_done_, entry_->steps.size());
}

}  // namespace xlatool::eval
