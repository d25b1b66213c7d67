#include "shape/size.h"

#include <algorithm>

namespace xlatool {
namespace {

// Integer arithmetic that records whether it has overflowed.
struct CheckedMath {
  int64_t Times(int64_t a, int64_t b) {
    overflowed |= __builtin_mul_overflow(a, b, &a);
    return overflowed ? 0 : a;
  }
  int64_t RoundUp(int64_t value, int64_t multiple) {
    return Times(CeilDiv(value, multiple), multiple);
  }
  int64_t Bytes(int64_t elements, int64_t bits) {
    int64_t bytes = 0;
    overflowed |=
        __builtin_add_overflow(Times(elements / 8, bits), CeilDiv(elements % 8 * bits, 8), &bytes);
    return bytes;
  }

  bool overflowed = false;
};

struct Axis {
  int64_t size, at;
};

// Replaces the trailing axes by their tile counts, followed by the tile's own sizes.
void ApplyTile(const Index& tile, std::vector<Axis>& axes, CheckedMath& math) {
  if (axes.size() < tile.size()) axes.insert(axes.begin(), tile.size() - axes.size(), {1, 0});
  const std::vector<Axis> covered(axes.end() - static_cast<ptrdiff_t>(tile.size()), axes.end());
  axes.resize(axes.size() - tile.size());
  std::vector<Axis> inside;
  Axis merged{1, 0};
  for (size_t i = 0; i < tile.size(); ++i) {
    merged = {math.Times(merged.size, covered[i].size),
              math.Times(merged.at, covered[i].size) + covered[i].at};
    if (tile[i] == kCombined) continue;
    axes.push_back({CeilDiv(merged.size, tile[i]), merged.at / tile[i]});
    inside.push_back({tile[i], merged.at % tile[i]});
    merged = {1, 0};
  }
  axes.insert(axes.end(), inside.begin(), inside.end());
}

// Returns the padded element count as `size`, and the tiled position of `index`, if any, as `at`.
Axis Tiled(const Shape& array, const Index& index, CheckedMath& math) {
  const Index order = array.minor_to_major();
  std::vector<Axis> axes;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim)
    axes.push_back({array.dims[*dim], index.empty() ? 0 : index[*dim]});
  const bool tiled = array.is_tiled();
  for (size_t i = 0; tiled && i < array.layout->tiles.size(); ++i)
    ApplyTile(array.layout->tiles[i], axes, math);
  Axis whole{1, 0};
  for (const Axis& axis : axes)
    whole = {math.Times(whole.size, axis.size), math.Times(whole.at, axis.size) + axis.at};
  if (tiled) whole.size = math.RoundUp(whole.size, array.layout->tail_alignment);
  return whole;
}

int64_t NaturalBits(const Shape& array) { return int64_t{8} * array.type->bytes(); }

int64_t StoredBits(const Shape& array) {
  return array.layout && array.layout->element_bits > 0 ? array.layout->element_bits
                                                        : NaturalBits(array);
}

bool HasSize(const Shape& shape) { return shape.is_array() && !shape.is_unbounded(); }

}  // namespace

int64_t Product(std::span<const int64_t> sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product *= size;
  return product;
}

bool SizesFit(const Shape& array) {
  CheckedMath math;
  // A stride is a product of some of the sizes, so the nonzero sizes must fit even if another is 0.
  int64_t elements = 1;
  for (const int64_t size : array.dims) elements = math.Times(elements, std::max<int64_t>(size, 1));
  const int64_t bits = std::max(StoredBits(array), NaturalBits(array));
  if (!HasSize(array) || math.overflowed) return !math.overflowed;
  math.Bytes(Product(array.dims), bits);
  if (array.is_tiled()) math.Bytes(Tiled(array, {}, math).size, bits);
  return !math.overflowed;
}

std::optional<int64_t> ByteSize(const Shape& shape) {
  constexpr int64_t kPointerBytes = 8;
  switch (shape.type->category) {
    case Category::kTuple: return kPointerBytes * static_cast<int64_t>(shape.children.size());
    case Category::kToken: return 0;
    case Category::kOpaque: return kPointerBytes;
    case Category::kBuffer: return ByteSize(shape.children[0]);
    default: break;
  }
  if (!HasSize(shape)) return std::nullopt;
  return CheckedMath().Bytes(Product(shape.dims), StoredBits(shape));
}

std::optional<int64_t> PaddedBytes(const Shape& shape) {
  if (!HasSize(shape)) return std::nullopt;
  CheckedMath math;
  return math.Bytes(Tiled(shape, {}, math).size, StoredBits(shape));
}

std::optional<int64_t> UnpaddedBytes(const Shape& shape) {
  if (!HasSize(shape)) return std::nullopt;
  return CheckedMath().Bytes(Product(shape.dims), std::min(StoredBits(shape), NaturalBits(shape)));
}

int64_t LeafBytes(const Shape& shape) {
  if (shape.is_array()) return ByteSize(shape).value_or(0);
  int64_t sum = 0;
  for (const Shape& child : shape.children) sum += std::min(LeafBytes(child), INT64_MAX - sum);
  return sum;
}

Index Strides(const Shape& array) {
  Index strides(array.rank());
  int64_t stride = 1;
  for (const int64_t dim : array.minor_to_major()) {
    strides[dim] = stride;
    stride *= array.dims[dim];
  }
  return strides;
}

Index Unravel(int64_t linear, std::span<const int64_t> dims) {
  Index index(dims.size());
  for (size_t i = dims.size(); i-- > 0 && linear > 0; linear /= dims[i])
    index[i] = linear % dims[i];
  return index;
}

absl::StatusOr<Position> Locate(const Shape& shape, const Index& index) {
  if (!HasSize(shape)) return Error("only an array of known size has positions");
  if (index.size() != shape.dims.size()) {
    return Error("the index has ", Count(static_cast<int64_t>(index.size()), "number"),
                 ", but the rank is ", shape.rank());
  }
  const Index strides = Strides(shape);
  Position position{0, 0};
  for (int i = 0; i < shape.rank(); ++i) {
    if (index[i] < 0 || index[i] >= shape.dims[i]) {
      return Error("index ", index[i], " is outside dimension ", i, ", whose size is ",
                   shape.dims[i]);
    }
    position.linear += index[i] * strides[i];
  }
  CheckedMath math;
  position.tiled = Tiled(shape, index, math).at;
  return position;
}

}  // namespace xlatool
