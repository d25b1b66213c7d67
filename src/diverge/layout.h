// Finds how one array lies in another: transposed, reshaped, or as a part of it. All tensors here
// are of f64. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "eval/tensor/tensor.h"

namespace xlatool::diverge {

// Returns the element at a position in row-major order.
double ElementAt(const eval::Tensor& array, int64_t position);

// Returns up to `wanted` positions below `count`, in no pattern that an array's rows could share.
std::vector<int64_t> SpreadPositions(int64_t count, int64_t wanted);

// Converts any array to dense f64, with a last dimension for the two parts of a complex number. An
// integer that f64 cannot hold gives a remainder, so that unequal ones stay unequal.
eval::Tensor DenseReals(const eval::Tensor& array);

// How far two arrays are apart. `difference` and `size` are root mean squares over finite elements.
struct Mismatch {
  double difference = 0, size = 0;
  int64_t non_finite = 0;  // At how many positions they differ and one is a NaN or an infinity.
  int64_t finite = 0;      // At how many both are finite.

  double error() const;
};

// Compares the elements in row-major order. The counts must be equal.
Mismatch MismatchOf(const eval::Tensor& a, const eval::Tensor& b);

// A view of a dense array, whose elements in row-major order are those of another array, the piece.
struct Layout {
  Index dims, strides;
  int64_t offset = 0;

  // Whether it has the array's elements in their own order, from the first on.
  bool IsInOrder() const;
  eval::Tensor Of(const eval::Tensor& dense) const;
};

Layout InOrder(const Index& dims);

// Some elements of a piece, by which it can be recognized. Zeros are avoided.
struct Probes {
  Index dims;
  std::vector<int64_t> positions;
  std::vector<double> elements;
};

Probes ProbesOf(const eval::Tensor& dense);

struct Fit {
  Layout layout;
  double error = 0;  // As estimated from the probes.
};

// Returns the ways in which a piece can be a whole array with its axes in any order, the plain one
// first. The counts must be equal.
std::vector<Layout> Transpositions(const Index& piece, const Index& whole);

// Returns the layout that fits best, if its error is below `bound`. An earlier one is preferred.
std::optional<Fit> BestFit(const Probes& piece, const eval::Tensor& whole,
                           std::span<const Layout> layouts, double bound);

// Returns the box of a larger array that fits best, as a layer does in a stack, a shard in the
// whole, or one projection in a fused one.
std::optional<Fit> BestBox(const Probes& piece, const eval::Tensor& whole, double bound);

}  // namespace xlatool::diverge
