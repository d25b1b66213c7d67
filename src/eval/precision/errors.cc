#include "eval/precision/errors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>

#include "core/simd.h"
#include "eval/precision/blocks.h"
#include "eval/precision/rounding.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Larger values count as this one, so that sums of squares cannot overflow.
constexpr double kLargestSquared = 1e140;

// These work on four elements at a time. A condition is a Longs, with all bits set where it holds.

XLATOOL_INLINE inline Doubles All(double value) { return Doubles() + value; }
XLATOOL_INLINE inline Doubles Lesser(const Doubles& a, const Doubles& b) { return a < b ? a : b; }
XLATOOL_INLINE inline Doubles Greater(const Doubles& a, const Doubles& b) { return a > b ? a : b; }

XLATOOL_INLINE inline Doubles If(const Longs& holds, const Doubles& values) {
  return reinterpret_cast<Doubles>(holds & reinterpret_cast<Longs>(values));
}

XLATOOL_INLINE inline Doubles Size(const Doubles& values) {
  return If(Longs() + INT64_MAX, values);
}

XLATOOL_INLINE inline Longs IsFinite(const Doubles& values) {
  return Size(values) <= std::numeric_limits<double>::max();
}

XLATOOL_INLINE inline Doubles Square(const Doubles& values) {
  const Doubles size = Lesser(Size(values), All(kLargestSquared));
  return size * size;
}

// Returns the relative error, capped at 1.
XLATOOL_INLINE inline Doubles CappedRelativeError(const Doubles& error, const Doubles& size) {
  return If(error != 0, Lesser(error / size, All(1)));
}

XLATOOL_INLINE inline Longs IsBad(const Doubles& own, const Doubles& wide) {
  return Size(own - wide) > kBadError * Size(wide);
}

XLATOOL_INLINE inline double Total(const Doubles& x) { return (x[0] + x[1]) + (x[2] + x[3]); }
XLATOOL_INLINE inline double Largest(const Doubles& x) {
  return std::max({x[0], x[1], x[2], x[3]});
}

// Returns how often the conditions held that were added up, each being -1.
XLATOOL_INLINE inline int64_t Times(const Longs& x) { return -(x[0] + x[1] + x[2] + x[3]); }

// Calls `add(load)` for each four elements, where `load(column)` returns them. The last are filled
// up with zeros, which add nothing to any of the sums below.
template <class Add>
XLATOOL_INLINE inline void ForEachFour(int64_t count, Add add) {
  constexpr int64_t kLanes = sizeof(Doubles) / sizeof(double);
  const auto add_from = [&](int64_t first, int64_t lanes) XLATOOL_INLINE {
    add([=](const double* column) XLATOOL_INLINE {
      Doubles values = {};
      std::memcpy(&values, column + first, lanes * sizeof(double));
      return values;
    });
  };
  for (int64_t first = 0; first + kLanes <= count; first += kLanes) add_from(first, kLanes);
  if (count % kLanes != 0) add_from(count - count % kLanes, count % kLanes);
}

// The columns of a block. Each operand has two: its own, and that in f64. The exact value is last.
constexpr size_t kOwn = 0, kWide = 1, kFirstOperand = 2;

// These two skip their checks in an ordinary block, where no element is huge or not finite.
template <bool kIsOrdinary>
XLATOOL_INLINE inline Longs IsFiniteIn(const Doubles& values) {
  return kIsOrdinary ? Longs() - 1 : IsFinite(values);
}

template <bool kIsOrdinary>
XLATOOL_INLINE inline Doubles SquareIn(const Doubles& values) {
  return kIsOrdinary ? values * values : Square(values);
}

