#include "shape/shape.h"

#include <algorithm>
#include <numeric>

#include "core/limits.h"
#include "shape/size.h"

namespace xlatool {
namespace {

absl::Status ValidateLayout(const Layout& layout, int rank) {
  Index sorted = layout.minor_to_major;
  std::sort(sorted.begin(), sorted.end());
  if (sorted != Sequence(0, rank)) {
    return Error("the layout {", Join(layout.minor_to_major, ","), "} must name each of the ",
                 Count(rank, "dimension"), " once");
  }
  if (layout.tiles.size() > kMaxRank)
    return PastLimit("a layout has more than ", kMaxRank, " tiles");
  for (const Index& tile : layout.tiles) {
    const auto invalid = [](int64_t size) { return size <= 0 && size != kCombined; };
    if (tile.empty() || tile.size() > kMaxRank || tile.back() == kCombined ||
        std::any_of(tile.begin(), tile.end(), invalid)) {
      return Error("a tile's sizes must be positive, and `*` cannot be the last");
    }
  }
  if (layout.tail_alignment <= 0) return Error("the tail padding L(n) must be positive");
  if (layout.element_bits < 0 || layout.element_bits > UINT16_MAX)
    return Error("the element size E(n) must be from 0 to 65535");
  if (layout.memory_space < 0 || layout.memory_space > INT8_MAX)
    return Error("the memory space S(n) must be from 0 to 127");
  if (layout.metadata_prefix_bytes < 0) return Error("the metadata size M(n) cannot be negative");
  for (const Layout::Split& split : layout.splits) {
    if (split.dimension < 0 || split.dimension >= rank)
      return Error("SC names dimension ", split.dimension, ", which does not exist");
  }
  return absl::OkStatus();
}

}  // namespace

bool Layout::operator==(const Layout&) const = default;

bool Shape::is_dynamic() const {
  return std::find(dynamic.begin(), dynamic.end(), true) != dynamic.end();
}

bool Shape::is_unbounded() const {
  return std::find(dims.begin(), dims.end(), kUnbounded) != dims.end() ||
         std::ranges::any_of(children, &Shape::is_unbounded);
}

Index Shape::minor_to_major() const {
  return layout ? layout->minor_to_major : RowMajorLayout(rank()).minor_to_major;
}

Index Shape::major_to_minor() const {
  Index order = minor_to_major();
  std::ranges::reverse(order);
  return order;
}

bool Shape::is_row_major() const {
  return !layout || std::is_sorted(layout->minor_to_major.rbegin(), layout->minor_to_major.rend());
}

Layout RowMajorLayout(int rank) {
  Layout layout{Index(rank)};
  std::iota(layout.minor_to_major.rbegin(), layout.minor_to_major.rend(), 0);
  return layout;
}

Layout ColumnMajorLayout(int rank) { return Layout{Sequence(0, rank)}; }

Shape ArrayShape(const ElementType& type, Index dims) {
  const auto rank = static_cast<int>(dims.size());
  return {&type, std::move(dims), std::vector<bool>(rank), RowMajorLayout(rank)};
}

Shape TupleShape(std::vector<Shape> children) { return {.children = std::move(children)}; }

absl::Status Validate(const Shape& shape) {
  for (const Shape& child : shape.children) RETURN_IF_ERROR(Validate(child));
  if (shape.type->category == Category::kBuffer &&
      (shape.children.size() != 1 || !shape.children[0].is_array())) {
    return Error("a buffer must hold one array");
  }
  if (!shape.is_array()) {
    return shape.dims.empty() && !shape.layout
               ? absl::OkStatus()
               : Error("a ", shape.type->name, " has neither dimensions nor a layout");
  }
  if (shape.rank() > kMaxRank)
    return PastLimit("the rank is ", shape.rank(), ", and the limit is ", kMaxRank);
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape.dims[i] < 0 && !(shape.dims[i] == kUnbounded && shape.dynamic[i])) {
      return Error("dimension ", i, " has the negative size ", shape.dims[i]);
    }
  }
  if (shape.layout) RETURN_IF_ERROR(ValidateLayout(*shape.layout, shape.rank()));
  return SizesFit(shape) ? absl::OkStatus() : Error("the size in bytes does not fit in 64 bits");
}

const Shape* Subshape(const Shape& shape, std::span<const int64_t> path) {
  if (path.empty()) return &shape;
  if (static_cast<uint64_t>(path[0]) >= shape.children.size()) return nullptr;
  return Subshape(shape.children[path[0]], path.subspan(1));
}

Shape TupleUnlessOne(std::vector<Shape> shapes) {
  return shapes.size() == 1 ? shapes[0] : TupleShape(std::move(shapes));
}

Index Sequence(int64_t first, int64_t end) {
  Index numbers(std::max<int64_t>(end - first, 0));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace xlatool
