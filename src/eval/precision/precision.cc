#include "eval/precision/precision.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "eval/kernels/custom_call.h"
#include "eval/kernels/indexing.h"
#include "eval/lanes/map.h"
#include "eval/precision/error_shares.h"
#include "eval/precision/rounding.h"
#include "eval/precision/signs.h"
#include "eval/precision/terms.h"
#include "eval/precision/wide_steps.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/views.h"
#include "hlo/flow/source.h"
#include "hlo/ir/targets.h"

namespace xlatool::eval {
namespace {

// The value that an array would have in f64. An array without this mark is exact.
struct Shadow : Mark {
  Tensor wide;                      // It can be narrower, if that holds it exactly.
  std::optional<ErrorStats> gap;    // Computed on first use.
  double roundoff = 0;              // That of the coarsest type that it has been through.
  std::optional<Where> rounded_at;  // Where most of its error began.
  // The origin of its bad elements. Its `added` is replaced when it is blamed.
  std::shared_ptr<const Loss> bad_origin;
  ErrorShares shares;
};

Shadow* ShadowOf(const Tensor& array) { return static_cast<Shadow*>(array.mark.get()); }

Tensor WideOf(const Tensor& array) { return array.mark ? ShadowOf(array)->wide : array; }

ErrorStats KnownDiscrepancy(const Tensor& array) {
  Shadow* const shadow = ShadowOf(array);
  if (!shadow) return {};
  if (!shadow->gap) shadow->gap = DiscrepancyOf(array, shadow->wide);
  return *shadow->gap;
}

constexpr int64_t kLargeElements = 1 << 21;

// Whether its error is over a thousand times f32's rounding, so that a twin in f32 will do. For a
// wide type that is worth its small loss only if the array is large.
bool IsCoarse(const Tensor& array) {
  constexpr double kCoarseError = 1e-4;
  return array.type->is_float() && (IsNarrow(*array.type) || array.count() >= kLargeElements) &&
         KnownDiscrepancy(array).relative() > kCoarseError;
}

// Halves the memory of a very large twin, such as that of a language model's logits.
void ShrinkShadow(const Tensor& array) {
  constexpr int64_t kVeryLarge = 1 << 23;
  if (array.count() < kVeryLarge || runs_plainly || !IsCoarse(array)) return;
  Tensor& wide = ShadowOf(array)->wide;
  if (wide.type == &Types().f64) wide = InF32(wide).value_or(wide);
}

OperandErrors OperandErrorsOf(std::span<const Tensor> operands) {
  OperandErrors all;
  for (const Tensor& operand : operands) {
    if (!operand.mark) continue;
    const ErrorStats gap = KnownDiscrepancy(operand);
    // A different index or predicate can cause an error of any size.
    const double error = operand.type->is_inexact() ? gap.relative() : 1;
    all.largest = std::max(all.largest, error);
    all.sum += error;
    all.roundoff = std::max(all.roundoff, ShadowOf(operand)->roundoff);
    all.worst_bad_fraction = std::max(all.worst_bad_fraction, gap.ShareOf(gap.bad));
    all.has_lost |= gap.lost > 0;
  }
  all.last_is_broadcast =
      operands.size() == 2 && WithoutRepeats(operands[1]).count() < operands[1].count();
  return all;
}

// Merges the operands' shadows. `weigh` returns the size of the error that an operand brings.
template <class Weigh>
Shadow MergeShadows(std::span<const Tensor> operands, Weigh weigh) {
  Shadow merged;
  double most_weight = -1;
  std::vector<ErrorShares::Weighted> shares, of_lost;
  int64_t most_bad = -1;
  for (const Tensor& operand : operands) {
    const Shadow* const shadow = ShadowOf(operand);
    if (!shadow) continue;
    merged.roundoff = std::max(merged.roundoff, shadow->roundoff);
    const int64_t bad = shadow->gap ? shadow->gap->bad : 0;
    if (bad > most_bad) merged.bad_origin = shadow->bad_origin;
    most_bad = std::max(most_bad, bad);
    const double weight = weigh(operand);
    if (weight > most_weight) merged.rounded_at = shadow->rounded_at;
    most_weight = std::max(most_weight, weight);
    // Once an operand has an element that is no longer finite, other errors do not count.
    if (shadow->gap && shadow->gap->lost > 0) of_lost.push_back({&shadow->shares, 1});
    shares.push_back({&shadow->shares, weight * weight});
  }
  merged.shares = ErrorShares::Mix(of_lost.empty() ? shares : of_lost);
  return merged;
}

Shadow MergeSelectedShadows(Op op, std::span<const Tensor> operands) {
  // Measuring a large buffer at each update or slice would take quadratic time.
  if (operands.size() == 1 || op == Op::kDynamicUpdateSlice || op == Op::kScatter ||
      op == Op::kDynamicSlice || op == Op::kGather)
    return MergeShadows(operands,
                        [](const Tensor& array) { return array.type->is_inexact() ? 1 : 0; });
  double smallest = std::numeric_limits<double>::infinity();
  for (const Tensor& operand : operands) {
    if (operand.mark && operand.type->is_inexact())
      smallest = std::min(smallest, KnownDiscrepancy(operand).largest_value);
  }
  return MergeShadows(operands, [&](const Tensor& operand) {
    const ErrorStats gap = KnownDiscrepancy(operand);
    // The rounding of a mask has no part in the error of the scores.
    if (!operand.type->is_inexact() || IsMaskSized(gap.largest_value, smallest)) return 0.0;
    return std::min(gap.relative(), 1.0);
  });
}

// Returns the shares of the first predicate or index that differs in f64, if there is one.
std::optional<ErrorShares> SharesOfChoice(std::span<const Tensor> operands) {
  for (const Tensor& operand : operands) {
    if (operand.mark && !operand.type->is_inexact()) return ShadowOf(operand)->shares;
  }
  return std::nullopt;
}

double LargestErrorOfFloats(std::span<const Tensor> operands) {
  double largest = 0;
  for (const Tensor& operand : operands) {
    if (operand.type->is_inexact())
      largest = std::max(largest, KnownDiscrepancy(operand).relative());
  }
  return largest;
}

// Attributes to the choice the part of the result's error that the chosen values do not explain.
void AttributeToChoice(const ErrorShares& of_choice, double inherited, Tensor& result) {
  const double error = KnownDiscrepancy(result).worst();
  if (error <= inherited) return;
  const double kept = std::pow(inherited / error, 2);
  ErrorShares& shares = ShadowOf(result)->shares;
  shares = ErrorShares::Mix({{{&shares, kept}, {&of_choice, 1 - kept}}});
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
  if (step.kind != Step::Kind::kChain || !result.type->is_float() || operands.size() > 2 ||
      !std::ranges::all_of(operands, is_like_result))
    return Combination::kOther;
  return op == Op::kAdd || op == Op::kSubtract ? Combination::kAddition : Combination::kElementwise;
}

class PrecisionTracer : public Observer {
 public:
  explicit PrecisionTracer(const Interpreter& interpreter)
      : module_(interpreter.module()),
        f32_products_(interpreter.f32_products()),
        sources_(module_),
        wide_steps_(interpreter) {}

