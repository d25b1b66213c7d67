#include "eval/precision/precision.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "eval/kernels/custom_call.h"
#include "eval/lanes/map.h"
#include "eval/precision/rounding.h"
#include "eval/precision/twins.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// What an array would be in f64. One without this mark is exact.
struct Shadow : Mark {
  Tensor wide;
  std::optional<Gap> gap;           // Once it has been asked for.
  double roundoff = 0;              // Of the coarsest type that it has been through.
  std::optional<Where> rounded_at;  // Where most of its error began.
  // What its ruined elements come from, with no error filled in.
  std::shared_ptr<const Loss> ruin;
  // In a loop, which part of its error is the rounding of which step. That adds up in a value that
  // the loop carries.
  std::map<const Step*, double> shares;
};

Shadow* ShadowOf(const Tensor& array) { return static_cast<Shadow*>(array.mark.get()); }

Gap KnownGap(const Tensor& array) {
  Shadow* const shadow = ShadowOf(array);
  if (!shadow) return {};
  if (!shadow->gap) shadow->gap = GapOf(array, shadow->wide);
  return *shadow->gap;
}

Inheritance InheritanceOf(std::span<const Tensor> operands) {
  Inheritance all;
  for (const Tensor& operand : operands) {
    if (!operand.mark) continue;
    const Gap gap = KnownGap(operand);
    // Another index or choice can mean any error.
    const double error = operand.type->is_inexact() ? gap.relative() : 1;
    all.largest = std::max(all.largest, error);
    all.sum += error;
    all.roundoff = std::max(all.roundoff, ShadowOf(operand)->roundoff);
    all.ruined_share = std::max(all.ruined_share, gap.ShareOf(gap.ruined));
    all.has_lost |= gap.lost > 0;
  }
  return all;
}

// Each operand counts by its weight.
template <class Weigh>
Shadow Inherited(std::span<const Tensor> operands, Weigh weigh) {
  Shadow heir;
  double total_weight = 0, most_weight = -1;
  int64_t most_ruined = -1;
  for (const Tensor& operand : operands) {
    const Shadow* const shadow = ShadowOf(operand);
    if (!shadow) continue;
    heir.roundoff = std::max(heir.roundoff, shadow->roundoff);
    const int64_t ruined = shadow->gap ? shadow->gap->ruined : 0;
    if (ruined > most_ruined) heir.ruin = shadow->ruin;
    most_ruined = std::max(most_ruined, ruined);
    const double weight = weigh(operand);
    total_weight += weight;
    if (weight > most_weight) heir.rounded_at = shadow->rounded_at;
    most_weight = std::max(most_weight, weight);
    for (const auto& [step, share] : shadow->shares) heir.shares[step] += weight * share;
  }
  for (auto& [step, share] : heir.shares) share = total_weight > 0 ? share / total_weight : 0;
  return heir;
}

double RoundoffOf(const Instruction& instruction, const ElementType& type) {
  if (instruction.op() != Op::kReducePrecision) return Roundoff(type);
  const int64_t bits =
      std::min<int64_t>(instruction.attributes.float_bits().mantissa, type.format.mantissa_bits);
  return std::ldexp(1, -static_cast<int>(bits) - 1);
}

Combination CombinationOf(const Step& step, Op op, std::span<const Tensor> operands,
                          const Tensor& result) {
  const auto is_like_result = [&](const Tensor& operand) {
    return operand.type->is_float() && operand.dims == result.dims;
  };
  if (step.kind != Step::Kind::kChain || !result.type->is_float() ||
      !std::ranges::all_of(operands, is_like_result))
    return Combination::kOther;
  return op == Op::kAdd || op == Op::kSubtract ? Combination::kAddition : Combination::kElementwise;
}

class PrecisionTracer : public Observer {
 public:
  explicit PrecisionTracer(const Interpreter& interpreter)
      : module_(interpreter.module()), twins_(interpreter) {}

  void Compute(const Step& step, Call& call) override {
    if (step.kind == Step::Kind::kWatch || step.kind == Step::Kind::kZeros)
      return step.Compute(call);
    const Site site = SiteOf(module_, step.where.place);
    if (Rounds(site)) return ComputeRounding(step, call);
    if (NeedsTwin(site.instruction, step, call)) return ComputeExact(step, call);
    step.Compute(call);
    for (Tensor& result : call.results) result.mark.reset();
  }

