#include "eval/precision/errors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>

#include "core/simd.h"
#include "eval/precision/blocks.h"
#include "eval/precision/rounding.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Larger values count as this one, so that sums of squares cannot overflow.
constexpr double kLargestSquared = 1e140;

// Each sum is kept in several lanes, whatever the CPU's vectors hold. Nothing that adds to one has
// a branch, so that the compiler can work on all lanes at once.
constexpr int kSumLanes = 8;

template <class T>
struct LaneSums {
  T lanes[kSumLanes] = {};

  XLATOOL_INLINE T& operator[](int lane) { return lanes[lane]; }
  T Total() const { return std::accumulate(lanes, lanes + kSumLanes, T()); }
  T Largest() const { return std::ranges::max(lanes); }
};

XLATOOL_INLINE inline double Lesser(double a, double b) { return a < b ? a : b; }
XLATOOL_INLINE inline double Greater(double a, double b) { return a > b ? a : b; }
XLATOOL_INLINE inline double If(bool holds, double value) { return holds ? value : 0; }

// These two skip their checks in an ordinary block, where no element is huge or not finite.
template <bool kIsOrdinary = false>
XLATOOL_INLINE inline bool IsFinite(double value) {
  return kIsOrdinary || std::abs(value) <= std::numeric_limits<double>::max();
}

template <bool kIsOrdinary = false>
XLATOOL_INLINE inline double Square(double value) {
  const double size = kIsOrdinary ? value : Lesser(std::abs(value), kLargestSquared);
  return size * size;
}

// Returns the relative error, capped at 1.
XLATOOL_INLINE inline double CappedRelativeError(double error, double size) {
  return If(error != 0, Lesser(error / size, 1));
}

XLATOOL_INLINE inline bool IsBad(double own, double wide) {
  return std::abs(own - wide) > kBadError * std::abs(wide);
}

// Calls `add(lane, element)` for each element of the block.
template <class Add>
XLATOOL_INLINE inline void ForEachLane(const Block& block, Add add) {
  const int64_t whole = block.count / kSumLanes * kSumLanes;
  for (int64_t first = 0; first < whole; first += kSumLanes) {
    block.PrefetchNext(first);
#pragma omp simd
    for (int lane = 0; lane < kSumLanes; ++lane) add(lane, first + lane);
  }
  for (int lane = 0; whole + lane < block.count; ++lane) add(lane, whole + lane);
}

// The columns of a block. Each operand has two: its own, and that in f64. The exact value is last.
constexpr size_t kOwn = 0, kWide = 1, kFirstOperand = 2;

// With `kIsOrdinary`, this and the next two are right only if the block turns out to be ordinary.
template <bool kIsOrdinary>
struct ErrorSums {
  LaneSums<int64_t> different, bad, lost;
  LaneSums<double> squared_error, squared_size, largest_error, largest_value;

  XLATOOL_INLINE void Add(int lane, double own, double wide) {
    const bool counts = IsFinite<kIsOrdinary>(wide);
    const bool is_measured = counts & IsFinite<kIsOrdinary>(own);
    different[lane] += counts & (own != wide);
    lost[lane] += counts & !is_measured;
    own = If(is_measured, own);
    wide = If(is_measured, wide);
    bad[lane] += IsBad(own, wide);
    squared_error[lane] += Square<kIsOrdinary>(own - wide);
    squared_size[lane] += Square<kIsOrdinary>(wide);
    largest_error[lane] = Greater(largest_error[lane], std::abs(own - wide));
    largest_value[lane] = Greater(largest_value[lane], std::abs(own));
  }

  ErrorStats Stats(int64_t count) const {
    return {count,
            different.Total(),
            bad.Total(),
            lost.Total(),
            squared_error.Total(),
            squared_size.Total(),
            largest_error.Largest(),
            largest_value.Largest()};
  }
};

template <bool kIsOrdinary>
struct RangeSums {
  LaneSums<int64_t> positive, overflows, underflows;
  LaneSums<double> squared_passed, squared_underflow;

  XLATOOL_INLINE void Add(int lane, double own, double wide, double exact, double smallest_normal) {
    const bool is_finite = IsFinite<kIsOrdinary>(own);
    squared_passed[lane] +=
        If(IsFinite<kIsOrdinary>(own + exact + wide), Square<kIsOrdinary>(exact - wide));
    positive[lane] += wide > 0;
    const bool is_exact_finite = IsFinite(exact);
    overflows[lane] += !is_finite & is_exact_finite & IsFinite(wide);
    const bool is_tiny = is_finite & (std::abs(exact) < smallest_normal);
    squared_underflow[lane] += If(is_tiny, Square<kIsOrdinary>(own - exact));
    underflows[lane] += is_tiny & IsBad(own, exact);
  }