  void Argument(Tensor& array, size_t /*leaf*/, std::optional<int64_t> /*device*/) override {
    updates_.AddArgument(array);
  }

  void Compute(const Step& step, Call& call) override {
    if (step.kind == Step::Kind::kWatch || step.kind == Step::Kind::kZeros)
      return step.Compute(call);
    const Site site = SiteOf(module_, step.where.place);
    if (Rounds(site)) return ComputeRounding(step, call);
    if (NeedsWideStep(site.instruction, step, call)) return ComputeExact(step, call);
    step.Compute(call);
    for (Tensor& result : call.results) result.mark.reset();
  }

  void Result(const Tensor& array, size_t leaf, std::optional<int64_t> device) override {
    if (array.count() == 0) return;
    const ErrorStats gap = array.mark ? KnownDiscrepancy(array) : DiscrepancyOf(array, array);
    ResultError& result = trace_.results.emplace_back(ResultError{leaf, device, array.type, gap});
    const Shadow* const shadow = ShadowOf(array);
    if (!shadow) return;
    if (shadow->bad_origin && gap.relative() > kBadError)
      BlameBadElements(*shadow->bad_origin, std::min(gap.relative(), 1.0),
                       shadow->bad_origin->where);
    double error =
        array.type->is_inexact() ? std::min(gap.worst(), 1.0) : gap.ShareOf(gap.different);
    result.lost_update = updates_.Check({array, shadow->wide});
    if (result.lost_update && shadow->shares.Largest()) {
      error = std::max(error, result.lost_update->error);
      BlameAbsorption(shadow->shares.Largest()->row, result);
    }
    for (const auto& [row, fraction] : shadow->shares.entries())
      effects_[row].size = std::max(effects_[row].size, error * std::sqrt(fraction));
  }

