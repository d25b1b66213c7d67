// XLA's shapes and layouts.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shape/element_type.h"

namespace xlatool {

using Index = std::vector<int64_t>;

// Returns the integers in [first, end).
Index Sequence(int64_t first, int64_t end);

// The size of a dimension written `?`, and of a tile dimension written `*`.
inline constexpr int64_t kUnbounded = INT64_MIN, kCombined = INT64_MIN;

// The memory space S(5), which is the host's memory.
inline constexpr int64_t kHostSpace = 5;

struct Shape;

struct Layout {
  struct Split {
    int64_t dimension = 0;
    Index points;
    bool operator==(const Split&) const = default;
  };

  Index minor_to_major;
  std::vector<Index> tiles = {};
  int64_t tail_alignment = 1;
  const ElementType* index_type = nullptr;
  const ElementType* pointer_type = nullptr;
  int64_t element_bits = 0;
  int64_t memory_space = 0;
  std::vector<Split> splits = {};
  std::vector<Shape> physical_shape;  // Has at most one entry.
  int64_t metadata_prefix_bytes = 0;

  bool operator==(const Layout&) const;
};

// An array, a tuple, a token, an opaque value, or a buffer around an array.
// Shapes from ParseShape and DecodeShape have passed Validate.
struct Shape {
  const ElementType* type = &kTupleType;
  Index dims = {};                 // A dynamic dimension has its bound, or kUnbounded.
  std::vector<bool> dynamic = {};  // Whether each dimension is dynamic.
  std::optional<Layout> layout = {};
  std::vector<Shape> children = {};

  bool is_array() const { return type->is_array(); }
  bool is_tuple() const { return type->category == Category::kTuple; }
  int rank() const { return static_cast<int>(dims.size()); }
  bool is_dynamic() const;
  // Returns whether any size is `?`, including within tuples.
  bool is_unbounded() const;
  // These assume row-major order if there is no layout.
  Index minor_to_major() const;
  Index major_to_minor() const;
  bool is_row_major() const;
  bool is_tiled() const { return layout && !layout->tiles.empty(); }

  bool operator==(const Shape&) const = default;
};

Layout RowMajorLayout(int rank);
Layout ColumnMajorLayout(int rank);

// Returns the shape of a static array with the row-major layout.
Shape ArrayShape(const ElementType& type, Index dims);
Shape TupleShape(std::vector<Shape> children);
Shape TupleUnlessOne(std::vector<Shape> shapes);
inline Shape TokenShape() { return {&TypeNamed("token")}; }

// Checks sizes, rank and layout, also inside tuples, so that later arithmetic cannot overflow.
absl::Status Validate(const Shape& shape);

// Calls `use(leaf, path)` for each subshape that is not a tuple, depth first.
template <class S, class Use>
void ForEachLeaf(S& shape, Use use, Index path = {}) {
  if (!shape.is_tuple()) return use(shape, path);
  for (path.push_back(0); static_cast<size_t>(path.back()) < shape.children.size(); ++path.back()) {
    ForEachLeaf(shape.children[path.back()], use, path);
  }
}

// Returns the subshape that the tuple indices in `path` lead to, or null if there is none.
const Shape* Subshape(const Shape& shape, std::span<const int64_t> path);

}  // namespace xlatool