  void Fill(Errors& errors) const {
    errors.positive = positive.Total();
    errors.overflows = overflows.Total();
    errors.underflows = underflows.Total();
    errors.squared_passed = squared_passed.Total();
    errors.squared_underflow = squared_underflow.Total();
  }
};

// The relative errors of factors add up. Those of terms are weighted by the terms' magnitudes.
template <bool kIsAddition, bool kIsOrdinary>
struct InheritedSums {
  LaneSums<int64_t> lost_from_sound, lost_from_bad, newly_bad, absorbed;
  LaneSums<double> of_all, of_sound, error_of_sound, squared_terms;

  // With only one operand, `b` is that again and has the weight 0.
  XLATOOL_INLINE void Add(int lane, double own, double wide, double own_a, double wide_a,
                          double own_b, double wide_b, double weight_of_b) {
    const double size_a = std::abs(wide_a), error_a = std::abs(own_a - wide_a);
    const double size_b = std::abs(wide_b), error_b = std::abs(own_b - wide_b);
    const bool is_a_finite = IsFinite(error_a), is_b_finite = IsFinite(error_b);
    const bool counts = is_a_finite & is_b_finite & IsFinite<kIsOrdinary>(wide);
    const double of_terms = CappedRelativeError(error_a + error_b, size_a + size_b);
    const double of_factors =
        CappedRelativeError(error_a, size_a) + weight_of_b * CappedRelativeError(error_b, size_b);
    const double inherited = kIsAddition ? of_terms : Lesser(of_factors, 1);
    const bool is_sound = inherited < kBadError / 2;
    const bool is_kept = counts & IsFinite<kIsOrdinary>(own), is_lost = counts & !is_kept;
    lost_from_sound[lane] += is_lost & is_sound;
    lost_from_bad[lane] += is_lost & !is_sound;
    of_all[lane] += If(is_kept, Square<kIsOrdinary>(inherited * wide));
    of_sound[lane] += If(is_kept & is_sound, Square<kIsOrdinary>(inherited * wide));
    error_of_sound[lane] += If(is_kept & is_sound, Square<kIsOrdinary>(own - wide));
    newly_bad[lane] += is_kept & is_sound & IsBad(own, wide);
    if constexpr (kIsAddition) {
      const double a = std::abs(own_a), b = std::abs(own_b);
      squared_terms[lane] += If(is_kept, Square(size_a + size_b));
      const bool is_larger_term = std::abs(own) == Greater(a, b);
      absorbed[lane] += is_kept & is_larger_term & (Lesser(a, b) > 0);
    }
  }

  void Fill(Errors& errors) const {
    errors.lost_from_sound = lost_from_sound.Total();
    errors.lost_from_bad = lost_from_bad.Total();
    errors.newly_bad = newly_bad.Total();
    errors.absorbed = absorbed.Total();
    errors.squared_inherited = of_all.Total();
    errors.squared_inherited_of_sound = of_sound.Total();
    errors.squared_error_of_sound = error_of_sound.Total();
    errors.squared_terms = squared_terms.Total();
  }
};

template <bool kIsOrdinary>
ErrorStats StatsOfBlock(const Block& block) {
  return VectorizedWidely([&]() XLATOOL_INLINE {
    const double *const own = block.columns[kOwn], *const wide = block.columns[kWide];
    ErrorSums<kIsOrdinary> sums;
    ForEachLane(block,
                [&](int lane, int64_t i) XLATOOL_INLINE { sums.Add(lane, own[i], wide[i]); });
    return sums.Stats(block.count);
  });
}

// All sums are taken in one loop, which lasts long enough to hide the wait for the next block.
template <Combination kCombination, bool kIsOrdinary>
Errors ErrorsOfBlock(const Block& block, double smallest_normal) {
  constexpr bool kHasOperands = kCombination != Combination::kOther;
  return VectorizedWidely([&block, smallest_normal]() XLATOOL_INLINE {
    const std::span<const double* const> columns = block.columns;
    const double *const own = columns[kOwn], *const wide = columns[kWide];
    const double* const exact = columns.back();
    const size_t a = kHasOperands ? kFirstOperand : 0, b = columns.size() - 3;
    const double *const own_a = columns[a], *const wide_a = columns[a + 1];
    const double *const own_b = columns[b], *const wide_b = columns[b + 1];
    const double weight_of_b = a == b ? 0 : 1;
    ErrorSums<kIsOrdinary> total, local;
    RangeSums<kIsOrdinary> range;
    InheritedSums<kCombination == Combination::kAddition, kIsOrdinary> inherited;
    ForEachLane(block, [&](int lane, int64_t i) XLATOOL_INLINE {
      total.Add(lane, own[i], wide[i]);
      local.Add(lane, own[i], exact[i]);
      range.Add(lane, own[i], wide[i], exact[i], smallest_normal);
      if constexpr (kHasOperands)
        inherited.Add(lane, own[i], wide[i], own_a[i], wide_a[i], own_b[i], wide_b[i], weight_of_b);
    });
    Errors errors{total.Stats(block.count), local.Stats(block.count)};
    range.Fill(errors);
    inherited.Fill(errors);
    return errors;
  });
}