  PrecisionTrace Finish() && {
    for (size_t row = 0; row < effects_.size(); ++row) {
      Loss& loss = trace_.losses[row];
      loss.effect = effects_[row].size;
      loss.magnified_at = effects_[row].magnified_at;
      loss.magnification = effects_[row].magnification;
    }
    std::erase_if(trace_.losses, [](const Loss& loss) { return !(loss.added > 0); });
    std::ranges::stable_sort(trace_.losses, std::greater(),
                             [](const Loss& loss) { return std::pair(loss.effect, loss.added); });
    return std::move(trace_);
  }

 private:
  // What becomes of a row's error later on.
  struct Effect {
    double size = 0;
    std::optional<Where> magnified_at;
    double magnification = 0;
  };

  // A collective always counts, since devices that communicate have to make the same calls.
  static bool HasShadows(const Step& step, const Call& call) {
    return step.needs == Needs::kNetwork ||
           std::ranges::any_of(call.operands, [](const Tensor& array) { return !!array.mark; });
  }

  static bool NeedsWideStep(const Instruction& instruction, const Step& step, const Call& call) {
    const bool is_check = TargetOf(instruction).role == Target::Role::kChecks;
    return HasShadows(step, call) && !is_check && instruction.op() != Op::kRng;
  }

  // An instruction in a library function gets one row for each line that calls the function.
  size_t RowOf(const Where& where) {
    const auto [known, is_new] = rows_by_call_.try_emplace({where.place, where.caller});
    if (!is_new) return known->second;
    const std::string line = sources_.Of(where).line.ToString();
    const auto [row, is_first] = rows_.try_emplace({where.place, line}, trace_.losses.size());
    if (is_first) {
      trace_.losses.push_back({where});
      effects_.emplace_back();
    }
    return known->second = row->second;
  }

  // Returns the instruction's row, or null if that already records at least this error.
  Loss* Record(const Where& where, double error) {
    Loss& loss = trace_.losses[RowOf(where)];
    return error > loss.added ? &loss : nullptr;
  }

  // Runs a step that only moves or selects. Its f64 version updates in place wherever it can.
  void ComputeExact(const Step& step, Call& call) {
    const Op op = module_.At(step.where.place).op();
    Shadow merged = MergeSelectedShadows(op, call.operands);
    const bool is_coarse = op == Op::kDynamicUpdateSlice && IsCoarse(call.operands[1]);
    const bool keeps_values =
        op == Op::kReshape || op == Op::kTranspose || op == Op::kConvert ||
        (op == Op::kBroadcast && Product(step.shapes[0]->dims) == call.operands[0].count());
    if (keeps_values && call.operands[0].type->is_float() && step.shapes[0]->type->is_float())
      merged.gap = ShadowOf(call.operands[0])->gap;
    const std::optional<ErrorShares> of_choice = SharesOfChoice(call.operands);
    const bool chooses = of_choice || !step.shapes[0]->type->is_inexact();
    const double inherited = chooses ? LargestErrorOfFloats(call.operands) : 0;
    Tensors wide;
    bool has_float_operand = false;
    for (Tensor& operand : call.operands) {
      Shadow* const shadow = ShadowOf(operand);
      has_float_operand |= operand.type->is_inexact();
      if (shadow && !operand.type->is_inexact()) merged.bad_origin = nullptr;
      if (shadow && operand.mark.use_count() == 1) {
        wide.push_back(std::move(shadow->wide));
      } else {
        wide.push_back(shadow ? shadow->wide : Unmarked(operand));
      }
      operand.mark.reset();
    }
    step.Compute(call);
    wide = is_coarse ? wide_steps_.ComputeCoarsely(step, std::move(wide), call.device)
                     : wide_steps_.Compute(step, std::move(wide), call.device);
    for (size_t i = 0; i < wide.size(); ++i) {
      Tensor& result = call.results[i];
      merged.wide = wide[i];
      Attach(merged, result);
      if (!result.mark) continue;
      if (!result.type->is_inexact()) {
        AssessChoice(step, has_float_operand, inherited, call, result);
      } else if (of_choice) {
        AttributeToChoice(*of_choice, inherited, result);
      }
    }
  }

