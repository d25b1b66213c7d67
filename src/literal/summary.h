// An array boiled down to what fits in a picture. Complex values count by magnitude.

#pragma once

#include <cstdint>
#include <vector>

#include "literal/literal.h"
#include "literal/stats.h"

namespace xlatool {

struct Histogram {
  Stats stats;
  double low = 0, step = 0;     // Bin i starts at low + i * step. The last includes the maximum.
  std::vector<int64_t> counts;  // Empty if no value is finite.
};

// Integers get bins of whole numbers, and so maybe fewer than `bins`.
absl::StatusOr<Histogram> ComputeHistogram(const Literal& array, int bins);

// The array as a matrix, with the last dimension across and all others down, scaled down to fit.
struct Grid {
  int64_t rows = 0, columns = 0;  // Of the matrix.
  int height = 0, width = 0;      // Of the grid.
  // NaN if a value under the cell is, else infinite if one is, else their mean.
  std::vector<double> cells;
};

absl::StatusOr<Grid> ComputeGrid(const Literal& array, int most_height, int most_width);

}  // namespace xlatool
