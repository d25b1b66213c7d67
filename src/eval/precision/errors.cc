#include "eval/precision/errors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "core/simd.h"
#include "eval/precision/blocks.h"
#include "eval/precision/rounding.h"
#include "eval/precision/vector_sums.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Larger values count as this one, so that sums of squares cannot overflow.
constexpr double kLargestSquared = 1e140;

// These two skip their checks in an ordinary block, where no element is huge or not finite.
template <bool kIsOrdinary = false>
XLATOOL_INLINE inline Mask IsFinite(Values value) {
  return kIsOrdinary ? ~Mask() : Abs(value) <= std::numeric_limits<double>::max();
}

template <bool kIsOrdinary = false>
XLATOOL_INLINE inline Values Square(Values value) {
  const Values size = kIsOrdinary ? value : Lesser(Abs(value), All(kLargestSquared));
  return size * size;
}

XLATOOL_INLINE inline Values RelativeError(Values error, Values size) {
  return If(error != 0, error / size);
}

XLATOOL_INLINE inline Mask IsBad(Values own, Values wide) {
  return Abs(own - wide) > kBadError * Abs(wide);
}

// The columns of a block. Each operand has two: its own, and that in f64. The exact value is last.
constexpr size_t kOwn = 0, kWide = 1, kFirstOperand = 2;

// With `kIsOrdinary`, this and the next two are right only if the block turns out to be ordinary.
template <bool kIsOrdinary>
struct ErrorSums {
  Counter different, bad, lost;
  Values squared_error = {}, squared_size = {}, largest_error = {}, largest_value = {};

  XLATOOL_INLINE void Add(Values own, Values wide) {
    const Mask counts = IsFinite<kIsOrdinary>(wide);
    const Mask is_measured = counts & IsFinite<kIsOrdinary>(own);
    different += counts & (own != wide);
    lost += counts & ~is_measured;
    own = If(is_measured, own);
    wide = If(is_measured, wide);
    bad += IsBad(own, wide);
    squared_error += Square<kIsOrdinary>(own - wide);
    squared_size += Square<kIsOrdinary>(wide);
    largest_error = Greater(largest_error, Abs(own - wide));
    largest_value = Greater(largest_value, Abs(own));
  }

  XLATOOL_INLINE ErrorStats Stats(int64_t count) const {
    return {count,
            Total(different),
            Total(bad),
            Total(lost),
            Total(squared_error),
            Total(squared_size),
            Largest(largest_error),
            Largest(largest_value)};
  }
};

template <bool kIsOrdinary>
struct RangeSums {
  double smallest_normal;
  Counter positive, overflows, underflows;
  Values squared_passed = {}, squared_underflow = {};

  XLATOOL_INLINE void Add(Values own, Values wide, Values exact) {
    const Mask is_finite = IsFinite<kIsOrdinary>(own);
    squared_passed +=
        If(IsFinite<kIsOrdinary>(own + exact + wide), Square<kIsOrdinary>(exact - wide));
    positive += wide > 0;
    overflows += ~is_finite & IsFinite(exact) & IsFinite(wide);
    const Mask is_tiny = is_finite & (Abs(exact) < smallest_normal);
    squared_underflow += If(is_tiny, Square<kIsOrdinary>(own - exact));
    underflows += is_tiny & IsBad(own, exact);
  }

  XLATOOL_INLINE void Fill(Errors& errors) const {
    errors.positive = Total(positive);
    errors.overflows = Total(overflows);
    errors.underflows = Total(underflows);
    errors.squared_passed = Total(squared_passed);
    errors.squared_underflow = Total(squared_underflow);
  }
};

// The relative errors of factors add up. Those of terms are weighted by the terms' magnitudes.
template <bool kIsAddition, bool kIsOrdinary>
struct InheritedSums {
  Counter lost_from_sound, lost_from_bad, newly_bad, absorbed;
  Values of_sound = {}, error_of_sound = {}, squared_terms = {};

  XLATOOL_INLINE void Add(Values own, Values wide, Values own_a, Values wide_a) {
    const Values error = Abs(own_a - wide_a);
    AddInherited(own, wide, RelativeError(error, Abs(wide_a)), IsFinite<kIsOrdinary>(error));
  }