  void Result(const Tensor& array, size_t leaf, std::optional<int64_t> device) override {
    if (array.count() == 0) return;
    const Gap gap = array.mark ? KnownGap(array) : GapOf(array, array);
    trace_.results.push_back({leaf, device, array.type, gap});
    if (const Shadow* shadow = ShadowOf(array); shadow && shadow->ruin && gap.relative() > kRuinous)
      BlameRuin(*shadow->ruin, std::min(gap.relative(), 1.0), shadow->ruin->where);
  }

  PrecisionTrace Finish() && {
    std::erase_if(trace_.losses, [](const Loss& loss) { return !(loss.error > 0); });
    std::ranges::stable_sort(trace_.losses, std::greater(), &Loss::error);
    return std::move(trace_);
  }

 private:
  // Devices that communicate have to make the same calls.
  static bool HasShadows(const Step& step, const Call& call) {
    return step.needs == Needs::kNetwork ||
           std::ranges::any_of(call.operands, [](const Tensor& array) { return !!array.mark; });
  }

  static bool NeedsTwin(const Instruction& instruction, const Step& step, const Call& call) {
    const CustomCall* custom = FindCustomCall(instruction);
    const bool is_check = custom && custom->role == CustomCall::Role::kChecks;
    return HasShadows(step, call) && !is_check && instruction.op() != Op::kRng;
  }

  // The instruction's row, if it has had no larger error.
  Loss* Record(const Where& where, double error) {
    const auto [row, is_new] = rows_.try_emplace(where.place, trace_.losses.size());
    if (is_new) trace_.losses.emplace_back();
    Loss& loss = trace_.losses[row->second];
    return error > loss.error ? &loss : nullptr;
  }

  // For a step that moves or picks. Its twin updates an array in place wherever the step can.
  void ComputeExact(const Step& step, Call& call) {
    Shadow heir = Inherited(call.operands, [](const Tensor&) { return 1.0; });
    Tensors wide;
    bool has_float_operand = false;
    for (Tensor& operand : call.operands) {
      Shadow* const shadow = ShadowOf(operand);
      has_float_operand |= operand.type->is_inexact();
      if (shadow && !operand.type->is_inexact()) heir.ruin = nullptr;
      if (shadow && operand.mark.use_count() == 1) {
        wide.push_back(std::move(shadow->wide));
      } else {
        wide.push_back(shadow ? shadow->wide : Widened(operand));
      }
      operand.mark.reset();
    }
    step.Compute(call);
    wide = twins_.Compute(step, std::move(wide), call.device);
    for (size_t i = 0; i < wide.size(); ++i) {
      Tensor& result = call.results[i];
      heir.wide = wide[i];
      Attach(heir, result);
      if (result.mark && !result.type->is_inexact())
        JudgeChoice(step, has_float_operand, call, result);
    }
  }

  // Dynamic sizes can differ in f64, and then there is nothing to compare with.
  static void Attach(const Shadow& shadow, Tensor& result) {
    result.mark = shadow.wide.dims == result.dims ? std::make_shared<Shadow>(shadow) : nullptr;
  }

  void JudgeChoice(const Step& step, bool is_made_here, const Call& call, Tensor& result) {
    const Gap gap = KnownGap(result);
    if (gap.different == 0) result.mark.reset();
    const double share = gap.ShareOf(gap.different);
    if (Loss* const loss = is_made_here ? Record(step.where, share) : nullptr) {
      const Cause cause = {
          "choice", Cat("f64 decides ", ElementsText(gap.different, gap.count), " otherwise")};
      *loss = {step.where, share, share, call.device.iterations, cause};
    }
  }

  void ComputeRounding(const Step& step, Call& call) {
    const bool has_shadows = HasShadows(step, call);
    const Tensors operands(call.operands.begin(), call.operands.end());
    std::vector<BothValues> both;
    Tensors own, wide;
    for (const Tensor& operand : operands) {
      own.push_back(Widened(operand));
      wide.push_back(operand.mark ? ShadowOf(operand)->wide : own.back());
      both.push_back({own.back(), wide.back()});
    }
    const Site site = SiteOf(module_, step.where.place);
    // A chain takes the operand of a square only once.
    if (both.size() == 1 && site.instruction.operands.size() == 2) both.push_back(both[0]);
    ComputeAsTyped(site, step, call);
    const Tensors exact = twins_.Compute(step, own, call.device);
    wide = has_shadows ? twins_.Compute(step, wide, call.device) : exact;
    for (size_t i = 0; i < wide.size(); ++i) {
      Tensor& result = call.results[i];
      result.mark.reset();
      if (result.count() == 0 || wide[i].dims != result.dims || exact[i].dims != result.dims)
        continue;
      if (result.type->is_inexact()) {
        Judge({step, call.device, operands, both}, {result, wide[i]}, exact[i], result);
      } else {
        Shadow shadow;
        shadow.wide = wide[i];
        Attach(shadow, result);
        JudgeChoice(step, true, call, result);
      }
    }
  }

