#include "diverge/sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/simd.h"
#include "diverge/layout.h"
#include "eval/precision/rounding.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::diverge {
namespace {

using Words = uint64_t __attribute__((vector_size(32)));

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kVectorLanes = 4, kScanBlock = 2048;
constexpr int kMantissaBits = 52;

// Whether it is all but equal to a number with 8 significant bits, as 1 and 0.75 are.
bool IsRoundNumber(double element) {
  constexpr uint64_t kSpareBits = (uint64_t{1} << (kMantissaBits - 7)) - 1, kSlack = 1 << 12;
  return ((std::bit_cast<uint64_t>(element) + kSlack) & kSpareBits) < 2 * kSlack;
}

// Keeps the largest of the positive numbers that it is offered.
class Largest {
 public:
  explicit Largest(int64_t wanted) : wanted_(wanted), bar_(wanted > 0 ? 0 : kInfinity) {}

  // It has every number above this one that is not round.
  double bar() const { return bar_; }

  void Offer(double number) {
    if (number <= bar_ || IsRoundNumber(number)) return;
    kept_.push_back(number);
    if (kept_.size() >= 2 * wanted_) Trim();
  }

  void Absorb(const Largest& other) {
    bar_ = std::max(bar_, other.bar_);
    for (const double number : other.kept_) Offer(number);
  }

  std::vector<double> TakeSorted() {
    Trim();
    std::ranges::sort(kept_);
    // Numbers that are equal in exact arithmetic may differ in their last digits.
    constexpr double kLastDigits = 1e-13;
    const auto are_twins = [](double a, double b) { return b - a <= kLastDigits * b; };
    kept_.erase(std::ranges::unique(kept_, are_twins).begin(), kept_.end());
    return std::move(kept_);
  }

 private:
  void Trim() {
    if (kept_.size() > wanted_) {
      const auto last = kept_.begin() + static_cast<int64_t>(wanted_);
      std::ranges::nth_element(kept_, last, std::greater());
      bar_ = std::max(bar_, *last);
    }
    std::erase_if(kept_, [&](double number) { return number <= bar_; });
  }

  size_t wanted_;
  double bar_;
  std::vector<double> kept_;
};

// Weights the elements by a triangle wave between 0 and 0.5, whose period is the mantissa of
// `bits`.
XLATOOL_INLINE inline void AddWave(const Doubles& elements, const Words& bits, Doubles& sum) {
  constexpr uint64_t kMantissa = (uint64_t{1} << kMantissaBits) - 1;
  constexpr uint64_t kOne = std::bit_cast<uint64_t>(1.0), kMagnitude = ~uint64_t{0} >> 1;
  const Doubles centred = std::bit_cast<Doubles>((bits & kMantissa) | kOne) - 1.5;
  sum += elements * std::bit_cast<Doubles>(std::bit_cast<Words>(centred) & kMagnitude);
}

// One thread's part of a sketch.
struct Scan {
  Sums sums;
  Largest positive, negative;
  double lowest;  // Elements at or below it are masks.

  // The count must be a multiple of kVectorLanes. Masks and what is not finite become zeros.
  void AddBlock(const double* elements, int64_t count) {
    constexpr double kHighest = 1e29, kMeanOfWave = 0.25;
    constexpr uint64_t kQuarterPeriod = uint64_t{1} << (kMantissaBits - 2);
    std::array<double, kScanBlock> beyond;  // The elements that may be among the extremes.
    int64_t beyond_count = 0;
    Vectorized([&]() XLATOOL_INLINE {
      const double above = positive.bar(), below = -negative.bar(), least = lowest;
      Doubles plain = {}, squares = {}, first = {}, second = {}, third = {}, fourth = {};
      Longs nans = {};
      for (int64_t i = 0; i < count; i += kVectorLanes) {
        Doubles x;
        LoadVector(elements + i, x);
        nans -= x != x;  // NOLINT(misc-redundant-expression): only a NaN differs from itself.
        x = ((x > least) & (x < kHighest)) ? x : Doubles{};
        const auto bits = std::bit_cast<Words>(x);
        plain += x;
        squares += x * x;
        AddWave(x, bits, first);
        AddWave(x, bits + kQuarterPeriod, second);
        AddWave(x, bits << 1, third);
        AddWave(x, (bits << 1) + kQuarterPeriod, fourth);
        const Longs is_beyond = (x > above) | (x < below);
        const Longs halves = is_beyond | __builtin_shufflevector(is_beyond, is_beyond, 2, 3, 0, 1);
        std::memcpy(&beyond[beyond_count], &x, sizeof x);
        beyond_count += (halves[0] | halves[1]) & kVectorLanes;
      }
      const auto total = [](const auto& lanes)
                             XLATOOL_INLINE { return lanes[0] + lanes[1] + lanes[2] + lanes[3]; };
      const double mean = kMeanOfWave * total(plain);
      sums += {.nans = total(nans),
               .plain = total(plain),
               .squares = total(squares),
               .waves = {total(first) - mean, total(second) - mean, total(third) - mean,
                         total(fourth) - mean}};
    });
    for (int64_t i = 0; i < beyond_count; ++i) {
      positive.Offer(beyond[i]);
      negative.Offer(-beyond[i]);
    }
  }