// Returns whether the sums show that no element was huge or not finite. Most blocks are so, and are
// then read only once.
bool IsOrdinary(const ErrorStats& stats) {
  return stats.squared_error + stats.squared_size < kLargestSquared;
}

void AddStats(ErrorStats& sums, const Block& block) {
  const ErrorStats stats = StatsOfBlock<true>(block);
  sums.Merge(IsOrdinary(stats) ? stats : StatsOfBlock<false>(block));
}

template <Combination kCombination>
void AddErrors(Errors& sums, const Block& block, double smallest_normal) {
  const Errors errors = ErrorsOfBlock<kCombination, true>(block, smallest_normal);
  const bool is_ordinary = IsOrdinary(errors.total) && IsOrdinary(errors.local);
  sums.Merge(is_ordinary ? errors : ErrorsOfBlock<kCombination, false>(block, smallest_normal));
}

// The binary exponents that occur in an array. Magnitudes below 1 count as 1.
struct Exponents {
  // The last one is that of NaNs and infinities.
  std::array<bool, std::numeric_limits<double>::max_exponent + 1> used = {};

  void Add(const Block& block) {
    constexpr int kMantissaBits = 52, kBias = 1023;
    for (const double value : std::span(block.columns[0], block.count))
      used[(std::bit_cast<uint64_t>(std::max(std::abs(value), 1.0)) >> kMantissaBits) - kBias] =
          true;
  }

  void Merge(const Exponents& more) {
    std::ranges::transform(used, more.used, used.begin(), std::bit_or());
  }
};

// Returns the magnitude at which a mask's values start, or infinity if there is no such gap.
double MaskCutoff(const Tensor& wide) {
  const auto [used] = SumOverBlocks<Exponents>(Columns({&wide, 1}), std::mem_fn(&Exponents::Add));
  std::optional<int> below;
  for (int exponent = 0; exponent + 1 < static_cast<int>(used.size()); ++exponent) {
    if (!used[exponent]) continue;
    const double size = std::ldexp(1, exponent);
    if (below && IsMaskSized(size, std::ldexp(2, *below))) return size;
    below = exponent;
  }
  return std::numeric_limits<double>::infinity();
}

// Calls `use(is_huge, part)` for each run of elements that are all below the cutoff, or all not.
template <class Use>
void SplitBySize(const Block& block, double cutoff, Use use) {
  const auto is_huge = [&](int64_t i) { return !(std::abs(block.columns[kWide][i]) < cutoff); };
  absl::InlinedVector<const double*, 8> columns(block.columns.size());
  for (int64_t start = 0, end = 1; start < block.count; start = end++) {
    while (end < block.count && is_huge(end) == is_huge(start)) ++end;
    for (size_t i = 0; i < columns.size(); ++i) columns[i] = block.columns[i] + start;
    use(is_huge(start), Block{columns, end - start});
  }
}

template <class Sums>
struct BySize {
  Sums ordinary, huge;

  void Merge(const BySize& more) {
    ordinary.Merge(more.ordinary);
    huge.Merge(more.huge);
  }
};

// Like SumOverBlocks, but leaves out a mask's elements, and huge ones that would hide a worse
// error. `total_of` returns the ErrorStats within the sums.
template <class Sums, class Add, class TotalOf>
Sums SumWithoutMask(const Columns& columns, const Tensor& wide, Add add, TotalOf total_of) {
  const Sums all = SumOverBlocks<Sums>(columns, add);
  const ErrorStats& total = total_of(all);
  if (total.different == 0 || total.lost > 0 || !IsMaskSized(total.largest_value, 0)) return all;
  const double cutoff = MaskCutoff(wide);
  if (std::isinf(cutoff)) return all;
  const auto [ordinary, huge] =
      SumOverBlocks<BySize<Sums>>(columns, [&](BySize<Sums>& sums, const Block& block) {
        SplitBySize(block, cutoff, [&](bool is_huge, const Block& part) {
          add(is_huge ? sums.huge : sums.ordinary, part);
        });
      });
  const ErrorStats &scores = total_of(ordinary), &mask = total_of(huge);
  // A mask has one value, or twice that where two are added, and is off by one rounding at most.
  constexpr double kLargestRounding = 1.0 / 64, kLargestSpread = 4;
  const double typical = std::sqrt(mask.squared_size / static_cast<double>(mask.count));
  const bool is_mask = mask.relative() < kLargestRounding &&
                       std::min(mask.largest_value, kLargestSquared) < kLargestSpread * typical;
  const bool omits_huge = is_mask ? scores.different > 0 : scores.relative() > mask.relative();
  return scores.squared_size > 0 && omits_huge ? ordinary : all;
}

}  // namespace

