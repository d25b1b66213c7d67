#include "eval/precision/rounding_bound.h"

#include <algorithm>
#include <cmath>

#include "eval/precision/blocks.h"
#include "eval/precision/rounding.h"
#include "eval/tensor/copy.h"

namespace xlatool::eval {
namespace {

// The allowed distance is an observed one times a margin. A distance over few elements varies more
// by chance, so it gets a larger margin.
constexpr int64_t kFewElements = 64;
constexpr int kMargin = 3, kMarginOfFew = 6;

// Returns the median of a sample of the finite, nonzero magnitudes, or 0 if there are none.
double MedianSize(const Tensor& array) {
  constexpr int64_t kSample = 4001;
  const Tensor reals = Dense(AsReals(array));
  const std::span values(reals.As<double>(), reals.count());
  std::vector<double> sizes;
  const auto counts = [](double value) { return value != 0 && std::isfinite(value); };
  const int64_t stride = std::ranges::count_if(values, counts) / kSample + 1;
  for (int64_t seen = 0; const double value : values) {
    if (counts(value) && seen++ % stride == 0) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  return sizes[(sizes.size() - 1) / 2];
}

struct Differences {
  int64_t count = 0, non_finite = 0, outliers = 0;
  double squares = 0, squares_of_rest = 0, largest = 0;

  void Merge(const Differences& more) {
    count += more.count;
    non_finite += more.non_finite;
    outliers += more.outliers;
    squares += more.squares;
    squares_of_rest += more.squares_of_rest;
    largest = std::max(largest, more.largest);
  }
};

}  // namespace

RoundingBound::RoundingBound(Tensor reference)
    : reference_(std::move(reference)),
      median_(MedianSize(reference_)),
      step_(reference_.type->is_inexact() && median_ > 0 ? 2 * Roundoff(*reference_.type) : 0),
      allowed_{step_, step_} {}

Distance RoundingBound::DistanceOf(const Tensor& array) const {
  const double median = median_ > 0 ? median_ : 1;
  const auto add = [&](Differences& sums, std::span<const double> values) {
    const double own = values[0], wanted = values[1];
    if (!std::isfinite(own) || !std::isfinite(wanted)) {
      sums.non_finite += own == wanted || (std::isnan(own) && std::isnan(wanted)) ? 0 : 1;
      return;
    }
    const double difference = std::abs(own - wanted) / (std::abs(wanted) + median);
    ++sums.count;
    sums.squares += difference * difference;
    sums.largest = std::max(sums.largest, difference);
    if (difference > allowed_.largest) {
      ++sums.outliers;
    } else {
      sums.squares_of_rest += difference * difference;
    }
  };
  const auto sums = SumOver<Differences>(Tensors{array, reference_}, add);
  const auto count = static_cast<double>(std::max<int64_t>(sums.count, 1));
  return {std::sqrt(sums.squares / count), sums.largest, sums.non_finite, sums.outliers,
          std::sqrt(sums.squares_of_rest / count)};
}

Distance RoundingBound::Allow(const Tensor& array) {
  const Distance seen = DistanceOf(array);
  const int margin = reference_.count() < kFewElements ? kMarginOfFew : kMargin;
  allowed_.mean = std::max(allowed_.mean, step_ + margin * seen.mean);
  allowed_.largest = std::max(allowed_.largest, step_ + kMarginOfFew * seen.largest);
  allowed_.outliers = std::max(allowed_.outliers, kMargin * seen.non_finite);
  return seen;
}

void RoundingBound::AllowPoles() {
  constexpr int64_t kElementsPerPole = 1000;
  if (reference_.type->is_inexact() && reference_.count() >= kFewElements)
    allowed_.outliers = std::max(allowed_.outliers, CeilDiv(reference_.count(), kElementsPerPole));
}

void RoundingBound::AllowByType() {
  allowed_.mean = std::max(allowed_.mean, std::sqrt(step_));
  allowed_.largest = std::max(allowed_.largest, kMarginOfFew * std::sqrt(step_));
}

}  // namespace xlatool::eval