// With `kIsOrdinary`, the sums are right only if the block turns out to be ordinary.
template <bool kIsOrdinary>
ErrorStats SumErrors(const double* owns, const double* wides, int64_t count) {
  return Vectorized([=]() XLATOOL_INLINE {
    Longs different = {}, bad = {}, lost = {};
    Doubles squared_error = {}, squared_size = {}, largest_error = {}, largest_value = {};
    ForEachFour(count, [&](auto load) XLATOOL_INLINE {
      Doubles own = load(owns), wide = load(wides);
      Longs differs = own != wide;
      if constexpr (!kIsOrdinary) {
        const Longs counts = IsFinite(wide), is_measured = counts & IsFinite(own);
        differs &= counts;
        lost += counts ^ is_measured;
        own = If(is_measured, own);
        wide = If(is_measured, wide);
      }
      const Doubles error = Size(own - wide);
      different += differs;
      bad += IsBad(own, wide);
      squared_error += SquareIn<kIsOrdinary>(error);
      squared_size += SquareIn<kIsOrdinary>(wide);
      largest_error = Greater(largest_error, error);
      largest_value = Greater(largest_value, Size(own));
    });
    return ErrorStats{count,
                      Times(different),
                      Times(bad),
                      Times(lost),
                      Total(squared_error),
                      Total(squared_size),
                      Largest(largest_error),
                      Largest(largest_value)};
  });
}

// Whether the sums show that no element was huge or not finite.
bool IsOrdinary(const ErrorStats& stats) {
  return stats.squared_error + stats.squared_size < kLargestSquared;
}

// Returns whether the block is ordinary. Most are, and are then read only once.
bool AddErrors(ErrorStats& sums, const double* owns, const double* wides, int64_t count) {
  const ErrorStats stats = SumErrors<true>(owns, wides, count);
  sums.Merge(IsOrdinary(stats) ? stats : SumErrors<false>(owns, wides, count));
  return IsOrdinary(stats);
}

template <bool kIsOrdinary>
void AddRange(Errors& sums, const Block& block, double smallest_normal) {
  const double *owns = block.columns[kOwn], *wides = block.columns[kWide];
  const double* const exacts = block.columns.back();
  Vectorized([=, &sums, count = block.count]() XLATOOL_INLINE {
    Longs positive = {}, overflows = {}, underflows = {};
    Doubles passed = {}, underflow = {};
    ForEachFour(count, [&](auto load) XLATOOL_INLINE {
      const Doubles own = load(owns), wide = load(wides), exact = load(exacts);
      const Longs is_finite = IsFiniteIn<kIsOrdinary>(own);
      passed +=
          If(IsFiniteIn<kIsOrdinary>(own + exact + wide), SquareIn<kIsOrdinary>(exact - wide));
      positive += wide > 0;
      overflows += ~is_finite & IsFinite(exact) & IsFinite(wide);
      const Longs is_tiny = is_finite & (Size(exact) < smallest_normal);
      underflow += If(is_tiny, SquareIn<kIsOrdinary>(own - exact));
      underflows += is_tiny & IsBad(own, exact);
    });
    sums.squared_passed += Total(passed);
    sums.positive += Times(positive);
    sums.overflows += Times(overflows);
    sums.squared_underflow += Total(underflow);
    sums.underflows += Times(underflows);
  });
}

// Returns whether the result is ordinary in all three of its forms.
bool AddLocal(Errors& sums, const Block& block, double smallest_normal) {
  const double* const owns = block.columns[kOwn];
  bool is_ordinary = AddErrors(sums.total, owns, block.columns[kWide], block.count);
  is_ordinary &= AddErrors(sums.local, owns, block.columns.back(), block.count);
  (is_ordinary ? AddRange<true> : AddRange<false>)(sums, block, smallest_normal);
  return is_ordinary;
}