void ErrorStats::Merge(const ErrorStats& more) {
  count += more.count;
  different += more.different;
  bad += more.bad;
  lost += more.lost;
  squared_error += more.squared_error;
  squared_size += more.squared_size;
  largest_error = std::max(largest_error, more.largest_error);
  largest_value = std::max(largest_value, more.largest_value);
}

double ErrorStats::relative() const {
  if (squared_size > 0) return std::sqrt(squared_error / squared_size);
  // Tiny doubles have the square 0, so the count of bad elements decides here.
  return squared_error > 0 ? std::numeric_limits<double>::infinity() : ShareOf(bad);
}

double ErrorStats::worst() const { return std::max(relative(), lost > 0 ? 1.0 : 0.0); }

double ErrorStats::ShareOf(int64_t elements) const {
  return static_cast<double>(elements) / static_cast<double>(std::max<int64_t>(count, 1));
}

ErrorStats DiscrepancyOf(const Tensor& own, const Tensor& wide) {
  // A broadcast's elements are measured once.
  Tensors distinct = {WithoutRepeats(own), WithoutRepeats(wide)};
  if (distinct[kOwn].dims != distinct[kWide].dims) distinct = {own, wide};
  ErrorStats stats =
      SumWithoutMask<ErrorStats>(Columns(distinct), distinct[kWide], AddStats, std::identity());
  const int64_t repeats = own.count() / std::max<int64_t>(distinct[kOwn].count(), 1);
  for (int64_t* count : {&stats.count, &stats.different, &stats.bad, &stats.lost})
    *count *= repeats;
  for (double* sum : {&stats.squared_error, &stats.squared_size})
    *sum *= static_cast<double>(repeats);
  return stats;
}

void Errors::Merge(const Errors& more) {
  total.Merge(more.total);
  local.Merge(more.local);
  for (const auto count :
       {&Errors::overflows, &Errors::underflows, &Errors::newly_bad, &Errors::lost_from_bad,
        &Errors::lost_from_sound, &Errors::absorbed, &Errors::positive})
    this->*count += more.*count;
  for (const auto sum : {&Errors::squared_passed, &Errors::squared_underflow,
                         &Errors::squared_inherited, &Errors::squared_inherited_of_sound,
                         &Errors::squared_error_of_sound, &Errors::squared_terms})
    this->*sum += more.*sum;
}

double Errors::Relative(double squares) const {
  if (total.squared_size > 0) return std::sqrt(squares / total.squared_size);
  return squares > 0 ? 1 : 0;
}

Errors ErrorsOf(const OwnAndWide& result, const Tensor& exact) {
  const auto add = [least = SmallestNormal(*result.own.type)](Errors& sums, const Block& block) {
    AddErrors<Combination::kOther>(sums, block, least);
  };
  return SumWithoutMask<Errors>(Columns({{result.own, result.wide, exact}}), result.wide, add,
                                std::mem_fn(&Errors::total));
}

Errors ErrorsOf(OwnAndWide& result, const Elementwise& what, Combination combination,
                std::span<const OwnAndWide> operands) {
  const bool computes_wide = !result.wide.data;
  if (computes_wide) result.wide = Uninitialized(Types().f64, result.own.dims);
  Tensors arrays = {result.own, result.wide};
  std::vector<size_t> own_operands, wide_operands;
  for (const OwnAndWide& operand : operands) {
    own_operands.push_back(arrays.size());
    wide_operands.push_back(arrays.size() + 1);
    arrays.insert(arrays.end(), {operand.own, operand.wide});
  }
  Columns columns(arrays);
  if (computes_wide) columns.ComputeInto(kWide, what, wide_operands);
  columns.Compute(what, own_operands);
  const auto add_errors = combination == Combination::kAddition
                              ? AddErrors<Combination::kAddition>
                              : AddErrors<Combination::kElementwise>;
  const auto add = [&, least = SmallestNormal(*result.own.type)](Errors& sums, const Block& block) {
    add_errors(sums, block, least);
  };
  return SumWithoutMask<Errors>(columns, result.wide, add, std::mem_fn(&Errors::total));
}

}  // namespace xlatool::eval
