// A few hundred numbers that stand for an array, whatever the order of its elements. Errors are
// thrown (core/failure.h).
//
// Zeros, infinities and the large negative numbers of masks add nothing to a sketch, since programs
// that agree pad and mask in different ways.

#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "eval/tensor/tensor.h"

namespace xlatool::diverge {

// In an array of scores, a number below this stands for a mask. The mildest in use is -10000.
inline constexpr double kMaskBound = -9000;

// If this many elements agree, it is not by chance, nor because a fault hardly affects them.
inline constexpr size_t kEnoughElements = 8;

// Sums over the elements. Those of an array's pieces add up to those of the array.
struct Sums {
  static constexpr size_t kWaves = 4;

  int64_t count = 0, nans = 0;
  double plain = 0, squares = 0;
  // Each element is weighted by a triangle wave of its mantissa. Unlike a mean, such a sum differs
  // widely between two samples of one distribution, and still moves little under a small error.
  std::array<double, kWaves> waves = {};

  Sums& operator+=(const Sums& other);
  auto operator<=>(const Sums&) const = default;

  double RootMeanSquare() const;
  // Whether all elements are nearly the same, so that they say little of how they were computed.
  bool IsFlat() const;
};

// Estimates the norm of two arrays' difference over their norm, with their elements in the best
// order. The estimate levels off at a few percent.
double DistanceOf(const Sums& a, const Sums& b);

struct Sketch {
  Sums sums;
  // The lowest and the highest elements, sorted and each once. Round numbers are left out, because
  // unrelated arrays share them.
  std::vector<double> extremes;
  // `extremes` lacks the elements between these two.
  double gap_from = std::numeric_limits<double>::infinity(), gap_to = -gap_from;
  // The elements at a few fixed positions, to compare two runs of one program.
  std::vector<double> samples;

  // Returns how many different elements it is known to have. Round numbers count only if there are
  // many, as in an array of bf16.
  size_t Variety() const;
  bool IsInGap(double element) const { return element > gap_from && element < gap_to; }
};

// Keeps at least `extremes` elements from each end, and more of a very large array.
Sketch SketchOf(const eval::Tensor& array, int64_t extremes);

// Returns the relative difference between one value's sketches from two runs.
double NoiseBetween(const Sketch& a, const Sketch& b);

}  // namespace xlatool::diverge