  void AddRange(const eval::Walker& walker, int64_t first, int64_t end) {
    std::array<double, kScanBlock> block;
    for (; first < end; first += kScanBlock) {
      const int64_t count = std::min(kScanBlock, end - first);
      if (const char* direct = walker.Direct(first); direct && count % kVectorLanes == 0) {
        AddBlock(reinterpret_cast<const double*>(direct), count);
        continue;
      }
      const int64_t padded = CeilDiv(count, kVectorLanes) * kVectorLanes;
      walker.Read(first, count, block.data());
      std::fill(block.begin() + count, block.begin() + padded, 0);
      AddBlock(block.data(), padded);
    }
  }
};

eval::Tensor InMemoryOrder(const eval::Tensor& array) {
  Index order = Sequence(0, array.rank());
  std::ranges::stable_sort(order, std::greater(), [&](int64_t dim) { return array.strides[dim]; });
  return eval::Transposed(array, order);
}

std::vector<double> SamplesOf(const eval::Tensor& reals) {
  constexpr int64_t kSamples = 24;
  std::vector<double> samples;
  for (const int64_t position : SpreadPositions(reals.count(), kSamples))
    samples.push_back(ElementAt(reals, position));
  return samples;
}

}  // namespace

Sums& Sums::operator+=(const Sums& other) {
  count += other.count;
  nans += other.nans;
  plain += other.plain;
  squares += other.squares;
  for (size_t i = 0; i < kWaves; ++i) waves[i] += other.waves[i];
  return *this;
}

double Sums::RootMeanSquare() const {
  return std::sqrt(squares / static_cast<double>(std::max<int64_t>(count, 1)));
}

bool Sums::IsFlat() const {
  constexpr double kLeastVariance = 1e-3;  // As a share of the mean square.
  return plain * plain >= (1 - kLeastVariance) * squares * static_cast<double>(count);
}

double DistanceOf(const Sums& a, const Sums& b) {
  // By how much each wave's sum moves, on average, if an element does.
  constexpr std::array<double, Sums::kWaves> kSlopes = {1.5, 1.5, 3, 3};
  const double squares = std::max(a.squares, b.squares);
  if (a.nans != b.nans) return kInfinity;
  if (squares == 0) return 0;
  double waves = 0;
  for (size_t i = 0; i < Sums::kWaves; ++i)
    waves += std::pow((a.waves[i] - b.waves[i]) / kSlopes[i], 2) / Sums::kWaves;
  const auto count = static_cast<double>(std::max(a.count, b.count));
  return std::max({std::sqrt(waves / squares), std::abs(a.squares - b.squares) / (2 * squares),
                   std::abs(a.plain - b.plain) / std::sqrt(squares * count)});
}

size_t Sketch::Variety() const {
  if (!extremes.empty()) return extremes.size();
  std::set<double> distinct;
  for (const double sample : samples) {
    if (std::isfinite(sample)) distinct.insert(static_cast<float>(std::abs(sample)));
  }
  return distinct.size() >= kEnoughElements ? distinct.size() : 0;
}

Sketch SketchOf(const eval::Tensor& array, int64_t extremes) {
  constexpr int64_t kElementsPerExtreme = 8192, kElementsPerTask = 1 << 21;
  // A few numbers are rather a loss or a sum than scores with a mask.
  constexpr int64_t kFewElements = 16;
  constexpr double kMaskBoundOfFew = -1e8;
  const eval::Tensor reals = eval::AsReals(eval::WithoutRepeats(array));
  const int64_t count = reals.count();
  if (extremes > 0) extremes = std::max(extremes, count / kElementsPerExtreme);
  const Scan empty{{},
                   Largest(extremes),
                   Largest(extremes),
                   count < kFewElements ? kMaskBoundOfFew : kMaskBound};
  std::vector<Scan> scans(std::max<int64_t>(CeilDiv(count, kElementsPerTask), 1), empty);
  const eval::Walker walker(InMemoryOrder(reals));
  eval::ForEachRange(count, kElementsPerTask, [&](int64_t first, int64_t size) {
    scans[first / kElementsPerTask].AddRange(walker, first, first + size);
  });
  Scan& all = scans[0];
  for (const Scan& scan : std::span(scans).subspan(1)) {
    all.sums += scan.sums;
    all.positive.Absorb(scan.positive);
    all.negative.Absorb(scan.negative);
  }

  Sketch sketch{.sums = all.sums, .samples = SamplesOf(reals)};
  sketch.sums.count = count;
  const std::vector<double> lows = all.negative.TakeSorted();
  const std::vector<double> highs = all.positive.TakeSorted();
  sketch.extremes.reserve(lows.size() + highs.size());
  std::transform(lows.rbegin(), lows.rend(), back_inserter(sketch.extremes), std::negate());
  std::ranges::copy(highs, back_inserter(sketch.extremes));
  // An element that equals a bar was dropped, and its twin in another run may be a little beyond.
  constexpr double kSlack = 1 + 1e-4;
  sketch.gap_from = -all.negative.bar() * kSlack;
  sketch.gap_to = all.positive.bar() * kSlack;
  return sketch;
}

double NoiseBetween(const Sketch& a, const Sketch& b) {
  double difference = 0;
  for (size_t i = 0; i < std::min(a.samples.size(), b.samples.size()); ++i) {
    const double step = a.samples[i] - b.samples[i];
    if (std::isfinite(step) && a.samples[i] > kMaskBound) difference += step * step;
  }
  const double size = std::max(a.sums.RootMeanSquare(), b.sums.RootMeanSquare());
  if (size == 0) return 0;
  const double by_position = std::sqrt(difference / static_cast<double>(a.samples.size())) / size;
  return std::max(by_position, DistanceOf(a.sums, b.sums));
}

}  // namespace xlatool::diverge
