// The bridge between XLA's shapes and TensorFlow's, and TensorFlow's layout vectors.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shape/shape.h"

namespace xlatool {

// TensorFlow's dimensions: -1 for an unknown size, and nothing for an unknown rank.
using PartialDims = std::optional<Index>;

// A DataType's number from its name, such as DT_FLOAT. The name must be exact.
absl::StatusOr<int> ParseDataType(std::string_view name);
// The number itself if it has no name.
std::string DataTypeName(int number);

// The element type that holds a DataType. Quantized types are plain integers.
absl::StatusOr<const ElementType*> ElementTypeOf(int data_type);

// A bound becomes the size. Unknown sizes are an error unless `partial`.
absl::StatusOr<Index> ToTensorFlowDims(const Shape& shape, bool partial);

// An unknown rank becomes `type[0]`, as in TensorFlow.
absl::StatusOr<Shape> FromTensorFlow(const ElementType& type, const PartialDims& dims,
                                     bool partial);

// The minor-to-major lists of all arrays, joined. One without a layout gives -1 for each dimension.
Index LayoutVector(const Shape& shape);

// The reverse: replaces the layouts of an array or a flat tuple. An array whose entries are all
// -1 gets `fallback(rank)`, or no layout if that is null.
absl::StatusOr<Shape> WithLayoutVector(Shape shape, const Index& entries, Layout (*fallback)(int));

}  // namespace xlatool