// The relative errors of factors add up. Those of terms are weighted by the terms' magnitudes.
template <bool kIsAddition, bool kIsOrdinary>
void AddInherited(Errors& sums, const Block& block) {
  const double *owns = block.columns[kOwn], *wides = block.columns[kWide];
  // With only one operand, it is both the first and the last, and then counts once.
  const size_t last = block.columns.size() - 3;
  const double *own_a = block.columns[kFirstOperand], *wide_a = block.columns[kFirstOperand + 1];
  const double *own_b = block.columns[last], *wide_b = block.columns[last + 1];
  Vectorized([=, &sums, count = block.count]() XLATOOL_INLINE {
    Longs lost_from_sound = {}, lost_from_bad = {}, newly_bad = {}, absorbed = {};
    Doubles of_all = {}, of_sound = {}, error_of_sound = {}, squared_terms = {};
    ForEachFour(count, [&](auto load) XLATOOL_INLINE {
      const Doubles own = load(owns), wide = load(wides);
      const Doubles size_a = Size(load(wide_a)), error_a = Size(load(own_a) - load(wide_a));
      const Doubles size_b = Size(load(wide_b)), error_b = Size(load(own_b) - load(wide_b));
      const Longs counts = IsFinite(error_a) & IsFinite(error_b) & IsFiniteIn<kIsOrdinary>(wide);
      Doubles inherited = kIsAddition ? CappedRelativeError(error_a + error_b, size_a + size_b)
                                      : CappedRelativeError(error_a, size_a);
      if (!kIsAddition && last != kFirstOperand)
        inherited = Lesser(inherited + CappedRelativeError(error_b, size_b), All(1));
      const Longs is_sound = inherited < kBadError / 2;
      const Longs is_kept = counts & IsFiniteIn<kIsOrdinary>(own), is_lost = counts ^ is_kept;
      lost_from_sound += is_lost & is_sound;
      lost_from_bad += is_lost & ~is_sound;
      of_all += If(is_kept, SquareIn<kIsOrdinary>(inherited * wide));
      of_sound += If(is_kept & is_sound, SquareIn<kIsOrdinary>(inherited * wide));
      error_of_sound += If(is_kept & is_sound, SquareIn<kIsOrdinary>(own - wide));
      newly_bad += is_kept & is_sound & IsBad(own, wide);
      if constexpr (kIsAddition) {
        const Doubles a = Size(load(own_a)), b = Size(load(own_b));
        squared_terms += If(is_kept, Square(size_a + size_b));
        absorbed += is_kept & (Lesser(a, b) > 0) & (Size(own) == Greater(a, b));
      }
    });
    sums.lost_from_sound += Times(lost_from_sound);
    sums.lost_from_bad += Times(lost_from_bad);
    sums.squared_inherited += Total(of_all);
    sums.squared_inherited_of_sound += Total(of_sound);
    sums.squared_error_of_sound += Total(error_of_sound);
    sums.newly_bad += Times(newly_bad);
    sums.squared_terms += Total(squared_terms);
    sums.absorbed += Times(absorbed);
  });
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
  const auto add = [](ErrorStats& sums, const Block& block) {
    AddErrors(sums, block.columns[kOwn], block.columns[kWide], block.count);
  };
  // A broadcast's elements are measured once.
  Tensors distinct = {WithoutRepeats(own), WithoutRepeats(wide)};
  if (distinct[kOwn].dims != distinct[kWide].dims) distinct = {own, wide};
  ErrorStats stats =
      SumWithoutMask<ErrorStats>(Columns(distinct), distinct[kWide], add, std::identity());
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
    AddLocal(sums, block, least);
  };
  return SumWithoutMask<Errors>(Columns({{result.own, result.wide, exact}}), result.wide, add,
                                std::mem_fn(&Errors::total));
}

Errors ErrorsOf(const OwnAndWide& result, const Elementwise& what, Combination combination,
                std::span<const OwnAndWide> operands) {
  Tensors arrays = {result.own, result.wide};
  std::vector<size_t> own_operands;
  for (const OwnAndWide& operand : operands) {
    own_operands.push_back(arrays.size());
    arrays.insert(arrays.end(), {operand.own, operand.wide});
  }
  Columns columns(arrays);
  columns.Compute(what, own_operands);
  const auto add = [&, least = SmallestNormal(*result.own.type)](Errors& sums, const Block& block) {
    const bool is_ordinary = AddLocal(sums, block, least);
    if (combination == Combination::kAddition) {
      (is_ordinary ? AddInherited<true, true> : AddInherited<true, false>)(sums, block);
    } else {
      (is_ordinary ? AddInherited<false, true> : AddInherited<false, false>)(sums, block);
    }
  };
  return SumWithoutMask<Errors>(columns, result.wide, add, std::mem_fn(&Errors::total));
}

}  // namespace xlatool::eval