  // Dynamic sizes can differ in f64, and then there is nothing to compare with.
  static void Attach(const Shadow& shadow, Tensor& result) {
    result.mark = shadow.wide.dims == result.dims ? std::make_shared<Shadow>(shadow) : nullptr;
  }

  // `inherited` is the largest relative error of the floats that decide the choice.
  void AssessChoice(const Step& step, bool is_made_here, double inherited, const Call& call,
                    Tensor& result) {
    const ErrorStats gap = KnownDiscrepancy(result);
    if (gap.different == 0) return result.mark.reset();
    if (!is_made_here) return;
    // If the floats are off by more than a few roundings, they are to blame and not the choice.
    constexpr double kRoundings = 4;
    Shadow& shadow = *ShadowOf(result);
    shadow.shares.Attribute(
        RowOf(step.where),
        inherited > 0 ? std::pow(kRoundings * shadow.roundoff / inherited, 2) : 1);
    const double share = gap.ShareOf(gap.different);
    if (Loss* const loss = Record(step.where, share)) {
      const Cause cause = {
          "choice", Cat("f64 decides ", ElementsText(gap.different, gap.count), " otherwise")};
      *loss = {step.where, share, share, call.device.iterations, cause};
    }
  }

  struct Run {
    const Step& step;
    Device& device;
    std::span<const Tensor> operands;
    std::span<const OwnAndWide> both;
    Assessment::SizeFinder size_of_terms;
  };