  struct Run {
    const Step& step;
    Device& device;
    std::span<const Tensor> operands;
    std::span<const BothValues> both;
  };

  double SizeOfTerms(const Run& run) {
    if (run.step.needs != Needs::kOperands) return 0;
    Tensors sizes;
    for (const BothValues& operand : run.both) {
      const Tensor& value = operand.wide;
      sizes.push_back(value.type->is_float() ? Apply(Op::kAbs, {value}) : value);
    }
    const Tensor sum = twins_.Compute(run.step, std::move(sizes), run.device)[0];
    return std::sqrt(GapOf(sum, sum).squared_size);
  }

  void Judge(const Run& run, const BothValues& value, const Tensor& exact, Tensor& result) {
    const Site site = SiteOf(module_, run.step.where.place);
    const ElementType& type = *result.type;
    const Combination combination =
        CombinationOf(run.step, site.instruction.op(), run.operands, result);
    const Errors errors = ErrorsOf(value, exact, type, combination, run.both);
    if (errors.total.different == 0) return;
    const Assessment assessment(site, type, errors, combination, InheritanceOf(run.operands),
                                [&] { return SizeOfTerms(run); });
    Shadow shadow = Inherited(run.operands, [&](const Tensor& operand) {
      const Gap gap = KnownGap(operand);
      return combination == Combination::kAddition ? std::sqrt(gap.squared_error)
                                                   : std::min(gap.relative(), 1.0);
    });
    shadow.wide = value.wide;
    shadow.gap = errors.total;
    if (errors.local.different > 0)
      shadow.roundoff = std::max(shadow.roundoff, RoundoffOf(site.instruction, type));

    const Loss own{run.step.where, assessment.added(), errors.total.worst(), run.device.iterations};
    if (Loss* const loss = Record(own.where, own.error)) {
      *loss = own;
      loss->cause = assessment.CauseOfLoss();
      if (assessment.magnifies()) loss->stems_from = shadow.rounded_at;
    }
    if (2 * errors.local.squared_error > errors.total.squared_error) shadow.rounded_at = own.where;
    Accumulate(run.step, own, assessment.rounding_share(), type, shadow);
    if (shadow.ruin) BlameRuin(*shadow.ruin, assessment.surfaced(), run.step.where);
    if (errors.total.ruined == 0) {
      shadow.ruin = nullptr;
    } else if (assessment.ruins()) {
      const auto ruin = std::make_shared<Loss>(own);
      ruin->cause = assessment.CauseOfRuin();
      shadow.ruin = ruin;
    }
    Attach(shadow, result);
  }

  void BlameRuin(const Loss& ruin, double error, const Where& shows_at) {
    Loss* const loss = Record(ruin.where, error);
    if (!loss) return;
    *loss = ruin;
    loss->error = error;
    if (shows_at.place != ruin.where.place) loss->shows_at = shows_at;
  }

  void Accumulate(const Step& step, const Loss& own, double rounding_share, const ElementType& type,
                  Shadow& shadow) {
    constexpr double kSeveralRoundings = 2;
    if (own.iterations.empty()) return shadow.shares.clear();
    for (auto& [other, share] : shadow.shares) share *= 1 - rounding_share;
    const double error = (shadow.shares[&step] += rounding_share) * std::min(own.total_error, 1.0);
    Loss* const loss = error > kSeveralRoundings * own.error ? Record(own.where, error) : nullptr;
    if (!loss) return;
    *loss = own;
    loss->error = error;
    loss->cause = {"long sum", Cat("its roundings to ", type.name, " add up over ",
                                   Count(own.iterations.back() + 1, "iteration"))};
  }

  const Module& module_;
  Twins twins_;
  PrecisionTrace trace_;
  std::map<Place, size_t> rows_;  // In trace_.losses, which are in the order of their first runs.
};

}  // namespace

absl::StatusOr<PrecisionTrace> TracePrecision(Interpreter& interpreter) {
  std::optional<PrecisionTracer> tracer;
  RETURN_IF_ERROR(Catch([&] { tracer.emplace(interpreter); }));
  RETURN_IF_ERROR(interpreter.Run(&*tracer).status());
  return std::move(*tracer).Finish();
}

}  // namespace xlatool::eval
