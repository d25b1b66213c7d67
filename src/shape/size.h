// How much memory a shape takes, and where its elements lie.

#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "shape/shape.h"

namespace xlatool {

inline int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

int64_t Product(std::span<const int64_t> sizes);

// Whether an array's sizes, with all padding, fit in int64_t. The rest assumes that they do.
bool SizesFit(const Shape& array);

// Sizes do not exist where a dimension is unbounded.

// XLA's ByteSizeOf: tiles are ignored, and a tuple is only its table of pointers.
std::optional<int64_t> ByteSize(const Shape& shape);
// With every tile and the tail padding applied. Only arrays have one.
std::optional<int64_t> PaddedBytes(const Shape& shape);
// As a TPU's reports state it: without tiles, and without an E(n) wider than the type.
std::optional<int64_t> UnpaddedBytes(const Shape& shape);
// The ByteSize of all arrays in a shape. Unbounded ones count as 0, and the sum saturates.
int64_t LeafBytes(const Shape& shape);

// The distance in elements between neighbours along each dimension, ignoring tiles.
Index Strides(const Shape& array);

// The index of the element at `linear` in row-major order.
Index Unravel(int64_t linear, std::span<const int64_t> dims);

struct Position {
  int64_t linear;  // In elements, ignoring tiles.
  int64_t tiled;   // With every tile applied.
};

absl::StatusOr<Position> Locate(const Shape& shape, const Index& index);

}  // namespace xlatool