  // `call` has the step's own results.
  Tensors ComputeWide(const Step& step, const Tensors& operands, const Call& call) {
    Tensors results = wide_steps_.Compute(step, operands, call.device);
    const CustomCall* const routine = FindCustomCall(module_.At(step.where.place));
    if (!routine || !routine->has_free_signs) return results;
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i].rank() == operands[0].rank())
        results[i] = WithSignsOf(call.results[i], results[i]);
    }
    return results;
  }

  void ComputeRounding(const Step& step, Call& call) {
    if (ComputeFewUpdates(step, call)) return;
    const bool has_shadows = HasShadows(step, call);
    const Tensors operands(call.operands.begin(), call.operands.end());
    std::vector<OwnAndWide> both;
    Tensors own, wide;
    for (const Tensor& operand : operands) {
      own.push_back(Unmarked(operand));
      wide.push_back(WideOf(operand));
      both.push_back({own.back(), wide.back()});
    }
    const Site site = SiteOf(module_, step.where.place);
    // A chain takes the operand of a square only once.
    if (both.size() == 1 && site.instruction.operands.size() == 2) both.push_back(both[0]);
    const std::optional<Tensor> unrounded = ComputeAsTyped(site, step, call);
    const Run run{step, call.device, operands, both, [&](double enough) {
                    return SizeOfTerms(wide_steps_, site, step, wide, call.device, enough);
                  }};
    const Op op = site.instruction.op();
    const bool is_elementwise =
        CombinationOf(step, op, operands, call.results[0]) != Combination::kOther;
    // An elementwise twin is computed while it is measured. A conversion just shares its operand's.
    const bool converts = op == Op::kConvert || op == Op::kReducePrecision;
    if (is_elementwise && !converts && !step.has_dynamic_operand && call.results[0].count() > 0 &&
        !runs_plainly) {
      Tensor& result = call.results[0];
      result.mark.reset();
      AssessResult(run, {result, {}}, {}, result);
      return ShrinkShadow(result);
    }
    const bool is_large_product =
        op == Op::kDot && std::max(call.results[0].count(), operands[0].count()) >= kLargeElements;
    const Tensors results =
        (unrounded || is_large_product) && std::ranges::any_of(operands, IsCoarse)
            ? wide_steps_.ComputeCoarsely(step, wide, call.device)
            : ComputeWide(step, wide, call);
    Tensors exact = results;
    // Beside the errors of narrow operands, those of a sum in f32 are lost.
    if (has_shadows && !is_elementwise)
      exact = unrounded ? Tensors{*unrounded} : ComputeWide(step, own, call);
    for (size_t i = 0; i < results.size(); ++i) {
      Tensor& result = call.results[i];
      result.mark.reset();
      if (result.count() == 0 || results[i].dims != result.dims || exact[i].dims != result.dims)
        continue;
      if (result.type->is_inexact()) {
        AssessResult(run, {result, results[i]}, exact[i], result);
        ShrinkShadow(result);
      } else {
        Shadow shadow;
        shadow.wide = results[i];
        Attach(shadow, result);
        AssessChoice(step, true, 0, call, result);
      }
    }
  }

  // Computes a scatter of a few floats within a loop in place, and returns true. Its errors are
  // those of the updated elements, since measuring all in each iteration would take quadratic time.
  bool ComputeFewUpdates(const Step& step, Call& call) {
    Tensor& array = call.operands[0];
    const Instruction& instruction = module_.At(step.where.place);
    if (instruction.op() != Op::kScatter || call.device.iterations.empty() ||
        step.has_dynamic_operand || !array.type->is_float() || array.type != step.shapes[0]->type)
      return false;
    const std::optional<Index> updated = FewUpdatedElements(instruction, call.operands);
    if (!updated || updated->empty() || call.operands[1].mark) return false;
    const Tensor indices = call.operands[1], updates = call.operands[2];

    Shadow before = array.mark ? *ShadowOf(array) : Shadow();
    if (!array.mark) before.wide = array;
    const bool was_exact = !std::exchange(array.mark, nullptr);
    Tensor wide = Writable(Widened(std::exchange(before.wide, {})));
    array = Writable(std::move(array));
    Tensor old = ElementsAt(array, *updated);
    before.wide = ElementsAt(wide, *updated);
    before.gap.reset();
    if (!was_exact) Attach(before, old);

    const auto scatter_wide = [&](const Tensor& start, const Tensor& terms) {
      WriteElements(wide, *updated, Widened(start).data.get());
      Tensors operands = {{}, indices, terms};
      operands[0] = std::move(wide);
      wide = std::move(wide_steps_.Compute(step, std::move(operands), call.device)[0]);
      return ElementsAt(wide, *updated);
    };
    const double terms = Norm(scatter_wide(Magnitudes(before.wide), Magnitudes(WideOf(updates))));
    const Tensor exact = scatter_wide(old, Unmarked(updates));
    const Tensor in_f64 = scatter_wide(before.wide, WideOf(updates));
    step.Compute(call);
    Tensor& result = call.results[0];
    Tensor part = ElementsAt(result, *updated);
    AssessResult({step, call.device, {{old, indices, updates}}, {}, [&](double) { return terms; }},
                 {part, in_f64}, exact, part);

    Shadow after = part.mark ? *ShadowOf(part) : before;
    if (part.mark && !was_exact) {
      const double share = static_cast<double>(part.count()) / static_cast<double>(result.count());
      after.shares = ErrorShares::Mix({{{&before.shares, 1 - share}, {&after.shares, share}}});
    }
    after.wide = std::move(wide);
    after.gap.reset();
    Attach(after, result);
    return true;
  }

  // An elementwise step needs neither `exact` nor `value.wide`, which are then computed here.
  void AssessResult(const Run& run, OwnAndWide value, const Tensor& exact, Tensor& result) {
    const Site site = SiteOf(module_, run.step.where.place);
    const ElementType& type = *result.type;
    const Combination combination =
        CombinationOf(run.step, site.instruction.op(), run.operands, result);
    const Errors errors = combination == Combination::kOther
                              ? ErrorsOf(value, exact)
                              : ErrorsOf(value, *WideElementwise(site), combination, run.both);
    if (errors.total.different == 0) return;
    const Assessment assessment(site, type, errors, combination, OperandErrorsOf(run.operands),
                                run.size_of_terms);
    Shadow shadow = MergeShadows(run.operands, [&](const Tensor& operand) {
      const ErrorStats gap = KnownDiscrepancy(operand);
      if (!operand.type->is_inexact()) return 1.0;
      if (combination != Combination::kAddition) return std::min(gap.relative(), 1.0);
      // If the result was measured without its mask, the mask's own error does not count.
      const bool is_mask = errors.total.count < result.count() &&
                           IsMaskSized(gap.largest_value, errors.total.largest_value);
      return is_mask ? 0 : std::sqrt(gap.squared_error);
    });
    shadow.wide = value.wide;
    shadow.gap = errors.total;
    if (errors.local.different > 0)
      shadow.roundoff = std::max(shadow.roundoff, RoundoffOf(site.instruction, type));

    const Loss own{run.step.where, assessment.added(), errors.total.worst(), run.device.iterations};
    if (Loss* const loss = Record(own.where, own.added)) {
      *loss = own;
      loss->cause = assessment.CauseOfLoss(f32_products_);
      if (assessment.magnifies()) loss->magnifies_error_of = shadow.rounded_at;
    }
    if (2 * errors.local.squared_error > errors.total.squared_error) shadow.rounded_at = own.where;
    AttributeToRun(own, assessment, errors, shadow);
    Accumulate(own, type, shadow.shares);
    if (shadow.bad_origin)
      BlameBadElements(*shadow.bad_origin, assessment.delayed_error(), run.step.where);
    if (errors.total.bad == 0) {
      shadow.bad_origin = nullptr;
    } else if (assessment.MakesElementsBad()) {
      const auto bad_origin = std::make_shared<Loss>(own);
      bad_origin->cause = assessment.CauseOfBadElements();
      shadow.bad_origin = bad_origin;
    }
    Attach(shadow, result);
  }

  void BlameBadElements(const Loss& bad_origin, double error, const Where& first_matters_at) {
    Loss* const loss = Record(bad_origin.where, error);
    if (!loss) return;
    *loss = bad_origin;
    loss->added = error;
    if (first_matters_at.place != bad_origin.where.place) loss->first_matters_at = first_matters_at;
  }

  void BlameAbsorption(size_t row, const ResultError& result) {
    const LostUpdate& lost = *result.lost_update;
    Loss& loss = trace_.losses[row];
    if (lost.error <= loss.added) return;
    loss.added = lost.error;
    loss.cause = {"absorption", Cat("the update is too small to change ",
                                    ElementsText(lost.absorbed, lost.updated), " in ",
                                    result.type->name, ", which keep the argument's value")};
  }

  // Adds this run's share of the error to `shadow`, which so far has only the operands' shares.
  void AttributeToRun(const Loss& own, const Assessment& assessment, const Errors& errors,
                      Shadow& shadow) {
    constexpr double kNotableGrowth = 4, kMostOfError = 0.5;
    if (errors.total.lost == 0 && assessment.AddsUpToZero()) {
      shadow.shares = {};
      return;
    }
    const double total = std::min(errors.total.worst(), 1.0), fraction = assessment.own_fraction();
    if (shadow.bad_origin && total > 0)
      shadow.shares.Attribute(RowOf(shadow.bad_origin->where),
                              std::pow(assessment.delayed_error() / total, 2));
    const ErrorShares::Entry* const main = shadow.shares.Largest();
    const double growth = assessment.growth();
    if (main && fraction < kMostOfError && std::isfinite(growth) && assessment.magnifies() &&
        growth > std::max(kNotableGrowth, effects_[main->row].magnification)) {
      effects_[main->row].magnified_at = own.where;
      effects_[main->row].magnification = growth;
    }
    shadow.shares.Attribute(RowOf(own.where), fraction);
  }

  // In a value that a loop carries, the roundings of one instruction add up.
  void Accumulate(const Loss& own, const ElementType& type, const ErrorShares& shares) {
    constexpr double kSeveralRoundings = 2;
    constexpr int64_t kManyIterations = 8;
    if (own.iterations.empty() || std::ranges::max(own.iterations) < kManyIterations) return;
    const double error =
        std::sqrt(shares.FractionOf(RowOf(own.where))) * std::min(own.total_error, 1.0);
    Loss* const loss = error > kSeveralRoundings * own.added ? Record(own.where, error) : nullptr;
    if (!loss) return;
    *loss = own;
    loss->added = error;
    loss->cause = {"long sum", Cat("its roundings to ", type.name, " add up over ",
                                   Count(own.iterations.back() + 1, "iteration"))};
  }

  const Module& module_;
  const F32Products f32_products_;
  const Sources sources_;
  WideSteps wide_steps_;
  UpdateFinder updates_;
  PrecisionTrace trace_;
  std::vector<Effect> effects_;  // Parallel to trace_.losses, in the order of first runs.
  std::map<std::pair<Place, std::string>, size_t> rows_;  // By instruction and line.
  std::map<std::pair<Place, const Where*>, size_t> rows_by_call_;
};

}  // namespace

absl::StatusOr<PrecisionTrace> TracePrecision(Interpreter& interpreter) {
  std::optional<PrecisionTracer> tracer;
  RETURN_IF_ERROR(Catch([&] { tracer.emplace(interpreter); }));
  RETURN_IF_ERROR(interpreter.Run(&*tracer).status());
  return std::move(*tracer).Finish();
}

}  // namespace xlatool::eval