  XLATOOL_INLINE void Add(Values own, Values wide, Values own_a, Values wide_a, Values own_b,
                          Values wide_b) {
    const Values size_a = Abs(wide_a), error_a = Abs(own_a - wide_a);
    const Values size_b = Abs(wide_b), error_b = Abs(own_b - wide_b);
    const Mask is_kept =
        AddInherited(own, wide,
                     kIsAddition ? RelativeError(error_a + error_b, size_a + size_b)
                                 : RelativeError(error_a, size_a) + RelativeError(error_b, size_b),
                     IsFinite<kIsOrdinary>(error_a) & IsFinite<kIsOrdinary>(error_b));
    if constexpr (kIsAddition) {
      const Values a = Abs(own_a), b = Abs(own_b);
      squared_terms += If(is_kept, Square(size_a + size_b));
      absorbed += is_kept & (Abs(own) == Greater(a, b)) & (Lesser(a, b) > 0);
    }
  }

  // Returns where the operands and both results are finite. An error that is not finite is never
  // sound, so an ordinary block needs no check of its operands.
  XLATOOL_INLINE Mask AddInherited(Values own, Values wide, Values inherited,
                                   Mask has_finite_operands) {
    const Mask counts = has_finite_operands & IsFinite<kIsOrdinary>(wide);
    const Mask is_sound = inherited < kBadError / 2;
    const Mask is_kept = counts & IsFinite<kIsOrdinary>(own), is_lost = counts & ~is_kept;
    lost_from_sound += is_lost & is_sound;
    lost_from_bad += is_lost & ~is_sound;
    of_sound += If(is_kept & is_sound, Square<kIsOrdinary>(inherited * wide));
    error_of_sound += If(is_kept & is_sound, Square<kIsOrdinary>(own - wide));
    newly_bad += is_kept & is_sound & IsBad(own, wide);
    return is_kept;
  }

  XLATOOL_INLINE void Fill(Errors& errors) const {
    errors.lost_from_sound = Total(lost_from_sound);
    errors.lost_from_bad = Total(lost_from_bad);
    errors.newly_bad = Total(newly_bad);
    errors.absorbed = Total(absorbed);
    errors.squared_inherited_of_sound = Total(of_sound);
    errors.squared_error_of_sound = Total(error_of_sound);
    errors.squared_terms = Total(squared_terms);
  }
};

// Compares the array with another column.
template <bool kIsOrdinary>
ErrorStats StatsOfBlock(const Block& block, const double* other) {
  return Vectorized([&block, other]() XLATOOL_INLINE {
    return Summed(ErrorSums<kIsOrdinary>(), block, block.columns[kOwn], other).Stats(block.count);
  });
}

template <Combination kCombination, bool kIsOrdinary>
Errors ErrorsOfBlock(const Block& block, double smallest_normal) {
  const std::span<const double* const> columns = block.columns;
  const double *const own = columns[kOwn], *const wide = columns[kWide];
  const double* const exact = columns.back();
  Errors errors{StatsOfBlock<kIsOrdinary>(block, wide), StatsOfBlock<kIsOrdinary>(block, exact)};
  Vectorized([&]() XLATOOL_INLINE {
    Summed(RangeSums<kIsOrdinary>{smallest_normal}, block, own, wide, exact).Fill(errors);
    if constexpr (kCombination != Combination::kOther) {
      const InheritedSums<kCombination == Combination::kAddition, kIsOrdinary> sums;
      const auto operands = columns.subspan(kFirstOperand, columns.size() - kFirstOperand - 1);
      const auto a = operands.first(2), b = operands.last(2);
      (operands.size() == 2 ? Summed(sums, block, own, wide, a[kOwn], a[kWide])
                            : Summed(sums, block, own, wide, a[kOwn], a[kWide], b[kOwn], b[kWide]))
          .Fill(errors);
    }
  });
  return errors;
}

// Returns whether the sums show that no element was huge or not finite. Most blocks are so, and are
// then read only once.
bool IsOrdinary(const ErrorStats& stats) {
  return stats.squared_error + stats.squared_size < kLargestSquared;
}

void AddStats(ErrorStats& sums, const Block& block) {
  const ErrorStats stats = StatsOfBlock<true>(block, block.columns[kWide]);
  sums.Merge(IsOrdinary(stats) ? stats : StatsOfBlock<false>(block, block.columns[kWide]));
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
    use(is_huge(start), Block{columns, end - start, block.ahead});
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
  for (const auto sum :
       {&Errors::squared_passed, &Errors::squared_underflow, &Errors::squared_inherited_of_sound,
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
